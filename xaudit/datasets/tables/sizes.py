"""Refusing a file that is too large, before it is loaded."""

import zipfile
from pathlib import Path

from pyarrow import parquet

from xaudit.bench import limits

PARQUET, JSON_LINES = (".parquet", ".pq"), (".jsonl", ".ndjson")
WORKBOOKS = (".xlsx", ".xlsm", ".xlsb", ".xls", ".ods")


def refuse_oversize(path: Path, suffix: str) -> None:
    """From a file's size, its own index, or a count of its lines."""
    size, rows, columns = path.stat().st_size, 0, 0
    limits.within(limits.FILE_BYTES, size, "bytes")
    if suffix in PARQUET:
        index = parquet.read_metadata(path)
        size = sum(index.row_group(at).total_byte_size for at in range(index.num_row_groups))
        rows, columns = index.num_rows, index.num_columns
    elif zipfile.is_zipfile(path):
        with zipfile.ZipFile(path) as archive:
            size = sum(each.file_size for each in archive.infolist())
    elif suffix not in WORKBOOKS:
        with path.open("rb") as file:
            first = file.readline(2**22)
            columns = 0 if suffix in (".txt", *JSON_LINES) else 1 + max(map(first.count, b"\t;|,"))
            rows = sum(block.count(b"\n") for block in iter(lambda: file.read(2**22), b""))
    limits.within(limits.FILE_BYTES, size, "bytes unpacked")
    limits.within(limits.ROWS, rows, "rows")
    limits.within(limits.COLUMNS, columns, "columns")
    limits.within(limits.CELLS_OF_A_TABLE, rows * columns, "cells")
