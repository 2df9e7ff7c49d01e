"""Whether a map is concentrated on a few features."""

import torch
from torch import Tensor

from xaudit.bench.case import Case, Explanation
from xaudit.bench.maths import ascending
from xaudit.bench.registry import metric


@metric(
    family="complexity",
    higher_is_better=True,
    bounds=(0, 1),
    ignores=("scale",),
    undefined="the map is all zero",
)
def sparseness(case: Case, explanation: Explanation) -> Tensor:
    """The Gini index of the attribution's magnitudes (Chalasani et al., 2020)."""
    return gini(explanation.values.abs().flatten(1))


def gini(magnitudes: Tensor) -> Tensor:
    in_order, count = ascending(magnitudes).double(), magnitudes.shape[1]
    weights = torch.arange(1 - count, count, 2, device=in_order.device, dtype=in_order.dtype)
    return in_order @ weights / (count * in_order.sum(1))
