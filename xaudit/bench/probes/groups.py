"""Features in groups, and the fall in the target's logit when each group alone is removed."""

from math import prod

import torch
from torch import Tensor

from xaudit.bench.case import Case, Explanation, probe, stored_probe
from xaudit.bench.maths import places
from xaudit.bench.probes.ordering import ordering, regions, tie_order
from xaudit.bench.probes.responses import intact_response, respond


@probe
def bands(case: Case, explanation: Explanation, steps: int, by_magnitude: bool = False) -> Tensor:
    """B×F: the map's order cut into bands of equal size, from 0 for the most relevant."""
    if by_magnitude:
        ranked = places(explanation.values.flatten(1).abs(), tie_order(case))
    else:
        ranked = ordering(case, explanation, "feature").places.flatten(1)
    return ranked * min(steps, prod(case.shape)) // prod(case.shape)


def sums(values: Tensor, groups: Tensor) -> Tensor:
    """B×groups in float64."""
    totals = values.new_zeros(len(values), int(groups.max()) + 1, dtype=torch.float64)
    return totals.scatter_add_(1, groups, values.flatten(1).double())


def sizes(groups: Tensor) -> Tensor:
    """1×groups, which are equally large in every sample."""
    return groups[0].bincount()[None]


def falls(case: Case, groups: Tensor, fill: str, any_target: bool = False) -> Tensor:
    """B×groups."""
    groups = groups.int()

    def presence(samples: Tensor, numbers: Tensor) -> Tensor:
        return (groups[samples] != numbers[:, None].int()).view(-1, *case.shape)

    without = respond(case, int(groups.max()) + 1, presence, fill, "logit", any_target)
    return intact_response(case, "logit")[:, None] - without


@stored_probe
def region_falls(case: Case, cells: int, fill: str) -> Tensor:
    """B×regions, shared by all explainers."""
    return falls(case, regions(case, cells), fill, any_target=True)
