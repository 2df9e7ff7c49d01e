"""A study's estimates with their intervals, beside the published values."""

import pandas as pd
from matplotlib.figure import Figure

from xaudit.reports.plots import style

_VERDICTS = {"held": ("#0072B2", "o"), "failed": ("#D55E00", "X"), "undecided": ("#707070", "s")}


def draw_estimates(table: pd.DataFrame, rows: str, panels: list[str], across: int = 5) -> Figure:
    """`table` has the columns mean, ci_low, ci_high and published."""
    names, parts = list(table[rows].unique()), table.groupby(panels, sort=False)
    size = 2.1, 0.7 + 0.2 * len(names)
    figure, axes = style.panels(len(parts), across, size, style.room_for(names), sharey=True)
    for ax, (title, part) in zip(axes, parts, strict=True):
        places = part[rows].map(names.index)
        bars = style.error_bars(part)
        ours = ax.errorbar(part["mean"], places, xerr=bars, fmt="o", color="#0072B2", ms=4)
        (theirs,) = ax.plot(part["published"], places, "x", color="#D55E00", mew=1.5)
        ax.set(title=": ".join(title), ylim=(len(names) - 0.5, -0.5))
        ax.set_yticks(range(len(names)), names)
    labels = ["xaudit, with a 95% interval", "published"][: 1 + table["published"].notna().any()]
    figure.legend([ours, theirs][: len(labels)], labels, loc="outside lower center", ncols=2)  # type: ignore[call-overload]
    return figure


def draw_claims(table: pd.DataFrame) -> Figure:
    table = table.dropna(subset="mean").reset_index(drop=True)
    labels = table["claim"] + "  ·  " + table["measure"]
    size = 3.2, 0.8 + 0.2 * len(table)
    figure, (ax,) = style.panels(1, 1, size, 0.9 * style.room_for(["", *labels]))
    for verdict, part in table.groupby("verdict"):
        colour, marker = _VERDICTS[verdict]
        bars = style.error_bars(part)
        ax.errorbar(part["mean"], part.index, xerr=bars, fmt=marker, color=colour, label=verdict)
    ax.axvline(0, color="0.3", linewidth=0.8)
    ax.set_yticks(table.index, labels)
    ax.invert_yaxis()
    if len(table):
        figure.legend(loc="outside lower center", ncols=3)
    return figure
