"""Results kept between runs, in one SQLite file."""

import json
import os
import sqlite3
from collections import defaultdict
from collections.abc import Iterator, Sequence
from contextlib import closing, contextmanager
from pathlib import Path
from typing import NamedTuple

import numpy as np
from platformdirs import user_cache_path

from xaudit.bench.errors import blaming
from xaudit.bench.meter import Cost

_SCHEMA = """
CREATE TABLE IF NOT EXISTS results (
    what TEXT, sample TEXT, dtype TEXT, shape TEXT, rows REAL, seconds REAL, data BLOB,
    PRIMARY KEY (what, sample)
)"""
_SELECT = """
SELECT sample, dtype, shape, rows, seconds, data FROM results
WHERE what = ? AND sample IN (SELECT value FROM json_each(?))"""
_INSERT = "INSERT OR REPLACE INTO results VALUES (?, ?, ?, ?, ?, ?, ?)"


def cache_folder() -> Path:
    return Path(os.environ.get("XAUDIT_CACHE") or user_cache_path("xaudit")).expanduser()


class Entry(NamedTuple):
    value: np.ndarray
    cost: Cost


class Store:
    """Arrays by (what, sample). Without a database, they last until the next commit."""

    def __init__(self, database: sqlite3.Connection | None = None) -> None:
        self.rows_saved = 0.0  # by what was read from the database
        self._database = database
        self._pending: defaultdict[str, dict[str, Entry]] = defaultdict(dict)

    def get(self, what: str, samples: Sequence[str]) -> list[Entry | None]:
        saved = self._read(what, samples)
        self.rows_saved += sum(entry.cost[0] for entry in saved.values())
        found = saved | self._pending[what]
        return [found.get(sample) for sample in samples]

    def put(self, what: str, samples: Sequence[str], values: np.ndarray, cost: Cost) -> None:
        for sample, value in zip(samples, values, strict=True):
            self._pending[what][sample] = Entry(np.asarray(value), cost)

    def commit(self) -> None:
        """Write all that was put since the last commit, in one transaction."""
        pending, self._pending = self._pending, defaultdict(dict)
        if self._database is None:
            return
        records = (
            (what, sample, value.dtype.str, json.dumps(value.shape), *cost, value.tobytes())
            for what, entries in pending.items()
            for sample, (value, cost) in entries.items()
        )
        with blaming("cannot write to the cache", sqlite3.Error), self._database:
            self._database.executemany(_INSERT, records)

    def _read(self, what: str, samples: Sequence[str]) -> dict[str, Entry]:
        if self._database is None:
            return {}
        records = self._database.execute(_SELECT, (what, json.dumps(samples)))
        return {
            sample: Entry(np.frombuffer(data, dtype).reshape(json.loads(shape)), np.array(cost))
            for sample, dtype, shape, *cost, data in records
        }


@contextmanager
def open_store(folder: Path | None) -> Iterator[Store]:
    """The store in `folder`, or one that keeps nothing. Finished work outlives an interrupt."""
    if folder is None:
        yield Store()
        return
    path = folder / "results.sqlite"
    culprit = f"cannot use the cache {path} (set XAUDIT_CACHE, or pass --no-cache)"
    with blaming(culprit, OSError, sqlite3.Error):
        folder.mkdir(parents=True, exist_ok=True)
        database = sqlite3.connect(path, timeout=60)
        database.execute(_SCHEMA)
    with closing(database):
        store = Store(database)
        try:
            yield store
        finally:
            store.commit()
