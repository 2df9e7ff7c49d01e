"""The model's response when features are removed."""

from collections.abc import Callable
from typing import Literal

import numpy as np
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
    return _response(case, case.inputs, case.targets[:, None], output)[:, 0]


@stored_probe
def emptied_response(case: Case, fill: str) -> Tensor:
    """The target's probability with every feature removed."""

    def nothing(samples: Tensor, _: Tensor) -> Tensor:
        return case.inputs.new_zeros(len(samples), *case.shape)

    return respond(case, 1, nothing, fill, any_target=True)[:, 0]


def respond(
    case: Case,
    variants: int | Tensor,
    presence: Presence,
    fill: str,
    output: Output = "probability",
    any_target: bool = False,
) -> Tensor:
    """B×variants responses of the target, built and run a chunk at a time.

    `variants` is their number, or a B×variants mask of those to run. The others are NaN.
    With `any_target`, they do not depend on the target, so all targets of a sample share one call.
    """
    if isinstance(variants, int):
        variants = case.inputs.new_ones(len(case), variants, dtype=torch.bool)
    responses = torch.full_like(variants, torch.nan, dtype=torch.float64)
    twins = _twins(case) if any_target else torch.arange(len(case), device=variants.device)[:, None]
    is_first = twins[:, 0] == torch.arange(len(case), device=twins.device)
    blank, wanted = filled(case, fill), (variants & is_first[:, None]).nonzero()
    for start in range(0, len(wanted), case.model.chunk):
        samples, numbers = wanted[start : start + case.model.chunk].T
        inputs = case.modality.blend(
            case.inputs[samples], blank[samples], presence(samples, numbers)
        )
        rows = twins[samples]
        responses[rows, numbers[:, None]] = _response(case, inputs, case.targets[rows], output)
    if responses[variants].isnan().any():
        raise Undefined("the model returned NaN on a perturbed input")
    return responses


@probe
def _twins(case: Case) -> Tensor:
    """B×T: the run of rows that have each row's sample, with its last one repeated to fill T."""
    keys = np.asarray(case.keys)
    starts = np.flatnonzero(np.r_[True, keys[1:] != keys[:-1]])
    lengths = np.diff(starts, append=len(keys))
    runs = starts[:, None] + np.minimum(np.arange(lengths.max()), lengths[:, None] - 1)
    return torch.from_numpy(runs.repeat(lengths, axis=0)).to(case.inputs.device)


@torch.no_grad()
def _response(case: Case, inputs: Tensor, targets: Tensor, output: Output) -> Tensor:
    """n×T, for T targets of each input."""
    logits = torch.cat([case.model.logits(chunk) for chunk in inputs.split(case.model.chunk)])
    values = case.model.probabilities(logits) if output == "probability" else logits.double()
    return values.gather(1, targets)
