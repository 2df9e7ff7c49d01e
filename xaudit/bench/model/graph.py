"""How data flowed through one call of a network, read from its autograd graph."""

import re
from collections import Counter, defaultdict
from typing import Any

from torch import Tensor

_BILINEAR = {"Mul", "Mm", "Bmm", "Addmm", "Mv", "Dot", "Convolution"}
# The kinds of step that are affine in what the input gives them.
AFFINE = _BILINEAR | {
    *["Add", "Sub", "Rsub", "Neg", "Div", "Mean", "Sum"],
    *["NativeBatchNorm", "CudnnBatchNorm", "MiopenBatchNorm"],
    *["AvgPool2D", "AvgPool3D", "AdaptiveAvgPool2D", "UpsampleNearest2D", "UpsampleBilinear2D"],
    *["View", "UnsafeView", "ReshapeAlias", "AsStrided", "Alias", "Clone", "ToCopy"],
    *["Permute", "Transpose", "T", "Squeeze", "Unsqueeze", "Expand", "Repeat", "Roll", "Flip"],
    *["Cat", "Stack", "Split", "SplitWithSizes", "Unbind", "Slice", "Select", "Unfold", "Im2Col"],
    *["Index", "IndexSelect", "MaskedFill", "PixelShuffle", "PixelUnshuffle"],
    *["ConstantPadNd", "ReflectionPad2D", "ReplicationPad2D"],
}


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


def kinds_of_step(leaf: Tensor, output: Tensor) -> set[str]:
    """What happens on the way from `leaf` to `output`, in autograd's names, such as "Relu"."""
    readers: dict[Any, list[tuple[Any, int]]] = defaultdict(list)
    waiting: list[Any] = [output.grad_fn] if output.grad_fn else []
    while waiting:
        node = waiting.pop()
        for place, (earlier, _) in enumerate(node.next_functions):
            if earlier is not None:
                waiting += [] if earlier in readers else [earlier]
                readers[earlier].append((node, place))
    # Only some arguments of a step come from the leaf. Others may be weights.
    varying: dict[Any, set[int]] = defaultdict(set)
    waiting = [node for node in readers if getattr(node, "variable", None) is leaf]
    while waiting:
        for node, place in readers[waiting.pop()]:
            waiting += [] if node in varying else [node]
            varying[node].add(place)
    return {_kind(node, places) for node, places in varying.items()}


def _kind(node: Any, varying: set[int]) -> str:
    kind = re.sub(r".*::|Backward\d*$", "", node.name())
    if kind in _BILINEAR and len(varying) > 1:
        return "ProductOfActivations"
    if kind == "Div" and 1 in varying:
        return "DivisionByActivations"
    return "InstanceNorm" if kind.endswith("BatchNorm") and node._saved_training else kind
