"""Random subsets of features and the effect of removing them, shared by all explainers."""

from math import prod

import torch
from torch import Tensor

from xaudit.bench.case import Case, probe, stored_probe
from xaudit.bench.probes.responses import intact_response, respond


@probe
def random_subsets(case: Case, count: int, share: float) -> Tensor:
    """B×count×size: the features in each subset."""
    features = prod(case.shape)
    size = max(1, round(share * features))
    draws = (case.random.permutation(f"subset {number}", features) for number in range(count))
    return torch.stack([shuffle[:, :size].int() for shuffle in draws], dim=1)


@stored_probe
def subset_drops(case: Case, count: int, share: float, fill: str) -> Tensor:
    """B×count: the fall in the target's logit without each subset."""
    subsets = random_subsets(case, count, share)

    def presence(samples: Tensor, numbers: Tensor) -> Tensor:
        whole = case.inputs.new_ones(len(samples), prod(case.shape), dtype=torch.bool)
        return whole.scatter_(1, subsets[samples, numbers].long(), 0).view(-1, *case.shape)

    without = respond(case, count, presence, fill, "logit", any_target=True)
    return intact_response(case, "logit")[:, None] - without
