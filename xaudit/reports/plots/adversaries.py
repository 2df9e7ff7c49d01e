"""What each metric says of an adversary that reads the model, against each method."""

import numpy as np
from matplotlib.figure import Figure
from matplotlib.lines import Line2D

from xaudit.reports.analysis import Analysis
from xaudit.reports.plots import style

_MOST_ADVERSARIES, _MOST_METRICS = 3, 6
_OUTCOMES = {
    "the adversary is ahead": (style.COLOURS["adversary"], style.MARKERS["adversary"]),
    "the method is ahead": (style.COLOURS["method"], style.MARKERS["method"]),
    "undecided": ("0.6", "s"),
}


def draw(analysis: Analysis) -> Figure | None:
    board = analysis.board
    faithful = [
        label for label in board.with_role("adversary") if board.explainers[label].sees_model
    ]
    adversaries, methods = faithful[:_MOST_ADVERSARIES], board.with_role("method")
    metrics = list(board.metrics)[:_MOST_METRICS]
    if not adversaries or not methods:
        return None
    count, size = (
        len(adversaries) * len(metrics),
        (style.panel_width(metrics), 1 + 0.24 * len(methods)),
    )
    figure, axes = style.panels(count, len(metrics), size, style.room_for(methods), sharey=True)
    for number, ax in enumerate(axes):
        adversary, metric = adversaries[number // len(metrics)], metrics[number % len(metrics)]
        contest = board.contests[metric]
        rivals = contest.among(methods) if contest.among([adversary]) else []
        lead = contest.leads([adversary] * len(rivals), rivals)
        for rival, mean, low, high in zip(rivals, lead.mean, *lead.interval(), strict=True):
            colour, marker = list(_OUTCOMES.values())[0 if low > 0 else 1 if high < 0 else 2]
            reach = np.nan_to_num([[mean - low], [high - mean]])
            ax.errorbar(mean, methods.index(rival), xerr=reach, fmt=marker, color=colour, ms=4)
        ax.axvline(0, color="0.2", linewidth=0.8, zorder=1)
        ax.set(title=metric, xlabel=f"lead of {adversary}")
        ax.locator_params(axis="x", nbins=4)
    axes[0].set_yticks(range(len(methods)), methods)
    axes[0].set_ylim(len(methods) - 0.4, -0.6)
    figure.suptitle(f"{analysis.title}: paired leads, with 95% intervals", size="medium")
    keys = [Line2D([], [], color=c, marker=m, ls="", label=k) for k, (c, m) in _OUTCOMES.items()]
    figure.legend(handles=keys, loc="outside lower center", ncols=len(keys))
    return figure
