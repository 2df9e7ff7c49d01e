"""The outer loop: samples in batches, each of which is stored and let go before the next."""

from collections.abc import Collection, Iterator

import numpy as np
from rich.console import Console

from xaudit.bench.case import Case
from xaudit.bench.pairing import Pairing
from xaudit.bench.progress import progress
from xaudit.bench.sources import of_one_size

# The store is written once a batch, so a batch is held to about this many model calls.
_CALLS_IN_A_BATCH = 64


def batches(
    pairing: Pairing,
    questions: np.ndarray,
    reads: Collection[str],
    console: Console,
    batch_size: int | None,
) -> Iterator[tuple[np.ndarray, Case]]:
    """Some rows of `questions` and their case, until all are done."""
    model, size, done = pairing.model, batch_size or 1, 0
    with progress(console, " × ".join(pairing.names), len(questions)) as advance:
        for left in of_one_size(pairing.data.sizes, questions[:, 0]):
            while len(left):
                count = _whole_samples(questions[left[: model.chunk + 1], 0], size, model.chunk)
                rows, left = left[:count], left[count:]
                rows_before = model.meter.rows + model.store.rows_saved
                yield rows, pairing.case(questions[rows], reads)
                model.store.commit()
                # Stored rows count too, or a resumed run would meet new work with a huge batch.
                rows_each = (model.meter.rows + model.store.rows_saved - rows_before) / count
                size = batch_size or max(1, int(_CALLS_IN_A_BATCH * model.chunk / (rows_each + 1)))
                advance(done := done + count)


def _whole_samples(samples: np.ndarray, size: int, most: int) -> int:
    """About `size` questions. A sample's targets stay together, since they share model calls."""
    count = samples.searchsorted(samples[:size][-1], side="right")
    return int(count if count <= most else samples.searchsorted(samples[most]) or most)
