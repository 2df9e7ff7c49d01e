"""What can be named in a config."""

from typing import Any

from xaudit.bench.plugins import Explainer, Metric, Plugin
from xaudit.bench.registry import DATASETS, EXPLAINERS, METRICS, MODELS, Registry

_REGISTRIES: dict[str, Registry[Any]] = {
    "explainers": EXPLAINERS,
    "metrics": METRICS,
    "datasets": DATASETS,
    "models": MODELS,
}


def catalogue(kind: str) -> list[dict[str, Any]]:
    return [_described(plugin) for plugin in _REGISTRIES[kind]]


def _described(plugin: Plugin) -> dict[str, Any]:
    described: dict[str, Any] = {"name": plugin.name}
    if isinstance(plugin, Explainer):
        described |= {"role": plugin.role}
    if isinstance(plugin, Metric):
        described |= {"family": plugin.family, "higher_is_better": plugin.higher_is_better}
    return described | {"summary": plugin.summary, "parameters": plugin.defaults}
