"""What a few trial calls tell about a network. It is settled once and stored."""

from collections import Counter
from collections.abc import Callable, Sequence
from contextlib import suppress
from typing import Any

import numpy as np
import torch
from pydantic import BaseModel
from torch import Tensor

from xaudit.bench.errors import InputError, blaming
from xaudit.bench.meter import Meter
from xaudit.bench.model.copies import can_fold, folded, private_copy
from xaudit.bench.model.head import Head, as_matrix, settle_head, watch
from xaudit.bench.model.layers import Call, Layer, last_block, spatial_layers, traced
from xaudit.bench.sources import ModelSource
from xaudit.bench.store import Store

Folds = list[tuple[str, str]]


class Survey(BaseModel):
    head: Head
    differentiable: bool
    has_weights: bool
    layers: dict[str, Layer]
    last_block: Layer | None
    folds: Folds  # each convolution, and the batch norm that folds into it
    channels_last: bool


def stored_survey(
    source: ModelSource, example: Tensor, key: str, meter: Meter, store: Store
) -> Survey:
    (entry,) = store.get(key, ["survey"])
    if entry:
        return Survey.model_validate_json(entry.value.tobytes())
    survey = _survey(source, example, meter)
    encoded = np.frombuffer(survey.model_dump_json().encode(), np.uint8)
    store.put(key, ["survey"], encoded[None], np.zeros(2))
    return survey


def _survey(source: ModelSource, example: Tensor, meter: Meter) -> Survey:
    # Two rows, since some layouts and reshapes only go wrong in a batch.
    inputs = torch.stack([example, example.flip(-1)])
    with blaming("it cannot be copied", Exception):
        network = private_copy(source.network, inputs.device)
    meter.rows += len(inputs)
    with (
        blaming(f"calling it on {tuple(inputs.shape)} inputs", Exception),
        traced(network) as calls,
    ):
        output, squashes, differentiable = _first_call(network, inputs)
    if not output[0].isfinite().all():
        raise InputError("it returned NaN or infinity on the first sample, unchanged")
    opaque = not differentiable or isinstance(network, torch.jit.ScriptModule)
    is_image = inputs.ndim == 4
    layers = spatial_layers(calls, inputs) if is_image else {}

    def agrees(folds: Folds, channels_last: bool) -> bool:
        meter.rows += len(inputs)
        layout = torch.channels_last if channels_last else torch.contiguous_format
        with suppress(Exception):  # such as `view` on a channels-last tensor
            faster = folded(private_copy(source.network, inputs.device), folds, channels_last)
            difference = as_matrix(faster(inputs.clone(memory_format=layout)), inputs) - output
            return bool(difference.abs().max() <= 1e-5 + 1e-4 * output.abs().max())
        return False

    pairs = _foldable(calls)
    speedups = [(pairs, True), (pairs, False), ([], True)] if layers else []
    folds, channels_last = next((each for each in speedups if agrees(*each)), ([], False))
    return Survey(
        head=settle_head(output, squashes, opaque, source.outputs),
        differentiable=differentiable,
        has_weights=isinstance(network, torch.nn.Module) and bool(list(network.parameters())),
        layers=layers,
        last_block=last_block(layers, calls),
        folds=folds,
        channels_last=channels_last,
    )


def _first_call(network: Callable[[Tensor], Any], inputs: Tensor) -> tuple[Tensor, list[Any], bool]:
    """Call with gradients, or without them if the network cannot take that."""
    with suppress(RuntimeError):  # such as a function that calls `.numpy()`
        output, squashes = watch(network, inputs.clone().requires_grad_().clone())
        return output.detach(), squashes, output.requires_grad
    with torch.no_grad():
        return *watch(network, inputs.clone()), False


def _foldable(calls: Sequence[Call]) -> Folds:
    """Batch norms that are fed straight by a convolution, where each runs once."""
    runs = Counter(call.name for call in calls)
    makers = {id(call.output): call for call in reversed(calls)}
    return [
        (maker.name, call.name)
        for call in calls
        if (maker := makers.get(id(call.input)))
        and can_fold(maker.module, call.module)
        and runs[maker.name] == runs[call.name] == 1
    ]
