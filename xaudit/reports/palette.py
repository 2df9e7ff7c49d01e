"""Each explainer's colour, in figures and on pages: cool for methods, warm for adversaries."""

from xaudit.reports.board import Board

_PALETTES = {
    "method": [
        *["#0072B2", "#009E73", "#56B4E9", "#332288", "#999933"],
        *["#44AA99", "#AA4499", "#117733", "#6699CC"],
    ],
    "adversary": ["#D55E00", "#E69F00", "#882255", "#CC79A7", "#661100"],
    "control": ["#000000", "#555555", "#BBBBBB", "#8C6D31", "#888888"],
}


def colour_of(board: Board, label: str) -> str:
    role = board.explainers[label].role
    return _PALETTES[role][board.with_role(role).index(label) % len(_PALETTES[role])]
