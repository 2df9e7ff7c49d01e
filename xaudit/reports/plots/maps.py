"""Maps over their images, with the mask's outline."""

from pathlib import PurePosixPath

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.lines import Line2D

from xaudit.reports.analysis import Analysis
from xaudit.reports.board import Board
from xaudit.reports.exhibits import exhibits
from xaudit.reports.overlay import OUTLINES, overlay
from xaudit.reports.plots import style
from xaudit.reports.plots.bars import draw_bars

_MOST_ACROSS = 10
_TILE, _GAP, _LEFT, _TOP, _BOTTOM, _LINE = 1.05, 0.05, 1.5, 0.45, 0.7, 0.125  # inches


def draw_examples(analysis: Analysis) -> Figure | None:
    return _draw(analysis.board, "example", [])


def draw_contested(analysis: Analysis) -> Figure | None:
    """The samples on which the metrics disagree most, with each map's scores."""
    return _draw(analysis.board, "contested", list(analysis.board.metrics)[:6])


def _draw(board: Board, reason: str, metrics: list[str]) -> Figure | None:
    if board.record.modality != "image":
        return draw_bars(board, reason)
    kept = board.gallery[board.gallery["reason"] == reason]
    drawn = set(kept.loc[kept["kind"] == "map", "name"])
    labels = [label for label in board.in_role_order() if label in drawn]
    # Controls look the same on every sample, so they go first when the row is full.
    labels = labels[: max(_MOST_ACROSS, len(drawn - set(board.with_role("control"))))]
    if not labels:
        return None
    questions = exhibits(kept)
    height, width, _ = kept["shape"].iloc[0]
    tile = _TILE * np.clip(height / width, 0.5, 2)
    pitch = tile + _GAP + _LINE * len(metrics) + 0.06 * bool(metrics)
    size = _LEFT + (len(labels) + 1) * (_TILE + _GAP), _TOP + len(questions) * pitch + _BOTTOM
    figure = Figure(size)

    def place(left: float, top: float, wide: float, high: float) -> Axes:
        return figure.add_axes(
            (left / size[0], 1 - (top + high) / size[1], wide / size[0], high / size[1])
        )

    for row, (question, exhibit) in enumerate(questions.items()):
        image, masks, maps = exhibit.image, exhibit.arrays("mask"), exhibit.arrays("map")
        for column, label in enumerate([None, *labels]):
            ax = place(_LEFT + column * (_TILE + _GAP), _TOP + row * pitch, _TILE, tile)
            _tile(ax, image if label is None else overlay(image, maps[label]), masks)
            if label is None:
                _write(ax, _caption(board, question), (-0.06, 0.5), ha="right", va="center")
                names = "\n".join(board.heading(metric) for metric in metrics)
                _write(ax, names, (1, -0.03), ha="right", va="top")
                continue
            scores = [board.raw[metric].loc[question, label] for metric in metrics]
            text = "\n".join("–" if np.isnan(score) else f"{score:z.3f}" for score in scores)
            _write(ax, text, (0.5, -0.03), ha="center", va="top")
            if row == 0:
                colour = style.COLOURS[board.explainers[label].role]
                ax.set_title(style.wrapped(label, 16), size=7.5, color=colour, pad=3)

    bar = place(_LEFT, size[1] - _BOTTOM + 0.1, min(3, size[0] - _LEFT - 0.2), 0.1)
    scale = overlay(np.full((1, 255, 3), 0.6), np.linspace(-1, 1, 255)[None])
    bar.imshow(scale, aspect="auto", extent=(-1, 1, 0, 1))
    bar.set_yticks([])
    bar.grid(False)
    bar.spines[:].set_visible(False)
    bar.set_xticks(
        [-0.9, 0, 0.9], ["below", "zero, or a one-signed map's median", "above"], size=7.5
    )
    bar.tick_params(length=0)
    regions = zip(board.record.regions, OUTLINES, strict=False)
    if keys := [Line2D([], [], color=colour, label=name) for name, colour in regions]:
        figure.legend(handles=keys, loc="lower left", fontsize=7.5)
    return figure


def _tile(ax: Axes, picture: np.ndarray, masks: dict[str, np.ndarray]) -> None:
    ax.set_axis_off()
    ax.imshow((picture * 255).astype(np.uint8))
    for mask, colour in zip(masks.values(), OUTLINES, strict=False):
        if mask.min() < mask.max():
            ax.contour(mask, [0.5], colors=colour, linewidths=0.6)


def _caption(board: Board, question: tuple[object, int]) -> str:
    sample, explained = board.samples.loc[question], board.record.classes[question[1]]
    lines = [PurePosixPath(str(question[0])).stem]
    lines += [] if pd.isna(sample["label"]) else [f"label: {sample['label']}"]
    lines += [f"predicted: {sample['prediction']}", f"p = {sample['probability']:.3f}"]
    lines += [] if explained == sample["prediction"] else [f"explained: {explained}"]
    return "\n".join(style.wrapped(line, 22) for line in lines)


def _write(ax: Axes, text: str, where: tuple[float, float], ha: str, va: str) -> None:
    ax.text(*where, text, transform=ax.transAxes, size=7, ha=ha, va=va)
