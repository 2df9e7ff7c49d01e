"""Every cell on every batch of a pairing, and the tables that come of it."""

from collections.abc import Mapping, Sequence
from typing import NamedTuple

import numpy as np
import pandas as pd
from rich.console import Console

from xaudit.bench.batches import batches
from xaudit.bench.gallery import Gallery
from xaudit.bench.run_folder import TABLES
from xaudit.bench.scoresheet import Scoresheet


class Outcome(NamedTuple):
    tables: Mapping[str, pd.DataFrame]
    maps: Mapping[str, np.ndarray]


def work_through(
    sheet: Scoresheet, console: Console, batch_size: int | None, keep_all_maps: bool
) -> Outcome:
    pairing, gallery = sheet.pairing, Gallery(sheet, keep_all_maps)
    reads = {kind for cell in sheet.cells for kind in cell.explainer.reads + cell.metric.reads}
    for rows, case in batches(pairing, sheet.questions, reads, console, batch_size):
        sheet.fill(rows, case)
        gallery.offer(rows, case)
    tables = sheet.tables() | {"samples": pairing.samples, "gallery": gallery.table()}
    return Outcome(tables, gallery.maps)


def joined(outcomes: Sequence[Outcome]) -> dict[str, pd.DataFrame]:
    return {
        name: pd.concat([outcome.tables[name] for outcome in outcomes], ignore_index=True)
        for name in TABLES
    }
