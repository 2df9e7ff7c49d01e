"""A hash of all that decides a module's outputs."""

from collections.abc import Collection
from itertools import chain
from pathlib import Path

from torch import Tensor, nn

from xaudit.bench.hashing import digest
from xaudit.bench.user_code import source_file

_BOOKKEEPING = {*vars(nn.Module()), "pretrained_cfg", "default_cfg"}


def fingerprint(network: nn.Module, code: Collection[Path] = ()) -> str:
    """Covers weights, structure, each submodule's plain attributes, and the code behind them."""
    modules = list(network.modules())
    files = {*code, *filter(None, (source_file(type(module).__module__) for module in modules))}
    attributes = [
        part
        for module in modules
        for name, value in vars(module).items()
        if name not in _BOOKKEEPING
        for part in (name, *_contents(value))
    ]
    return digest(
        network,
        *chain.from_iterable(network.named_parameters()),
        *chain.from_iterable(network.named_buffers()),
        *attributes,
        *sorted(digest(file.read_bytes()) for file in files),
    )


def _contents(value: object) -> list[object]:
    """Anything whose repr is the same from one process to the next."""
    if isinstance(value, dict):
        return _contents(list(value.items()))
    if isinstance(value, list | tuple):
        return [part for item in value for part in _contents(item)]
    if isinstance(value, Tensor | str | int | float | None):
        return [value]
    if hasattr(value, "tolist"):
        return [value.tolist()]
    return [getattr(value, "__qualname__", type(value).__qualname__)]
