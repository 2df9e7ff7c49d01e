"""Tables in text files, as spreadsheets save them."""

import csv
import io
import re
from collections.abc import Collection
from pathlib import Path

import pandas as pd

from xaudit.bench.errors import InputError, blaming

_SEPARATORS = ",;\t|"


def read_delimited(path: Path, landmarks: Collection[str]) -> pd.DataFrame:
    """The table under the first row that holds one of the column names in `landmarks`.

    Cells are stripped text, or None if empty. Column names are lower case with underscores, and
    the index is the line number.
    """
    with blaming(path, OSError, UnicodeDecodeError, csv.Error):
        text = path.read_text(encoding="utf-8-sig")
        found = [(hit, s) for s in _SEPARATORS if (hit := _find_header(_rows(text, s), landmarks))]
        if not found:
            raise InputError(f"no header row has one of the columns {', '.join(landmarks)}")
        (line, _), separator = min(found, key=lambda each: (each[0][0], -each[0][1]))
        rows = _rows(text, separator)
        header = [_column_name(cell) for cell in rows[line]]
        named = [name for name in header if name]
        if twice := [name for name in named if named.count(name) > 1]:
            raise InputError(f"line {line} names the column '{twice[0]}' twice")
        body = {at: row for at, row in rows.items() if at > line and row != rows[line] and any(row)}
        for at, row in body.items():
            if any(row[len(header) :]):
                raise InputError(f"line {at} has more cells than the header")
    records = [
        {k: cell or None for k, cell in zip(header, row, strict=False)} for row in body.values()
    ]
    return pd.DataFrame(records, index=list(body), columns=named, dtype=object)


def _rows(text: str, separator: str) -> dict[int, list[str]]:
    reader = csv.reader(io.StringIO(text), delimiter=separator, skipinitialspace=True)
    rows = {}
    for row in reader:
        rows[reader.line_num] = [cell.strip() for cell in row]
    return rows


def _find_header(rows: dict[int, list[str]], landmarks: Collection[str]) -> tuple[int, int] | None:
    """The header's line and width."""
    headers = (at for at, row in rows.items() if any(_column_name(c) in landmarks for c in row))
    return next(((at, len(rows[at])) for at in headers), None)


def _column_name(cell: str) -> str:
    return re.sub(r"[\s-]+", "_", cell.lower())
