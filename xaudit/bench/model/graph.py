"""How data flowed through one call of a network, read from its autograd graph."""

from collections import Counter
from typing import Any

from torch import Tensor


class Flow:
    def __init__(self, inputs: Tensor, output: Tensor) -> None:
        self._start, self._end = inputs.grad_fn, output.grad_fn
        self._uses = self._walk(avoiding=None)

    def uses(self, tensor: Any) -> int:
        """How many steps on the way to the output read this tensor."""
        return self._uses[tensor.grad_fn] if isinstance(tensor, Tensor) else 0

    def all_passes_through(self, tensor: Tensor) -> bool:
        return self._start not in self._walk(avoiding=tensor.grad_fn)

    def _walk(self, avoiding: object) -> Counter[object]:
        uses: Counter[object] = Counter()
        waiting = [self._end] if self._end else []
        while waiting:
            for earlier, _ in waiting.pop().next_functions:
                if earlier is not None and earlier is not avoiding:
                    if earlier not in uses:
                        waiting.append(earlier)
                    uses[earlier] += 1
        return uses
