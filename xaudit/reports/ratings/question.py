"""What raters are asked, unless the user says."""

from collections.abc import Iterable

from xaudit.reports.board import Board

DEFAULT_ENDS = "artefacts", "expected findings"
OWN_ENDS = "not at all", "fully"
_MARKED = {"image": "regions", "table": "columns", "text": "words"}


def default_question(boards: Iterable[Board]) -> str:
    marked = " or ".join(sorted({_MARKED.get(b.record.modality, "parts") for b in boards}))
    return f"Are the marked {marked} the expected findings, or artefacts?"
