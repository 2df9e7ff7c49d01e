"""A module or function that was passed to `evaluate`."""

from collections.abc import Callable, Sequence
from typing import Any

import numpy as np
import torch
from torch import Tensor, nn

from xaudit.bench.errors import InputError
from xaudit.bench.hashing import digest
from xaudit.bench.parameters import validate
from xaudit.bench.sources import ModelSource, Outputs
from xaudit.models.fingerprints import fingerprint
from xaudit.models.options import ImageModel


def live_model(
    model: Callable[[Any], Any],
    inputs: Any,
    model_id: str | None,
    outputs: Outputs | None,
    classes: Sequence[str] | None,
    threshold: float | None,
) -> ModelSource:
    if not callable(model):
        raise InputError(f"model: pass a module or a function, not {type(model).__name__}")
    stated = validate(ImageModel, {"outputs": outputs, "classes": classes, "threshold": threshold})
    is_module = isinstance(model, nn.Module)
    # What can be hashed is hashed as well, so that further training under one id is never stale.
    weights = fingerprint(model) if model_id and isinstance(model, nn.Module) else None
    return ModelSource(
        model if is_module else _taking_tensors(model, inputs),
        digest(model_id, weights) if model_id else None,
        outputs=stated.outputs,
        classes=stated.classes,
        threshold=stated.threshold,
    )


def device_of(model: object, inputs: object) -> torch.device:
    tensors = [*model.parameters(), inputs] if isinstance(model, nn.Module) else [inputs]
    return next((each.device for each in tensors if isinstance(each, Tensor)), torch.device("cpu"))


def _taking_tensors(function: Callable[[Any], Any], like: Any) -> Callable[[Tensor], Any]:
    """Hand the function the kind of batch that its owner has."""
    if isinstance(like, np.ndarray):
        dtype = like.dtype if like.dtype.kind == "f" else np.float32
        return lambda batch: function(batch.detach().cpu().numpy().astype(dtype, copy=False))
    if isinstance(like, Tensor) and like.is_floating_point():
        return lambda batch: function(batch.to(like.dtype))
    return function
