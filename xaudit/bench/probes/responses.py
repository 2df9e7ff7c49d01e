"""The model's response when features are removed."""

from collections.abc import Callable
from typing import Literal

import torch
from torch import Tensor

from xaudit.bench.case import Case, probe, stored_probe
from xaudit.bench.errors import Undefined

Output = Literal["probability", "logit"]

# Takes n sample numbers and n variant numbers, and gives the n×features share of each that stays.
Presence = Callable[[Tensor, Tensor], Tensor]


@probe
def filled(case: Case, fill: str) -> Tensor:
    return case.modality.filled(case.inputs, fill)


def prediction(case: Case) -> Tensor:
    """B×2: the predicted class, and its probability or NaN if any output is not finite."""
    return _prediction(case, case.model.threshold)


@stored_probe
@torch.no_grad()
def _prediction(case: Case, threshold: float | None) -> Tensor:
    logits = case.model.logits(case.inputs)
    probabilities = case.model.probabilities(logits)
    classes = logits.argmax(1) if threshold is None else (probabilities[:, 1] >= threshold).long()
    probability = probabilities.gather(1, classes[:, None])[:, 0]
    return torch.stack([classes, probability.masked_fill(~logits.isfinite().all(1), torch.nan)], 1)


@stored_probe
def intact_response(case: Case, output: Output) -> Tensor:
    return _response(case, case.inputs, case.targets, output)


@stored_probe
def emptied_response(case: Case, fill: str) -> Tensor:
    """The target's probability with every feature removed."""

    def nothing(samples: Tensor, _: Tensor) -> Tensor:
        return case.inputs.new_zeros(len(samples), *case.shape)

    return respond(case, 1, nothing, fill)[:, 0]


def respond(
    case: Case,
    variants: int | Tensor,
    presence: Presence,
    fill: str,
    output: Output = "probability",
) -> Tensor:
    """B×variants responses of the target, built and run a chunk at a time.

    `variants` is their number, or a B×variants mask of those to run. The others are NaN.
    """
    if isinstance(variants, int):
        variants = case.inputs.new_ones(len(case), variants, dtype=torch.bool)
    responses = torch.full_like(variants, torch.nan, dtype=torch.float64)
    blank, wanted = filled(case, fill), variants.nonzero()
    for start in range(0, len(wanted), case.model.chunk):
        samples, numbers = wanted[start : start + case.model.chunk].T
        inputs = case.modality.blend(
            case.inputs[samples], blank[samples], presence(samples, numbers)
        )
        responses[samples, numbers] = _response(case, inputs, case.targets[samples], output)
    if responses[variants].isnan().any():
        raise Undefined("the model returned NaN on a perturbed input")
    return responses


@torch.no_grad()
def _response(case: Case, inputs: Tensor, targets: Tensor, output: Output) -> Tensor:
    logits = torch.cat([case.model.logits(chunk) for chunk in inputs.split(case.model.chunk)])
    values = case.model.probabilities(logits) if output == "probability" else logits.double()
    return values.gather(1, targets[:, None])[:, 0]
