"""A heat map of how alike the metrics rank explainers."""

import pandas as pd
import seaborn as sns
from matplotlib.figure import Figure

from xaudit.reports.analysis import Analysis
from xaudit.reports.plots import style

_MOST_WITH_INTERVALS = 8


def draw(analysis: Analysis) -> Figure | None:
    pairs = analysis.agreement.dropna(subset="correlation")
    if pairs.empty:
        return None
    metrics = list(analysis.board.metrics)
    roomy = len(metrics) <= _MOST_WITH_INTERVALS
    pairs = pairs.assign(text=[_text(row, roomy) for _, row in pairs.iterrows()])

    def triangle(column: str) -> pd.DataFrame:
        table = pairs.pivot(index="metric_b", columns="metric_a", values=column)
        return table.reindex(index=metrics[1:], columns=metrics[:-1])

    side = max(2.2, (len(metrics) - 1) * (0.95 if roomy else 0.45))
    figure, (ax,) = style.panels(1, 1, (side, 0.75 * side + 1), 1 + style.room_for(metrics))
    sns.heatmap(
        triangle("correlation"),
        annot=triangle("text"),
        annot_kws={"size": 7.5},
        cbar_kws={"label": "rank correlation", "ticks": [-1, 0, 1]},
        cmap="RdBu",
        fmt="",
        linewidths=1,
        vmin=-1,
        vmax=1,
        xticklabels=True,
        yticklabels=True,
        ax=ax,
    )
    ax.set_xticks(ax.get_xticks(), metrics[:-1], rotation=35, ha="right", rotation_mode="anchor")
    ax.tick_params(axis="y", rotation=0)
    ax.grid(False)
    ax.set(xlabel="", ylabel="", title="How alike metrics rank explainers, mean over samples")
    return figure


def _text(row: pd.Series, with_interval: bool) -> str:
    if with_interval and pd.notna(row["ci_low"]):
        return f"{row['correlation']:z.2f}\n[{row['ci_low']:z.2f}, {row['ci_high']:z.2f}]"
    return f"{row['correlation']:z.2f}"
