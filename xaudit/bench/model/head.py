"""What a network's outputs mean, so that nothing is squashed twice or not at all."""

from collections.abc import Callable, Mapping
from contextlib import suppress
from typing import Any

import numpy as np
import torch
from pydantic import BaseModel
from torch import Tensor
from torch.overrides import TorchFunctionMode

from xaudit.bench.errors import InputError
from xaudit.bench.sources import Outputs

_SQUASHES = {"softmax", "log_softmax", "sigmoid"}
_WEIGHTED_STEPS = {"linear", "conv1d", "conv2d", "matmul", "addmm", "einsum"}

Squash = tuple[str, Tensor, Tensor]  # its name, input and result


class Head(BaseModel):
    outputs: Outputs
    width: int
    squash: str | None = None  # the network's last step, whose input is the true logits
    squashed: bool = False  # it returns probabilities whose logits are out of sight

    @property
    def binary(self) -> bool:
        return self.width == 1 and self.outputs != "value"

    @property
    def classes(self) -> int:
        return 2 if self.binary else self.width

    def raw(self, network: Callable[[Tensor], Any], inputs: Tensor) -> Tensor:
        """B×width: the network's output, from before its last squash if it has one."""
        if not self.squash:
            return as_matrix(network(inputs), inputs)
        _, [(_, before, _)] = watch(network, inputs)
        return before.reshape(len(inputs), -1).to(inputs.device)

    def logits(self, network: Callable[[Tensor], Any], inputs: Tensor) -> Tensor:
        logits = self.raw(network, inputs)
        if self.squashed:
            logits = logits.double()
            tiny = torch.finfo(logits.dtype)
            logits = logits.logit(tiny.eps) if self._independent else logits.clamp(tiny.tiny).log()
        return torch.cat([-logits, logits], dim=1) if self.binary else logits

    def probabilities(self, logits: Tensor) -> Tensor:
        """In float64: a float32 sigmoid is exactly 1 from a logit of 17."""
        if self.outputs == "value":
            return logits.double()
        return logits.double().sigmoid() if self._independent else logits.double().softmax(1)

    def probabilities_of(self, logits: Tensor, classes: Tensor) -> Tensor:
        if self._independent:
            return self.probabilities(logits.gather(1, classes))
        return self.probabilities(logits).gather(1, classes)

    @property
    def _independent(self) -> bool:
        return self.binary or self.outputs == "multilabel"


def as_matrix(output: Any, inputs: Tensor) -> Tensor:
    """B×outputs, from whatever a network returned."""
    if isinstance(output, Mapping) and "logits" in output:
        output = output["logits"]
    if isinstance(output, tuple):
        output = output[0]
    if isinstance(output, np.ndarray | list) or hasattr(output, "to_numpy"):
        with suppress(TypeError, ValueError, RuntimeError):
            output = torch.tensor(np.ascontiguousarray(output))
    if not isinstance(output, Tensor) or not output.is_floating_point():
        found = getattr(output, "dtype", type(output).__name__)
        raise InputError(f"it must return a score for each class as floats, but returned {found}")
    if len(inputs) > 1 and (
        len(output.squeeze().shape) > 2 or output.shape[:1] != inputs.shape[:1]
    ):
        raise InputError(f"it returned the shape {tuple(output.shape)} for {len(inputs)} inputs")
    return output.reshape(len(inputs), -1).to(inputs.device)


def watch(network: Callable[[Tensor], Any], inputs: Tensor) -> tuple[Tensor, list[Squash]]:
    """The network's output, and the last squash if no layer with weights came after it."""
    last: list[Squash] = []

    class Watcher(TorchFunctionMode):
        def __torch_function__(
            self, function: Any, types: Any, args: Any = (), kwargs: Any = None
        ) -> Any:
            result = function(*args, **(kwargs or {}))
            name = getattr(function, "__name__", "")
            if args and name in _SQUASHES:
                last[:] = [(name, args[0], result)]
            elif name in _WEIGHTED_STEPS:
                last.clear()
            return result

    with Watcher():
        output = network(inputs)
    return as_matrix(output, inputs), last


def settle_head(
    output: Tensor, squashes: list[Squash], opaque: bool, stated: Outputs | None
) -> Head:
    """Decide what `output` is. An opaque network is one whose steps could not be watched."""
    width = output.shape[1]
    if stated in ("logits", "value"):
        return Head(outputs=stated, width=width)
    for name, _, result in squashes:
        if torch.equal(result.flatten().to(output), output.flatten()):
            several_sigmoids = name == "sigmoid" and width > 1
            outputs: Outputs = "multilabel" if several_sigmoids else "probabilities"
            return Head(outputs=outputs, width=width, squash=name)

    bounded = bool(((output >= 0) & (output <= 1)).all())
    sums_to_one = width > 1 and bounded and bool((output.sum(1) - 1).abs().max() < 1e-4)
    # Such as one column of a softmax, or the mean of several sigmoids.
    may_be_squashed = bounded and (opaque or bool(squashes))
    if stated == "multilabel":
        return Head(outputs=stated, width=width, squashed=may_be_squashed)
    if stated == "probabilities" and not (bounded if width == 1 else sums_to_one):
        raise InputError("outputs: its outputs are not probabilities of exclusive classes")
    if stated == "probabilities" or sums_to_one:
        return Head(outputs="probabilities", width=width, squashed=True)
    if may_be_squashed:
        raise InputError(
            "its outputs lie in [0, 1] and could be logits or probabilities: set `outputs` to "
            "logits, probabilities, multilabel or value"
        )
    return Head(outputs="logits", width=width)
