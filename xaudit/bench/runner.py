"""The outer loop: samples in batches, every cell on each batch, and then the batch is let go."""

from collections.abc import Mapping, Sequence
from typing import NamedTuple

import numpy as np
import pandas as pd
from rich.console import Console

from xaudit.bench.gallery import Gallery
from xaudit.bench.progress import progress
from xaudit.bench.run_folder import TABLES
from xaudit.bench.scoresheet import Scoresheet

# The store is written once a batch, so a batch is held to about this many model calls.
_CALLS_IN_A_BATCH = 64


class Outcome(NamedTuple):
    tables: Mapping[str, pd.DataFrame]
    maps: Mapping[str, np.ndarray]


def work_through(
    sheet: Scoresheet, console: Console, batch_size: int | None, keep_all_maps: bool
) -> Outcome:
    pairing, model, total = sheet.pairing, sheet.pairing.model, len(sheet.questions)
    gallery = Gallery(sheet, keep_all_maps)
    rows, size = range(0), batch_size or 1
    with progress(console, " × ".join(pairing.names), total) as advance:
        while rows.stop < total:
            rows = range(rows.stop, min(rows.stop + min(size, model.chunk), total))
            rows_before = model.meter.rows + model.store.rows_saved
            case = pairing.case(sheet.questions[rows])
            sheet.fill(rows, case)
            gallery.offer(rows, case)
            model.store.commit()
            # Stored rows count too, or a resumed run would meet new work with its largest batch.
            rows_each = (model.meter.rows + model.store.rows_saved - rows_before) / len(rows)
            size = batch_size or max(1, int(_CALLS_IN_A_BATCH * model.chunk / (rows_each + 1)))
            advance(rows.stop)
    model.release()
    tables = sheet.tables() | {"samples": pairing.samples, "gallery": gallery.table()}
    return Outcome(tables, gallery.maps)


def joined(outcomes: Sequence[Outcome]) -> dict[str, pd.DataFrame]:
    return {
        name: pd.concat([outcome.tables[name] for outcome in outcomes], ignore_index=True)
        for name in TABLES
    }
