"""Gradients of the target's logit."""

import torch
from torch import Tensor

from xaudit.bench.case import Case, probe


@probe
def input_gradient(case: Case) -> Tensor:
    """Shaped like the inputs."""
    from captum.attr import Saliency

    inputs = case.inputs.clone().requires_grad_()
    return Saliency(case.model.logits).attribute(inputs, case.targets, abs=False)


@probe
def activations_and_gradient(case: Case, layer: str | None) -> tuple[Tensor, Tensor]:
    """Both B×C×h×w in float64, at the named layer or else the last spatial block."""
    activations, gradient = case.model.activations_and_gradient(case.inputs, case.targets, layer)
    return activations.to(torch.float64), gradient.to(torch.float64)
