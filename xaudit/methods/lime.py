"""LIME."""

import torch
from torch import Tensor

from xaudit.bench.case import Case
from xaudit.bench.parameters import BLANK_FILL, Fill, Positive, Several
from xaudit.bench.probes import ordering
from xaudit.bench.probes.responses import respond
from xaudit.bench.registry import explainer


@explainer()
def lime(
    case: Case,
    *,
    samples: Several = 2000,
    segments: Several = ordering.SUPERPIXELS,
    kernel_width: Positive = 0.25,
    ridge: Positive = 1.0,
    fill: Fill = BLANK_FILL,
) -> Tensor:
    """LIME: a weighted ridge fit of the probability on superpixels (Ribeiro et al., 2016)."""
    groups = ordering.segments(case, segments)
    counts = groups.amax(1, keepdim=True) + 1
    most = int(counts.max())
    # Segments come first in the draws, so a batch-mate with more of them changes nothing.
    present = case.random.uniform("lime", most, samples).mT < 0.5
    present[:, 0] = True
    present &= (torch.arange(most, device=groups.device) < counts)[:, None]

    def presence(rows: Tensor, numbers: Tensor) -> Tensor:
        return present[rows, numbers].gather(1, groups[rows]).view(-1, *case.shape)

    responses = respond(case, samples, presence, fill, any_target=True)
    cosine_distance = 1 - (present.sum(2).double() / counts).sqrt()
    weights = (-0.5 * (cosine_distance / kernel_width) ** 2).exp()
    return weighted_ridge(present.double(), responses, weights, ridge).gather(1, groups)


def weighted_ridge(design: Tensor, responses: Tensor, weights: Tensor, penalty: float) -> Tensor:
    """B×K coefficients for B×N×K designs, each with an intercept that is not penalised."""
    weights = weights[..., None]
    centred = design - (weights * design).sum(1, keepdim=True) / weights.sum(1, keepdim=True)
    weighted = (weights * centred).mT
    identity = torch.eye(design.shape[2], device=design.device)
    gram = weighted @ centred + penalty * identity
    return torch.linalg.solve(gram, weighted @ (responses - responses[:, :1])[..., None])[..., 0]
