"""Class activation maps."""

import torch.nn.functional as F
from torch import Tensor

from xaudit.bench import needs
from xaudit.bench.case import Case
from xaudit.bench.probes.gradients import activations_and_gradient
from xaudit.bench.registry import explainer

NEEDS = (needs.images, needs.gradients, needs.spatial_layer)


@explainer(needs=NEEDS)
def gradcam(case: Case, *, layer: str | None = None) -> Tensor:
    """Grad-CAM: a layer's channels, weighted by their mean gradient (Selvaraju et al., 2017)."""
    activations, gradient = activations_and_gradient(case, layer)
    return _combine(case, activations, gradient.mean((2, 3), keepdim=True))


@explainer(needs=NEEDS)
def gradcam_pp(case: Case, *, layer: str | None = None) -> Tensor:
    """Grad-CAM++: channels weighted by their positive gradients (Chattopadhay et al., 2018)."""
    activations, gradient = activations_and_gradient(case, layer)
    # The paper's g² / (2g² + g³ΣA) with g² cancelled, so that no epsilon swamps small gradients.
    alpha = 1 / (2 + gradient * activations.sum((2, 3), keepdim=True))
    weights = (alpha * gradient.relu()).nan_to_num(0, 0, 0).sum((2, 3), keepdim=True)
    return _combine(case, activations, weights)


def _combine(case: Case, activations: Tensor, weights: Tensor) -> Tensor:
    coarse = (weights * activations).sum(1, keepdim=True).relu()
    return F.interpolate(coarse, case.shape, mode="bilinear")[:, 0]
