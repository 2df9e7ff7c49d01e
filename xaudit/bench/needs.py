"""What a plugin may need. Each gives the reason to skip it, or None.

They run before the long work, so a misspelt layer or region stops a run at once.
"""

from collections.abc import Mapping
from typing import Any

from xaudit.bench.case import Case
from xaudit.bench.errors import InputError, unknown


def images(case: Case, parameters: Mapping[str, Any]) -> str | None:
    return None if case.modality.name == "image" else "it needs images"


def gradients(case: Case, parameters: Mapping[str, Any]) -> str | None:
    return None if case.model.survey.differentiable else "the model gives no gradients"


def spatial_layer(case: Case, parameters: Mapping[str, Any]) -> str | None:
    survey, layer = case.model.survey, parameters["layer"]
    if layer is None:
        return None if survey.last_block else "the model has no spatial layer"
    if survey.layers and layer not in survey.layers:
        raise InputError(unknown("spatial layer", layer, survey.layers))
    return None if survey.layers else "the model has no spatial layer"


def masks(case: Case, parameters: Mapping[str, Any]) -> str | None:
    regions, region = case.given.get("masks"), parameters["region"]
    if not regions:
        return "it needs masks, and the dataset has none"
    if region is not None and region not in regions:
        raise InputError(unknown("region", region, regions))
    return None
