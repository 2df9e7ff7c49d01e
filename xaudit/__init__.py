"""xaudit scores explanations, and then scores the scores."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from xaudit.api import evaluate, run, train
    from xaudit.bench.errors import InputError
    from xaudit.reports.result import Result, load
    from xaudit.studies import preset

__version__ = "0.1.0"
__all__ = ["InputError", "Result", "evaluate", "load", "preset", "run", "train"]

_HOMES = {
    "InputError": "bench.errors",
    "Result": "reports.result",
    "evaluate": "api",
    "load": "reports.result",
    "preset": "studies",
    "run": "api",
    "train": "api",
}


def __getattr__(name: str) -> Any:
    # Torch takes seconds to import, and `xaudit report` and `xaudit check` never need it.
    if name not in _HOMES:
        raise AttributeError(f"module 'xaudit' has no attribute {name!r}")
    return getattr(import_module(f"xaudit.{_HOMES[name]}"), name)
