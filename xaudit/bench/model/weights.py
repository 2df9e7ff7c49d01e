"""The modules that own weights, from the input's end to the output's."""

from collections.abc import Sequence

from torch import Tensor, nn

from xaudit.bench.model.layers import Call


def weighted_modules(network: object, calls: Sequence[Call]) -> list[str]:
    """In the order of their first calls. One that is never called follows its nearest parent that
    is, as an attention's `out_proj` does. The root, named "", comes first.
    """
    starts = {"": -1} | {call.name: call.start for call in reversed(calls)}

    def start(name: str) -> int:
        return starts[name] if name in starts else start(name.rpartition(".")[0])

    modules = network.named_modules() if isinstance(network, nn.Module) else ()
    return sorted((name for name, each in modules if list(each.parameters(False))), key=start)


def last_reader(weighted: Sequence[str], calls: Sequence[Call]) -> str | None:
    """The last of them whose input can be read."""
    fed = {c.name for c in calls if isinstance(c.input, Tensor) and c.input.is_floating_point()}
    return next((name for name in reversed(weighted) if name in fed), None)
