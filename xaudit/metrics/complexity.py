"""Whether a map is concentrated on a few features."""

import torch
from torch import Tensor

from xaudit.bench.case import Case, Explanation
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
    ascending, count = magnitudes.sort(1).values.double(), magnitudes.shape[1]
    weights = torch.arange(1 - count, count, 2, device=magnitudes.device)
    return (weights * ascending).sum(1) / (count * ascending.sum(1))
