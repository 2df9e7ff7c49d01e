"""One pass back under changed rules, refused if the network takes a step that has no rule."""

import re
from collections.abc import Callable, Collection

import torch
from torch import Tensor

from xaudit.bench.errors import Undefined, some
from xaudit.bench.model import Model
from xaudit.bench.model.graph import kinds_of_step
from xaudit.bench.model.staged import Embedded
from xaudit.bench.model.steps import Handlers, Intercepting

# Activations that act on each value alone, and leave zero where it is.
THROUGH_ZERO = [
    *["relu6", "hardtanh", "tanh", "softsign", "elu", "selu", "celu"],
    *["gelu", "silu", "mish", "hardswish"],
]
_PLAIN_NAMES = {
    "Attention": "attention",
    "Rnn": "recurrent layer",
    "CopySlices": "in-place change of a view",
    "DifferentiableGraph": "TorchScript",
    "CompiledFunction": "compiled code",
}


def propagated(
    model: Model, at: Embedded, targets: Tensor, rules: Handlers, check: Callable[[set[str]], None]
) -> tuple[Tensor, Tensor]:
    """What reaches the points from each target's logit, and those logits.

    `check` is shown the kinds of step that lie between them.
    """
    leaf = at.points.detach().requires_grad_()
    with Intercepting(rules):
        logits = model.logits_at(leaf, *at.extras)
    check(kinds_of_step(leaf, logits))
    chosen = logits.gather(1, targets[:, None])[:, 0]
    return torch.autograd.grad(chosen.sum(), leaf)[0], chosen.detach()


def refuse(kinds: Collection[str]) -> None:
    if kinds:
        raise Undefined(f"it has no rule for the model's {some(sorted(set(map(_plain, kinds))))}")


def _plain(kind: str) -> str:
    spaced = re.sub(r"(?<=[a-z])(?=[A-Z])", " ", kind.removeprefix("Native")).lower()
    return next((name for part, name in _PLAIN_NAMES.items() if part in kind), spaced)
