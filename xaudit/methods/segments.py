"""What the explainers share that give one value to each superpixel, column or word."""

from collections.abc import Callable

import torch
from torch import Tensor

from xaudit.bench.case import Case
from xaudit.bench.probes import ordering


def by_segment(case: Case, segments: int, values: Callable[[Case, Tensor, int], Tensor]) -> Tensor:
    """B×features. `values` takes samples with equally many segments, their features' segments
    and that count, and gives a value for each segment.
    """
    groups = ordering.segments(case, segments)
    counts, found = groups.amax(1) + 1, groups.new_empty(groups.shape, dtype=torch.float64)
    for count in counts.unique().tolist():
        rows = (counts == count).nonzero()[:, 0]
        part = case.subset(rows.cpu().numpy())
        found[rows] = values(part, groups[rows], count).gather(1, groups[rows])
    return found
