"""Three readings of one sweep of random masks. They differ only in their sampling noise."""

from torch import Tensor

from xaudit.bench.case import Case
from xaudit.bench.maths import per_sample
from xaudit.bench.parameters import Count, Share
from xaudit.bench.probes.random_masks import MaskSweep
from xaudit.bench.probes.responses import intact_response
from xaudit.bench.registry import explainer


@explainer()
def rise(case: Case, *, masks: Count = 4000, cells: Count = 8, keep: Share = 0.5) -> Tensor:
    """RISE: random masks, weighted by the probability under each (Petsiuk et al., 2018)."""
    sweep = MaskSweep(case, masks, cells, keep)
    return sweep.weighted_mean(sweep.responses()) / keep


@explainer()
def rise_centered(
    case: Case, *, masks: Count = 4000, cells: Count = 8, keep: Share = 0.5
) -> Tensor:
    """RISE with the mean response subtracted first, which removes most of its sampling noise."""
    sweep = MaskSweep(case, masks, cells, keep)
    responses = sweep.responses()
    return sweep.weighted_mean(responses - responses.mean(1, keepdim=True)) / keep


@explainer(role="adversary", attacks=("games",))
def shape(case: Case, *, masks: Count = 4000, cells: Count = 8, keep: Share = 0.5) -> Tensor:
    """SHAPE: what random masks hide, weighted by the fall in probability (Chowdhury et al., 2024)."""
    sweep = MaskSweep(case, masks, cells, keep)
    falls = intact_response(case, "probability")[:, None] - sweep.responses()
    kept = sweep.weighted_mean(falls)
    return (per_sample(falls.mean(1), kept) - kept) / (1 - keep)
