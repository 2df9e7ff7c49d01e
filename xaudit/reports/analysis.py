"""All that is said of one dataset under one model, each part worked out when first asked for."""

from functools import cached_property

import pandas as pd

from xaudit.reports import comparisons
from xaudit.reports.audit import audit
from xaudit.reports.board import Board
from xaudit.reports.findings import findings
from xaudit.reports.leaderboard import leaderboard
from xaudit.reports.views import views

TABLES = ("leaderboard", "audit", "agreement", "disagreements", "pairwise")


class Analysis:
    def __init__(self, board: Board) -> None:
        self.board = board
        self.title = " × ".join(board.name.values())

    @cached_property
    def leaderboard(self) -> pd.DataFrame:
        return leaderboard(self.board)

    @cached_property
    def audit(self) -> pd.DataFrame:
        return audit(self.board)

    @cached_property
    def agreement(self) -> pd.DataFrame:
        return comparisons.agreement(self.board)

    @cached_property
    def disagreements(self) -> pd.DataFrame:
        return comparisons.disagreements(self.board)

    @cached_property
    def pairwise(self) -> pd.DataFrame:
        return comparisons.pairwise(self.board)

    @cached_property
    def views(self) -> dict[str, pd.DataFrame]:
        return views(self.board)

    @cached_property
    def findings(self) -> list[str]:
        return findings(self.board, self.audit, self.pairwise, self.disagreements)
