"""A bump chart: each explainer's rank from metric to metric."""

from math import isnan

from matplotlib.figure import Figure
from matplotlib.transforms import offset_copy

from xaudit.reports.analysis import Analysis
from xaudit.reports.plots import style


def draw(analysis: Analysis) -> Figure | None:
    board = analysis.board
    ranks = analysis.leaderboard.pivot(index="explainer", columns="metric", values="rank")
    ranks = ranks[list(board.metrics)].astype(float).dropna(how="all").dropna(axis=1, how="all")
    if min(ranks.shape) < 2:
        return None
    # Ties and the unranked get a line of their own, so that no label hides another.
    heights = ranks.rank(method="first", na_option="bottom")
    size = 1.1 * ranks.shape[1], 0.6 + 0.27 * len(ranks)
    figure, (ax,) = style.panels(1, 1, size, 2 * style.room_for(ranks.index))
    for label, row in heights.iterrows():
        (line,) = ax.plot(row.to_numpy(), **style.line(board, label))
        role, colour = board.explainers[label].role, line.get_color()
        for x, (y, rank) in enumerate(zip(row, ranks.loc[label], strict=True)):
            bubble = {"boxstyle": "circle,pad=0.25", "facecolor": "white", "edgecolor": colour}
            text = "–" if isnan(rank) else f"{rank:.0f}"
            ax.text(x, y, text, size=6.5, ha="center", va="center", bbox=bubble)
        for x, offset, side in (0, -11, "right"), (len(row) - 1, 11, "left"):
            shifted = offset_copy(ax.transData, figure, offset, units="points")
            ax.text(
                x,
                row.iloc[x],
                label,
                transform=shifted,
                ha=side,
                va="center",
                c=style.COLOURS[role],
            )
    ax.set_xticks(range(ranks.shape[1]), ranks.columns, rotation=20 * (ranks.shape[1] > 5))
    ax.set(yticks=[], ylim=(len(ranks) + 0.6, 0.4), title="Rank under each metric (1 is best)")
    ax.spines[:].set_visible(False)
    style.role_legend(figure, board)
    return figure
