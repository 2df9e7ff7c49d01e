"""The games: move the most relevant features first, and watch the probability."""

from functools import partial
from typing import get_args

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
    places, units = ordering(case, explanation, unit)
    stays = places >= per_sample(top_count(top, units), places)
    without_top = respond(case, 1, lambda samples, _: stays[samples], fill)[:, 0]
    return intact_response(case, "probability") - without_top
