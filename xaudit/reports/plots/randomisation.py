"""How much of each map is left as ever more layers are made random."""

from matplotlib.figure import Figure

from xaudit.bench.stages import depths
from xaudit.reports.analysis import Analysis
from xaudit.reports.board import mean_curve
from xaudit.reports.plots import style


def draw(analysis: Analysis) -> Figure | None:
    board, layers = analysis.board, analysis.board.record.weighted_layers
    cascades = [m for m in board.in_family("randomisation") if board.metrics[m].name == "mprt"]
    if not cascades:
        return None
    curves = board.curves[board.curves["metric"] == cascades[0]]
    curves = curves[curves["curve"].map(len) > 0]
    reached = depths(len(layers), board.metrics[cascades[0]].parameters["stages"])
    names = ["none", *(layers[-depth] for depth in reached)]
    size = max(4.0, 0.45 * len(names)), max(3.2, 0.19 * len(board.explainers))
    figure, (ax,) = style.panels(1, 1, size, 0.6 + style.room_for(board.explainers))
    for label in board.in_role_order():
        if len(own := curves.loc[curves["explainer"] == label, "curve"]):
            ax.plot([1, *mean_curve(own)], marker=".", label=label, **style.line(board, label))
    ax.axhline(0, color="0.6", linewidth=0.8)
    ax.set_xticks(range(len(names)), names, rotation=30, ha="right", rotation_mode="anchor")
    ax.set_title("A map that depends on the model falls towards zero")
    ax.set_xlabel("random weights, from the output back to this layer")
    ax.set_ylabel("rank correlation with the first map")
    figure.legend(loc="outside right center")
    return figure
