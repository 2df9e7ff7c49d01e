"""How far a map moves under faint noise. Maps are standardised, so neither units nor offset win."""

from functools import partial
from math import prod
from typing import Annotated, Any

import torch
from torch import Tensor

from xaudit.bench import needs
from xaudit.bench.case import Case, Explanation
from xaudit.bench.maths import standardised
from xaudit.bench.parameters import Count, Positive, Schema
from xaudit.bench.probes.neighbors import noisy_neighbor
from xaudit.bench.registry import metric

sensitivity = partial(
    metric,
    family="stability",
    higher_is_better=False,
    ignores=("scale", "offset"),
    undefined="the map is flat, or the noise moved nothing",
    reexplains=True,
    needs=[needs.numbers],
    alternatives={"radius": (0.01, 0.05), "reuse_draws": (False, True)},
)


class NoiseSettings(Schema):
    neighbors: Count = 10
    radius: Positive = 0.02  # as a share of the input's range
    reuse_draws: bool = False


Settings = Annotated[Any, NoiseSettings]


@sensitivity(bounds=(0, 2))
def max_sensitivity(case: Case, explanation: Explanation, **settings: Settings) -> Tensor:
    """The largest change in the map under faint noise, relative to its norm (Yeh et al., 2019)."""
    change, _ = _movements(case, explanation, **settings)
    return change.amax(0) / prod(case.shape) ** 0.5


@sensitivity(bounds=(0, 2))
def avg_sensitivity(case: Case, explanation: Explanation, **settings: Settings) -> Tensor:
    """The mean change in the map under faint noise, relative to its norm (Bhatt et al., 2020)."""
    change, _ = _movements(case, explanation, **settings)
    return change.mean(0) / prod(case.shape) ** 0.5


@sensitivity(bounds=(0, None))
def local_lipschitz(case: Case, explanation: Explanation, **settings: Settings) -> Tensor:
    """The largest ratio of the map's change to the input's (Alvarez-Melis and Jaakkola, 2018)."""
    change, distance = _movements(case, explanation, **settings)
    return (change / distance).amax(0)


def _movements(
    case: Case, explanation: Explanation, neighbors: int, radius: float, reuse_draws: bool
) -> tuple[Tensor, Tensor]:
    """neighbors×B Euclidean distances: between standardised maps, and between inputs."""
    values = standardised(explanation.values.flatten(1))
    changes, distances = [], []
    for number in range(neighbors):
        neighbor = noisy_neighbor(case, number, radius, reuse_draws)
        other = standardised(neighbor.explain(explanation.explainer).values.flatten(1))
        changes.append((values - other).norm(dim=1))
        distances.append(case.modality.distance(case.inputs, neighbor.inputs))
    return torch.stack(changes), torch.stack(distances)
