"""The games: move the most relevant features first, and watch the probability."""

from functools import partial
from typing import get_args

import torch
from torch import Tensor

from xaudit.bench.case import Case, Explanation
from xaudit.bench.maths import per_sample, top_count
from xaudit.bench.parameters import BLANK_FILL, START_FILL, Count, Fill, Share, Unit
from xaudit.bench.probes.curves import area, removal_curve
from xaudit.bench.probes.ordering import ordering
from xaudit.bench.probes.responses import intact_response, respond
from xaudit.bench.registry import metric

game = partial(metric, family="games", ignores=("scale", "offset"))
MOVES = {"fill": get_args(Fill), "unit": get_args(Unit)}
ERASER_SHARES = [0.01, 0.05, 0.1, 0.2, 0.5]
CURVES = MOVES | {"steps": (10, 50)}


@game(higher_is_better=True, bounds=(0, 1), summarise=area, alternatives=CURVES)
def insertion(
    case: Case,
    explanation: Explanation,
    *,
    steps: Count = 100,
    fill: Fill = START_FILL,
    unit: Unit = "feature",
) -> Tensor:
    """The area under the probability as features are put back (Petsiuk et al., 2018)."""
    return removal_curve(case, explanation, steps, fill, unit, inserting=True)


@game(higher_is_better=False, bounds=(0, 1), summarise=area, alternatives=CURVES)
def deletion(
    case: Case,
    explanation: Explanation,
    *,
    steps: Count = 100,
    fill: Fill = BLANK_FILL,
    unit: Unit = "feature",
) -> Tensor:
    """The area under the probability as features are removed (Petsiuk et al., 2018)."""
    return removal_curve(case, explanation, steps, fill, unit, inserting=False)


@game(higher_is_better=True, bounds=(-1, 1), alternatives=MOVES | {"top": (0.05, 0.2)})
def topk_drop(
    case: Case,
    explanation: Explanation,
    *,
    top: Share = 0.1,
    fill: Fill = BLANK_FILL,
    unit: Unit = "feature",
) -> Tensor:
    """The fall in probability when the `top` share of features is removed (Samek et al., 2017)."""
    return _mean_fall(case, explanation, [top], fill, unit, keeping_top=False)


@game(higher_is_better=True, bounds=(-1, 1), alternatives=MOVES)
def comprehensiveness(
    case: Case, explanation: Explanation, *, fill: Fill = BLANK_FILL, unit: Unit = "feature"
) -> Tensor:
    """The mean fall in probability without the top 1, 5, 10, 20 and 50% (DeYoung et al., 2020)."""
    return _mean_fall(case, explanation, ERASER_SHARES, fill, unit, keeping_top=False)


@game(higher_is_better=False, bounds=(-1, 1), alternatives=MOVES)
def sufficiency(
    case: Case, explanation: Explanation, *, fill: Fill = BLANK_FILL, unit: Unit = "feature"
) -> Tensor:
    """The mean fall in probability on only the top 1, 5, 10, 20 and 50% (DeYoung et al., 2020)."""
    return _mean_fall(case, explanation, ERASER_SHARES, fill, unit, keeping_top=True)


def _mean_fall(
    case: Case,
    explanation: Explanation,
    shares: list[float],
    fill: str,
    unit: Unit,
    keeping_top: bool,
) -> Tensor:
    places, units = ordering(case, explanation, unit)
    counts = torch.stack([top_count(share, units) for share in shares], 1)

    def presence(samples: Tensor, numbers: Tensor) -> Tensor:
        return (places[samples] < per_sample(counts[samples, numbers], places)) == keeping_top

    return intact_response(case, "probability") - respond(case, len(shares), presence, fill).mean(1)
