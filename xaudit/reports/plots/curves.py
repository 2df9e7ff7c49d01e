"""The games' mean curves, class by class, since a fill can itself look like one class."""

import numpy as np
from matplotlib.figure import Figure
from matplotlib.lines import Line2D

from xaudit.reports.analysis import Analysis
from xaudit.reports.board import mean_curve
from xaudit.reports.plots import style

_MOST_CLASSES = 4


def draw(analysis: Analysis) -> Figure | None:
    board, curves = analysis.board, analysis.board.removal_curves
    if curves.empty:
        return None
    targets = sorted(curves["target"].unique())
    classes = {f"explaining {board.record.classes[target]}": [target] for target in targets}
    classes = classes if len(targets) <= _MOST_CLASSES else {"all classes": targets}
    games, flat = curves["metric"].unique(), board.flat_curves
    count = len(games) * len(classes)
    height = max(2.7, 0.19 * len(board.explainers) / len(classes))
    figure, axes = style.panels(
        count,
        len(games),
        (3.3, height),
        0.6 + style.room_for(board.explainers),
        sharex=True,
        sharey=True,
    )
    lines: dict[str, Line2D] = {}
    for number, ax in enumerate(axes):
        title, chosen = list(classes.items())[number // len(games)]
        game = games[number % len(games)]
        panel = curves[(curves["metric"] == game) & curves["target"].isin(chosen)]
        for label, part in panel.groupby("explainer"):
            mean = mean_curve(part["curve"])
            (lines[label],) = ax.plot(
                np.linspace(0, 1, len(mean)), mean, **style.line(board, label)
            )
        flags = flat[game][flat.index.get_level_values("target").isin(chosen)]
        warning = f", {flags.sum()} with ends that barely differ" if flags.any() else ""
        ax.set_title(f"{board.heading(game)}, {title}\nn = {len(flags)}{warning}")
        ax.set(xlim=(0, 1), xlabel="share of features moved", ylabel="mean probability")
        ax.label_outer()
    order = [label for label in board.in_role_order() if label in lines]
    figure.legend([lines[label] for label in order], order, loc="outside right center")
    return figure
