"""A config as a command receives it, and loading the datasets and models that it names."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from os import PathLike
from pathlib import Path
from typing import Any

import torch

from xaudit.bench.config import overridden, read_config
from xaudit.bench.environment import choose_device, isolated
from xaudit.bench.errors import blaming
from xaudit.bench.plugins import Plugin
from xaudit.bench.sources import ModelSource, Workspace

PathName = str | PathLike[str]
ConfigSource = PathName | Mapping[str, Any]


@dataclass(frozen=True)
class Request:
    name: str  # what a message blames
    base: Path  # the folder that paths start from
    fields: dict[str, Any]


def requested(config: ConfigSource, data: PathName | None, overrides: Iterable[str]) -> Request:
    if isinstance(config, Mapping):
        name, base, fields = "config", Path(), config
    else:
        name, base, fields = str(config), Path(config).parent, read_config(Path(config))
    return Request(name, base if data is None else Path(data), overridden(fields, overrides))


def load(kind: str, plugin: Plugin, workspace: Workspace, device: torch.device) -> Any:
    with blaming(f"{kind} '{plugin.label}'"), isolated(workspace.seed, device):
        return plugin(workspace)


def place(device: str | None, sources: Iterable[ModelSource]) -> torch.device:
    """The named device, or a GPU unless a model is a function, whose weights cannot be moved."""
    movable = all(isinstance(source.network, torch.nn.Module) for source in sources)
    return choose_device(device or (None if movable else "cpu"))


def listed(value: Any) -> list[Any]:
    return [value] if isinstance(value, str | int | PathLike | Mapping) else list(value)
