"""Measures against the number of masks or steps."""

from itertools import cycle

import pandas as pd
from matplotlib.figure import Figure

from xaudit.reports.plots import style

_COLOURS = ["#000000", "#0072B2", "#D55E00", "#009E73"]


def draw_convergence(table: pd.DataFrame, size: str = "masks", scale: str = "linear") -> Figure:
    """`table` has the columns `size`, measure, of, mean, ci_low and ci_high."""
    colours = dict(zip(table["of"].unique(), cycle(_COLOURS)))
    figure, axes = style.panels(table["measure"].nunique(), 4, (2.7, 2.7))
    for ax, (measure, panel) in zip(axes, table.groupby("measure", sort=False), strict=True):
        for name, part in panel.groupby("of", sort=False):
            ax.plot(part[size], part["mean"], "o-", color=colours[name], label=name, ms=3.5)
            band = part[size], part["ci_low"], part["ci_high"]
            ax.fill_between(*band, color=colours[name], alpha=0.12, linewidth=0)
        ax.set(xscale="log", yscale=scale, xlabel=size, title=measure)
        ax.set_xticks(sizes := panel[size].unique(), map(str, sizes), size="small")
        ax.yaxis.set_major_formatter("{x:g}")
        ax.minorticks_off()
    lines = {line.get_label(): line for ax in axes for line in ax.lines}
    figure.legend(handles=lines.values(), loc="outside lower center", ncols=len(lines))
    return figure
