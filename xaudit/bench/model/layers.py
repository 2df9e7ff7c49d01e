"""Finding the layers whose activations lie on a grid over the image, and reading them."""

from collections.abc import Iterator, Sequence
from contextlib import ExitStack, contextmanager
from itertools import count
from math import ceil, log, prod
from typing import Any, Literal, NamedTuple

from pydantic import BaseModel
from torch import Tensor, nn

from xaudit.bench.model.graph import Flow

_MOST_EXTRA_TOKENS = 8  # class, distillation and register tokens
_RESAMPLERS = (nn.AdaptiveAvgPool2d, nn.AdaptiveMaxPool2d)

Grid = tuple[int, int]


class Call(NamedTuple):
    name: str
    module: nn.Module
    input: Any
    output: Any
    start: int  # how many calls began before it


class Layer(BaseModel):
    name: str
    layout: Literal["channels_first", "channels_last", "tokens"]
    grid: Grid
    at_input: bool = False

    def fits(self, tokens: int) -> bool:
        """Whether so many tokens can be one for each cell of the grid, and a few before them."""
        return 0 <= tokens - self.grid[0] * self.grid[1] <= _MOST_EXTRA_TOKENS

    def as_grid(self, values: Tensor) -> Tensor:
        """B×C×h×w."""
        if self.layout == "tokens":
            values = values[:, -self.grid[0] * self.grid[1] :].unflatten(1, self.grid)
        return values if self.layout == "channels_first" else values.permute(0, 3, 1, 2)


@contextmanager
def traced(network: object) -> Iterator[list[Call]]:
    """Record every submodule's call, in the order that they finish."""
    calls: list[Call] = []
    names: dict[nn.Module, str] = {}
    starts, clock = dict[nn.Module, int](), count()

    def begin(module: nn.Module, _: Any) -> None:
        starts[module] = next(clock)

    def record(module: nn.Module, inputs: Any, output: Any) -> None:
        calls.append(Call(names[module], module, _first(inputs), _first(output), starts[module]))

    with ExitStack() as hooks:
        for name, module in network.named_modules() if isinstance(network, nn.Module) else ():
            if name and not hasattr(module, "original_name"):  # TorchScript takes no hooks
                names[module] = name
                hooks.enter_context(module.register_forward_pre_hook(begin))
                hooks.enter_context(module.register_forward_hook(record))
        yield calls


def spatial_layers(calls: Sequence[Call], inputs: Tensor) -> dict[str, Layer]:
    """The layers that put out a grid or a token for each patch, in the order that they finish."""
    layers: dict[str, Layer] = {}
    merged: list[Grid] = []
    for name, module, _, output, _ in calls:
        if not isinstance(output, Tensor) or output.shape[:1] != inputs.shape[:1]:
            continue
        layer = None
        if output.ndim == 4:
            layer = _grid_layer(
                name, output, [] if isinstance(module, nn.Conv2d) else merged, inputs
            )
        elif output.ndim == 3:
            layer = _token_layer(name, output.shape[1], merged, inputs)
        layers.pop(name, None)  # a module that runs twice is read at its last call
        if layer:
            layers[name] = layer
            merged = _halvings(layer.grid) if isinstance(module, nn.Conv2d) else merged
    return layers


def last_block(layers: dict[str, Layer], calls: Sequence[Call], flow: Flow) -> Layer | None:
    """Where a CAM reads by default: the last grid that the whole image must pass through.

    That leaves out attention gates and side heads. Parallel branches may have no such grid, and
    then the last that reaches the output stands in.
    """
    candidates = [each for each in _blocks(layers, calls) if flow.uses(each[1])]
    whole = (layer for layer, tensor in candidates if flow.all_passes_through(tensor))
    return next(whole, candidates[0][0] if candidates else None)


def _blocks(layers: dict[str, Layer], calls: Sequence[Call]) -> Iterator[tuple[Layer, Any]]:
    """The places that a CAM could read, last first, each with the tensor that passed there."""
    last_calls = {call.name: call for call in calls}
    for layer in reversed(layers.values()):
        call = last_calls[layer.name]
        # In timm's VGG, `pre_logits` is the classifier, written as unpadded convolutions.
        if isinstance(call.module, _RESAMPLERS) or "pre_logits" in layer.name:
            continue
        if layer.layout != "tokens":
            yield layer, call.output
        elif _is_repeated_block(call):
            # After the last block only the class token matters, so patches get no gradient there.
            if call.output.shape[1] > layer.grid[0] * layer.grid[1]:
                yield layer.model_copy(update={"at_input": True}), call.input
            else:
                yield layer, call.output


@contextmanager
def tapped(network: nn.Module, layer: Layer) -> Iterator[list[Tensor]]:
    """Collect the layer's activations as leaves, so that no graph is built before them."""
    seen: list[Tensor] = []

    def tap(module: nn.Module, *inputs_and_output: Any) -> Any:
        passing = inputs_and_output[-1]
        seen.append(_first(passing).detach().requires_grad_())
        onward = seen[-1].clone()  # an in-place ReLU may follow
        return (onward, *passing[1:]) if isinstance(passing, tuple) else onward

    module = network.get_submodule(layer.name)
    hook = module.register_forward_pre_hook if layer.at_input else module.register_forward_hook
    with hook(tap):
        yield seen


def _first(value: Any) -> Any:
    return value[0] if isinstance(value, tuple) and value else value


def _is_repeated_block(call: Call) -> bool:
    keeps_shape = getattr(call.input, "shape", None) == call.output.shape
    return keeps_shape and call.name[-1].isdigit() and any(call.module.children())


def _halvings(grid: Grid) -> list[Grid]:
    """A convolution's grid, and those that merging its cells two by two would leave."""
    height, width = grid
    return [grid, *(_halvings((ceil(height / 2), ceil(width / 2))) if height * width > 4 else ())]


def _token_layer(name: str, tokens: int, merged: list[Grid], inputs: Tensor) -> Layer | None:
    """On the last convolution's grid, or else the finest that merging or square patches give."""
    height, width = inputs.shape[2:]
    sides = [side for side in range(1, min(height, width)) if height % side == width % side == 0]
    others = [*merged, *((height // side, width // side) for side in sides)]
    grids = [*merged[:1], *sorted(others, key=prod, reverse=True)]
    layers = (Layer(name=name, layout="tokens", grid=grid) for grid in grids)
    return next((layer for layer in layers if layer.fits(tokens)), None)


def _grid_layer(name: str, output: Tensor, merged: list[Grid], inputs: Tensor) -> Layer | None:
    def has_the_images_shape(height: int, width: int) -> bool:
        return abs(log(height / width * inputs.shape[3] / inputs.shape[2])) < log(2.01)

    _, first, second, third = output.shape
    if second * third == 1:
        return None
    is_permuted = (first, second) in merged and (second, third) not in merged
    if has_the_images_shape(second, third) and not is_permuted:
        return Layer(name=name, layout="channels_first", grid=(second, third))
    if first * second > 1 and (is_permuted or has_the_images_shape(first, second)):
        return Layer(name=name, layout="channels_last", grid=(first, second))
    return None
