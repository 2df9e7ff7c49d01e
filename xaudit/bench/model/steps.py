"""Stepping in on the torch functions that a network calls.

Module hooks miss functional calls, and trip over modules that are reused or work in place.
"""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from typing import Any

import torch
from torch import Tensor
from torch.overrides import TorchFunctionMode

# From the gradient at a step's result to those at its inputs.
Pull = Callable[[Tensor], Sequence[Tensor]]
REROUTED = "_Rerouted"  # what such a step is called in the autograd graph


@dataclass(frozen=True)
class Step:
    function: Callable[..., Any]
    args: tuple[Any, ...]
    kwargs: dict[str, Any]

    @property
    def name(self) -> str:
        """The same for a function, a method and their in-place forms."""
        return getattr(self.function, "__name__", "").strip("_")

    def argument(self, place: int, name: str, default: Any = None) -> Any:
        return self.args[place] if place < len(self.args) else self.kwargs.get(name, default)

    def __call__(self, *first: Any) -> Any:
        """Take the step, with these in place of its first arguments."""
        return self.function(*first, *self.args[len(first) :], **self.kwargs)


Handlers = Mapping[str, Callable[[Step], Any]]


class Intercepting(TorchFunctionMode):
    """While it is entered, a step with one of these names is left to its handler."""

    def __init__(self, handlers: Handlers) -> None:
        super().__init__()
        self.handlers = handlers

    def __torch_function__(
        self, function: Any, types: Any, args: Any = (), kwargs: Any = None
    ) -> Any:
        step = Step(function, args, kwargs or {})
        return self.handlers[step.name](step) if args and step.name in self.handlers else step()


def rerouted(rule: Callable[..., tuple[Tensor, Pull]], *inputs: Tensor) -> Tensor:
    """The result of `rule(*inputs)`, through which gradients flow back as the rule says.

    The rule may work in place on the first input.
    """
    return _Rerouted.apply(rule, *inputs)


class _Rerouted(torch.autograd.Function):
    @staticmethod
    def forward(ctx: Any, rule: Callable[..., tuple[Tensor, Pull]], *inputs: Tensor) -> Tensor:
        # A pull that held the graph's own tensors would keep the graph alive for ever.
        plain = [each.detach() for each in inputs]
        result, ctx.pull = rule(*plain)
        if result is plain[0]:
            ctx.mark_dirty(inputs[0])
            return inputs[0]
        return result.detach()

    @staticmethod
    def backward(ctx: Any, *gradients: Tensor) -> tuple[Tensor | None, ...]:
        return None, *vars(ctx).pop("pull")(*gradients)
