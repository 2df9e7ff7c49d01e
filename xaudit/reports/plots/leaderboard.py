"""Each metric's means and intervals."""

import numpy as np
from matplotlib.figure import Figure
from matplotlib.lines import Line2D

from xaudit.reports.analysis import Analysis
from xaudit.reports.board import BASELINE
from xaudit.reports.plots import style


def draw(analysis: Analysis) -> Figure:
    board, order = analysis.board, analysis.board.in_role_order()
    verdicts = analysis.audit.set_index("metric")["verdict"].fillna("no verdict")
    size = style.panel_width(board.metrics), 0.8 + 0.21 * len(order)
    figure, axes = style.panels(len(board.metrics), 5, size, style.room_for(order), sharey=True)
    guides: dict[str, Line2D] = {}
    for ax, metric in zip(axes, board.metrics, strict=True):
        cells = analysis.leaderboard.query("metric == @metric").set_index("explainer").loc[order]
        cells = cells.assign(y=range(len(order)))
        for role, part in cells.groupby("role"):
            colour, marker, reach = style.COLOURS[role], style.MARKERS[role], style.error_bars(part)
            ax.errorbar(part["mean"], part["y"], xerr=reach, fmt=marker, color=colour, markersize=4)
        row = ax.get_yaxis_transform()
        for y in cells.loc[cells["n"] == 0, "y"]:
            ax.text(0.5, y, "no score", transform=row, c="0.55", size=7, ha="center", va="center")
        marks = [
            (BASELINE, cells["mean"].get(board.labelled(BASELINE), np.nan), ":"),
            ("mask's area", cells["mask_area"].iloc[0], "--"),
        ]
        for label, x, dashes in marks:
            if not np.isnan(x):
                guides[label] = ax.axvline(x, color="0.4", ls=dashes, lw=0.8, label=label, zorder=1)
        ax.set_title(f"{board.heading(metric)}\n{verdicts[metric]}")
        ax.locator_params(axis="x", nbins=4)
    axes[0].set_yticks(range(len(order)), order)
    axes[0].set_ylim(len(order) - 0.4, -0.6)
    samples = board.scores["sample"].nunique()
    figure.suptitle(f"{analysis.title}: means and 95% intervals, n = {samples}", size="medium")
    style.role_legend(figure, board, *guides.values())
    return figure
