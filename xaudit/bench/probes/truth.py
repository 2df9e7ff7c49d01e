"""The true attribution: the dataset's, or else the terms of a linear model."""

import torch
from torch import Tensor

from xaudit.bench.case import Case, probe, stored_probe
from xaudit.bench.errors import Undefined
from xaudit.bench.probes.gradients import embedded, input_gradient, per_feature
from xaudit.bench.probes.responses import fills


@probe
def truth(case: Case) -> Tensor:
    """B×F."""
    return (case.read("truth") if "truth" in case.given else _linear_terms(case)).flatten(1)


def _linear_terms(case: Case) -> Tensor:
    """What each feature adds to the target's logit, beyond its baseline's."""
    if not _is_linear(case).all():
        raise Undefined("the model is not linear")
    own, starts = embedded(case), fills(case, case.modality.background_fill)
    count = starts.shape[1]
    starts = starts.expand(len(case), *starts.shape[1:])
    centre = sum(case.model.stand_in(own, start) for start in starts.unbind(1)) / count
    return per_feature(case, (own.points - centre) * input_gradient(case))


@stored_probe
def _is_linear(case: Case) -> Tensor:
    """Whether the gradient is the same at the input and at a far random point."""
    points, _, extras = embedded(case)
    noise = case.random.uniform("far point", *points.shape[1:]) - 0.5
    far = (4 * noise - points).requires_grad_()
    logits = case.model.logits_at(far, *extras).gather(1, case.targets[:, None])
    (there,) = torch.autograd.grad(logits.sum(), far)
    return torch.isclose(input_gradient(case), there, rtol=1e-4, atol=1e-9).flatten(1).all(1)
