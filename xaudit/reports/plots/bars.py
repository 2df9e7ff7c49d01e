"""A few rows of a table, or a few texts, with each explainer's attribution of each feature."""

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from xaudit.reports.board import QUESTION, Board
from xaudit.reports.plots import style

_MOST_FEATURES, _MOST_WORDS, _MOST_ACROSS = 10, 22, 8


def draw_bars(board: Board, reason: str) -> Figure | None:
    kept = board.gallery[board.gallery["reason"] == reason]
    drawn = set(kept.loc[kept["kind"] == "map", "name"])
    labels = [label for label in board.in_role_order() if label in drawn]
    labels = [k for k in labels if board.explainers[k].sees_model][:_MOST_ACROSS] or labels[
        :_MOST_ACROSS
    ]
    questions = [each for each in kept.groupby(QUESTION, sort=False) if each[1]["shape"].iloc[0][0]]
    if not (labels and questions):
        return None
    most = _MOST_FEATURES if board.record.features else _MOST_WORDS
    heights = [min(most, arrays["shape"].iloc[0][0]) + 4 for _, arrays in questions]
    figure = Figure((2.2 + 1.35 * len(labels), 0.4 + 0.15 * sum(heights)), layout="constrained")
    grid = figure.subplots(
        len(questions), len(labels), squeeze=False, sharey="row", height_ratios=heights
    )
    for axes, (question, arrays) in zip(grid, questions, strict=True):
        maps = dict(arrays.loc[arrays["kind"] == "map", ["name", "values"]].to_numpy())
        values = np.nan_to_num([maps[label] for label in labels])
        # Each explainer has an equal say in which features are shown.
        weight = (np.abs(values) / np.abs(values).max(1, keepdims=True).clip(1e-30)).sum(0)
        shown = np.argsort(-weight, kind="stable")[:most]
        shown = shown if board.record.features else np.sort(shown)
        for ax, own in zip(axes, values, strict=True):
            signed_bars(ax, own[shown])
        texts, marks = arrays["texts"].iloc[0], arrays.loc[arrays["kind"] == "mask", "values"]
        names = [
            f"{board.record.features[at]} = {texts[at]}" if board.record.features else texts[at]
            for at in shown
        ]
        stars = [" •" * bool(len(marks) and marks.iloc[0][at] > 0) for at in shown]
        axes[0].set_yticks(
            range(len(shown)), [n[:36] + s for n, s in zip(names, stars, strict=True)], size=7
        )
        axes[0].set_ylim(len(shown) - 0.4, -0.6)
        axes[0].set_ylabel(f"sample {question[0]}: {board.record.classes[question[1]]}", size=7)
    for ax, label in zip(grid[0], labels, strict=True):
        ax.set_title(
            style.wrapped(label, 20), size=7.5, color=style.COLOURS[board.explainers[label].role]
        )
    marked = " A dot marks the mask." * bool(board.record.regions)
    figure.supxlabel(f"Red speaks for the class explained, and blue against.{marked}", size=8)
    return figure


def signed_bars(ax: Axes, values: np.ndarray) -> None:
    ax.barh(range(len(values)), values, color=np.where(values > 0, *style.SIGNS), linewidth=0)
    ax.axvline(0, color="0.4", linewidth=0.6)
    ax.locator_params("x", nbins=2)
    ax.tick_params("x", labelsize=6.5, pad=1)
    ax.grid(False)
