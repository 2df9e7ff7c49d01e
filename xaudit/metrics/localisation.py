"""Whether attribution falls inside a region that people marked."""

from functools import partial

import torch
from torch import Tensor

from xaudit.bench import needs
from xaudit.bench.case import Case, Explanation
from xaudit.bench.errors import Undefined
from xaudit.bench.maths import median
from xaudit.bench.probes.ordering import tie_order
from xaudit.bench.registry import metric

localisation = partial(
    metric,
    family="localisation",
    higher_is_better=True,
    bounds=(0, 1),
    needs=[needs.masks],
    reads=("masks",),
)


@localisation(ignores=("scale", "offset"), undefined="the map is flat")
def lung_focus(case: Case, explanation: Explanation, *, region: str | None = None) -> Tensor:
    """The share of the attribution above the map's median that lies inside the mask."""
    values = explanation.values.flatten(1)
    middle, lowest, highest = median(values), values.amin(1, True), values.amax(1, True)
    floor = torch.where(highest > middle, middle, lowest)
    return share_inside((values - floor).relu(), _mask(case, region))


@localisation(ignores=("scale",), undefined="the map has no positive value")
def relevance_mass(case: Case, explanation: Explanation, *, region: str | None = None) -> Tensor:
    """The share of the positive attribution that lies inside the mask (Arras et al., 2022)."""
    return share_inside(explanation.values.flatten(1).double().relu(), _mask(case, region))


@localisation(ignores=("scale", "offset"))
def pointing_game(case: Case, explanation: Explanation, *, region: str | None = None) -> Tensor:
    """Whether the map's highest feature lies inside the mask (Zhang et al., 2018)."""
    shuffle = tie_order(case)
    highest = shuffle.gather(1, explanation.values.flatten(1).gather(1, shuffle).argmax(1, True))
    return _mask(case, region).gather(1, highest)[:, 0]


def share_inside(mass: Tensor, mask: Tensor) -> Tensor:
    return (mass * mask).sum(1) / mass.sum(1)


def _mask(case: Case, region: str | None) -> Tensor:
    mask = case.read("masks", region).flatten(1)
    if not mask.any(1).all():
        raise Undefined("the mask is empty")
    return mask
