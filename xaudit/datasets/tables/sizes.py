"""Refusing a file that is too large, before it is loaded."""

import zipfile
from pathlib import Path

from pyarrow import parquet

from xaudit.bench import limits

PARQUET, JSON_LINES = (".parquet", ".pq"), (".jsonl", ".ndjson")
WORKBOOKS = (".xlsx", ".xlsm", ".xlsb", ".xls", ".ods")


def refuse_oversize(path: Path, suffix: str) -> None:
    """From a file's size, its own index, or a count of its lines."""
    size, rows, columns, widest = path.stat().st_size, 0, 0, 0
    limits.within(limits.FILE_BYTES, size, "bytes")
    if suffix in PARQUET:
        with parquet.ParquetFile(path) as stored:
            rows, columns, size = stored.metadata.num_rows, stored.metadata.num_columns, 0
            widest = columns
            # A text that repeats is stored once, so only unpacking bit by bit tells its size.
            for batch in stored.iter_batches(512) if rows <= limits.ROWS else ():
                limits.within(
                    limits.FILE_BYTES, size := size + batch.nbytes, "bytes or more unpacked"
                )
    elif zipfile.is_zipfile(path):
        with zipfile.ZipFile(path) as archive:
            size = sum(each.file_size for each in archive.infolist())
    elif suffix not in WORKBOOKS:
        with path.open("rb") as file:
            lines = [] if suffix in (".txt", *JSON_LINES) else file.read(2**22).splitlines()[:20]
            widths = sorted(1 + max(map(line.count, b"\t;|,")) for line in lines) or [0]
            columns, widest = widths[len(widths) // 2], widths[-1]
            file.seek(0)
            blocks = iter(lambda: file.read(2**22), b"")
            rows = sum(max(map(block.count, b"\n\r")) for block in blocks)
    limits.within(limits.FILE_BYTES, size, "bytes unpacked")
    limits.within(limits.ROWS, rows, "rows")
    limits.within(limits.COLUMNS, widest, "columns")
    limits.within(limits.CELLS_OF_A_TABLE, rows * columns, "cells")
