"""Finding the table in a file, as spreadsheets and scripts save it."""

import csv
import io
import json
import re
from collections import Counter
from collections.abc import Collection
from contextlib import suppress
from itertools import islice
from pathlib import Path
from typing import NamedTuple

import pandas as pd

from xaudit.bench.errors import InputError, blaming, some, unknown
from xaudit.datasets.tables.sizes import JSON_LINES, PARQUET, WORKBOOKS, refuse_oversize

_SEPARATORS = "\t;|,"  # in a tie the comma comes last, since it may be a decimal one
_NO_SEPARATOR = "\x1f"
_ROWS_TO_JUDGE = 60
_TEXT = "string[pyarrow]"


class Found(NamedTuple):
    cells: pd.DataFrame  # text, or typed if the format is; the index is the line number
    separator: str = ""


def read_table(
    path: Path,
    landmarks: Collection[str] = (),
    *,
    header: bool = True,
    sheet: str | None = None,
    prose: bool = False,
) -> Found:
    """The table under the first row that names one of `landmarks`, or else the first full one.

    Without a header, columns are numbered from 0. The cells of `prose` are kept to the letter.
    """
    suffix, wanted = path.suffix.lower(), set(map(plain_name, landmarks))
    with blaming(path, Exception):
        refuse_oversize(path, suffix)
        if suffix in PARQUET:
            table = pd.read_parquet(path)
            table = table.reset_index(drop=table.index.names == [None]).rename(columns=str)
            return Found(table.set_axis(table.index + 1))
        if suffix in JSON_LINES:
            return Found(_json_lines(path))
        if suffix in WORKBOOKS:
            separator, grid = "", _worksheet(path, sheet, wanted)
        else:
            text = _text(path)
            separator = _separator(text, wanted) if header or suffix != ".txt" else _NO_SEPARATOR
            rows = _rows(text, separator, prose)
            if not header and len(widths := set(map(len, filter(any, rows)))) > 1:
                line = next(at for at, row in enumerate(rows, 1) if len(row) == max(widths))
                raise InputError(
                    f"line {line} has more cells than others; name a file of plain lines .txt"
                )
            width = max(map(len, rows), default=0)
            grid = pd.DataFrame([row + [""] * (width - len(row)) for row in rows], dtype=object)
        grid = grid.set_axis(grid.index + 1).fillna("").astype(_TEXT)
        return Found(_body(grid, wanted, header, prose), separator)


def plain_name(name: object) -> str:
    return re.sub(r"[\s-]+", "_", str(name).strip().lower())


def column_named(table: pd.DataFrame, name: str | int) -> str | int:
    """A column by its name, whatever the case, or by its number from 0."""
    if name in table:
        return name
    if isinstance(name, int) and 0 <= name < table.shape[1]:
        return table.columns[name]
    if len(alike := [each for each in table if plain_name(each) == plain_name(name)]) != 1:
        raise InputError(unknown("column", name, map(str, table)))
    return alike[0]


def _text(path: Path) -> str:
    try:
        return path.read_text(encoding="utf-8-sig")
    except UnicodeDecodeError as error:
        raise InputError('it is not UTF-8 text: save it as "CSV UTF-8" or as a workbook') from error


def _rows(text: str, separator: str, prose: bool) -> list[list[str]]:
    csv.field_size_limit(max(csv.field_size_limit(), len(text)))
    # A text keeps its first space, unless the whole first line is padded that way.
    later_cells = text.lstrip().partition("\n")[0].split(separator)[1:]
    padded = not prose or (bool(later_cells) and all(cell[:1] == " " for cell in later_cells))
    reader = csv.reader(
        io.StringIO(text), delimiter=separator, skipinitialspace=padded, strict=prose
    )
    may_be_unquoted = separator in ("\t", _NO_SEPARATOR)
    try:
        rows = list(reader)
    except csv.Error as error:
        if not may_be_unquoted:
            raise InputError(f"line {reader.line_num}: {error}; a quote is out of place") from error
        rows = []
    if may_be_unquoted and len(rows) != reader.line_num:
        # Most tab-separated files quote nothing, so their quotes are the texts' own.
        lines = list(csv.reader(io.StringIO(text), delimiter=separator, quoting=csv.QUOTE_NONE))
        if not rows or (separator == "\t" and len(set(map(len, filter(any, lines)))) == 1):
            return lines
    return rows


def _separator(text: str, landmarks: set[str]) -> str:
    """The one that gives a header with a landmark, and then the most rows of one width."""

    def merit(separator: str) -> tuple[bool, bool, float]:
        rows: list[list[str]] = []
        with suppress(csv.Error):
            reader = csv.reader(
                io.StringIO(text[:200_000]), delimiter=separator, skipinitialspace=True
            )
            rows += islice(filter(any, reader), _ROWS_TO_JUDGE)
        named = [at for at, row in enumerate(rows) if landmarks & set(map(plain_name, row))]
        named = [at for at in named if len(rows[at]) > 1] or named  # a title may name one too
        rows = rows[named[0] :] if named else rows
        width, count = (Counter(map(len, rows)).most_common(1) or [(0, 0)])[0]
        width = len(rows[0]) if named else width
        return bool(named), width > 1, count / max(1, len(rows))

    best = max(_SEPARATORS, key=merit)
    return best if merit(best)[1] else _NO_SEPARATOR


def _worksheet(path: Path, sheet: str | None, landmarks: set[str]) -> pd.DataFrame:
    sheets = pd.read_excel(
        path, None, header=None, engine="calamine", dtype=object, na_filter=False
    )
    if sheet is not None and sheet not in sheets:
        raise InputError(f"sheet: {unknown('sheet', sheet, sheets)}")
    fitting = [name for name, grid in sheets.items() if sheet in (None, name) and not grid.empty]
    fitting = [
        name
        for name in fitting
        if landmarks & set(map(plain_name, sheets[name][:_ROWS_TO_JUDGE].to_numpy().ravel()))
    ] or fitting
    if len(fitting) > 1:
        raise InputError(f"the table could be on any of {some(fitting)}: name its `sheet`")
    return sheets[fitting[0]].map(_as_text) if fitting else pd.DataFrame()


def _json_lines(path: Path) -> pd.DataFrame:
    records = {}
    for number, line in enumerate(_text(path).split("\n"), 1):
        if line.strip():
            with blaming(f"line {number}", ValueError, AttributeError):
                records[number] = {key: _as_text(each) for key, each in json.loads(line).items()}
    if not records:
        raise InputError("it holds no rows")
    return pd.DataFrame(records.values(), list(records)).fillna("").astype(_TEXT)


def _as_text(value: object) -> str:
    """A fraction gets an exponent, so that no one takes its point for a mark of thousands."""
    if isinstance(value, float) and re.fullmatch(r"-?\d+\.\d{3}", repr(value)):
        return f"{value!r}e0"
    return (
        json.dumps(value) if isinstance(value, list | dict) else "" if value is None else str(value)
    )


def _body(grid: pd.DataFrame, landmarks: set[str], header: bool, prose: bool) -> pd.DataFrame:
    stripped = grid.apply(lambda column: column.str.strip())
    filled = (stripped != "").to_numpy(bool)
    counts = pd.Series(filled.sum(1), grid.index)
    if not counts.any():
        raise InputError("it holds no rows")
    cells = (grid if prose else stripped)[counts > 0]
    if not header:
        return cells
    top = stripped[counts > 0][:_ROWS_TO_JUDGE]
    widths = counts[top.index]
    names_one = top.map(plain_name).isin(landmarks).any(axis=1)
    if landmarks and not names_one.any():
        first = top.loc[widths.idxmax()]
        wanted = unknown("column", min(landmarks), first[first != ""]) * (len(landmarks) == 1)
        raise InputError(
            wanted or f"no header row has one of the columns {', '.join(sorted(landmarks))}"
        )
    # A title may name a landmark too, but it is narrower. The header may leave an index unnamed.
    full = widths >= min(widths.max(), max(2, widths.median() - 1))
    line = (
        full & names_one if (full & names_one).any() else names_one if landmarks else full
    ).idxmax()
    names, body = stripped.loc[line], cells.loc[line + 1 :]
    named = (names != "") & ~names.str.fullmatch(r"Unnamed: \d+")
    if len(twice := names[named & names.duplicated()]):
        raise InputError(f"line {line} names the column '{twice.iloc[0]}' twice")
    beyond = (
        stripped.loc[body.index].iloc[:, (names != "").to_numpy().nonzero()[0][-1] + 1 :] != ""
    ).any(axis=1)
    if beyond.any():
        raise InputError(f"line {beyond.idxmax()} has more cells than the header")
    body = body[~(body == cells.loc[line]).all(axis=1)]
    return body.loc[:, named].set_axis(names[named].tolist(), axis=1)
