"""Measures against the number of masks."""

from itertools import cycle

import pandas as pd
from matplotlib.figure import Figure

from xaudit.reports.plots import style

_COLOURS = ["#000000", "#0072B2", "#D55E00", "#009E73"]


def draw_convergence(table: pd.DataFrame) -> Figure:
    """`table` has the columns masks, measure, of, mean, ci_low and ci_high."""
    colours = dict(zip(table["of"].unique(), cycle(_COLOURS)))
    figure, axes = style.panels(table["measure"].nunique(), 4, (2.7, 2.7))
    for ax, (measure, panel) in zip(axes, table.groupby("measure", sort=False), strict=True):
        for name, part in panel.groupby("of", sort=False):
            ax.plot(part["masks"], part["mean"], "o-", color=colours[name], label=name, ms=3.5)
            band = part["masks"], part["ci_low"], part["ci_high"]
            ax.fill_between(*band, color=colours[name], alpha=0.12, linewidth=0)
        ax.set(xscale="log", xlabel="masks", title=measure)
        ax.set_xticks(sizes := panel["masks"].unique(), map(str, sizes), size="small")
        ax.minorticks_off()
    lines = {line.get_label(): line for ax in axes for line in ax.lines}
    figure.legend(handles=lines.values(), loc="outside lower center", ncols=len(lines))
    return figure
