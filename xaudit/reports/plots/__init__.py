"""A run's figures."""

from pathlib import Path

from xaudit.reports.analysis import Analysis
from xaudit.reports.plots import (
    adversaries,
    agreement,
    curves,
    leaderboard,
    maps,
    randomisation,
    ranks,
    table_views,
    tradeoffs,
    words,
)
from xaudit.reports.plots.style import house_style, save

# Each gives None where a run lacks what it would show.
FIGURES = {
    "leaderboard": leaderboard.draw,
    "curves": curves.draw,
    "randomisation": randomisation.draw,
    "maps": maps.draw_examples,
    "agreement": agreement.draw,
    "ranks": ranks.draw,
    "tradeoffs": tradeoffs.draw,
    "adversaries": adversaries.draw,
    "contested": maps.draw_contested,
    "reliance": table_views.draw_reliance,
    "ice": table_views.draw_ice,
    "counterfactuals": table_views.draw_counterfactuals,
    "rules": table_views.draw_rules,
    "words": words.draw,
}


def draw_all(analysis: Analysis, folder: Path, vectors: bool = False) -> None:
    folder.mkdir(parents=True, exist_ok=True)
    with house_style():
        for name, draw in FIGURES.items():
            if figure := draw(analysis):
                for suffix in ["png", "pdf", "svg"] if vectors else ["png"]:
                    save(figure, folder / f"{name}.{suffix}")
