"""Whether attributions predict what removing features does."""

from typing import get_args

import torch
from torch import Tensor

from xaudit.bench import needs
from xaudit.bench.case import Case, Explanation
from xaudit.bench.maths import pearson, standardised
from xaudit.bench.parameters import BLANK_FILL, Fill, Several, Share
from xaudit.bench.probes.responses import emptied_response, intact_response
from xaudit.bench.probes.subsets import random_subsets, subset_drops
from xaudit.bench.registry import metric


@metric(
    family="faithfulness",
    higher_is_better=True,
    bounds=(-1, 1),
    ignores=("scale", "offset"),
    undefined="the map or the model's response is flat",
    alternatives={"fill": get_args(Fill), "share": (0.05, 0.2)},
)
def faithfulness_correlation(
    case: Case,
    explanation: Explanation,
    *,
    subsets: Several = 100,
    share: Share = 0.1,
    fill: Fill = BLANK_FILL,
) -> Tensor:
    """How well a random subset's summed attribution predicts the logit's fall without it
    (Bhatt et al., 2020)."""
    values = standardised(explanation.values.flatten(1))
    members = random_subsets(case, subsets, share).unbind(1)
    sums = torch.stack([values.gather(1, subset.long()).sum(1) for subset in members], dim=1)
    return pearson(sums, subset_drops(case, subsets, share, fill))


@metric(
    family="faithfulness",
    higher_is_better=False,
    bounds=(0, None),
    undefined="the output is the same at the baseline",
)
def completeness_gap(case: Case, explanation: Explanation) -> Tensor:
    """How far the attributions' sum is from the output's change, as a share of that change
    (Sundararajan et al., 2017).

    The baseline and the output are the explainer's own, or else the usual fill and the logit.
    """
    own = explanation.explainer.parameters
    start = (
        needs.start_of(own) if "baseline" in own else own.get("fill") or case.modality.blank_fill
    )
    output = own.get("output", "logit")
    change = intact_response(case, output) - emptied_response(case, start, output)
    return (explanation.values.flatten(1).double().sum(1) / change - 1).abs()
