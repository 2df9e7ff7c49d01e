"""The outer loop: samples in batches, each of which is stored and let go before the next."""

from collections.abc import Collection, Iterator

import numpy as np
from rich.console import Console

from xaudit.bench.case import Case
from xaudit.bench.pairing import Pairing
from xaudit.bench.progress import progress

# The store is written once a batch, so a batch is held to about this many model calls.
_CALLS_IN_A_BATCH = 64


def batches(
    pairing: Pairing,
    questions: np.ndarray,
    reads: Collection[str],
    console: Console,
    batch_size: int | None,
) -> Iterator[tuple[range, Case]]:
    """Some rows of `questions` and their case, until all are done."""
    model, samples = pairing.model, questions[:, 0]
    rows, size = range(0), batch_size or 1
    with progress(console, " × ".join(pairing.names), len(questions)) as advance:
        while rows.stop < len(questions):
            # A sample's targets stay together, since they share model calls.
            last = samples[min(rows.stop + size, len(samples)) - 1]
            stop = int(samples.searchsorted(last, side="right"))
            if stop > rows.stop + model.chunk:
                stop = rows.stop + model.chunk
                whole = int(samples.searchsorted(samples[stop]))
                stop = whole if whole > rows.stop else stop
            rows = range(rows.stop, stop)
            rows_before = model.meter.rows + model.store.rows_saved
            yield rows, pairing.case(questions[rows], reads)
            model.store.commit()
            # Stored rows count too, or a resumed run would meet new work with its largest batch.
            rows_each = (model.meter.rows + model.store.rows_saved - rows_before) / len(rows)
            size = batch_size or max(1, int(_CALLS_IN_A_BATCH * model.chunk / (rows_each + 1)))
            advance(rows.stop)
    model.release()
