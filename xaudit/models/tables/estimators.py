"""What scikit-learn's and XGBoost's fitted objects put out, and what they know of their columns."""

import json
from collections.abc import Callable, Hashable
from contextlib import suppress
from typing import Any

import numpy as np
import pandas as pd
import torch
from torch import Tensor

from xaudit.bench.errors import InputError
from xaudit.bench.sources import Outputs
from xaudit.models.tables.trees import scikit_tree_shap

Predict = Callable[[Any], np.ndarray]
_LOGIT_OBJECTIVES = ("binary:logistic", "binary:logitraw", "multi:softprob", "multi:softmax")


def is_estimator(model: object) -> bool:
    return is_xgboost(model) or hasattr(model, "get_params")


def scorer(model: Any, margins: bool = False) -> tuple[Predict, Outputs]:
    """Probabilities, or logits where there are none. `margins` prefers a decision function."""
    if is_xgboost(model):
        booster, rounds = _booster(model)
        is_logit = _objective(booster) in _LOGIT_OBJECTIVES
        options = {"iteration_range": rounds, "missing": getattr(model, "missing", np.nan)}
        options["predict_type"] = "margin" if is_logit else "value"
        return lambda rows: booster.inplace_predict(
            _for_booster(booster, rows), **options
        ), "logits" if is_logit else "value"
    if not hasattr(model, "classes_"):
        return model.predict, "value"
    if isinstance(model.classes_, list):
        raise InputError("it predicts several targets: pass a function, with outputs 'multilabel'")
    if hasattr(model, "predict_proba") and not (margins and hasattr(model, "decision_function")):
        # One column of two, whose logit is then the log-odds.
        first = int(len(model.classes_) == 2)
        return lambda rows: model.predict_proba(rows)[:, first:], "probabilities"
    if not hasattr(model, "decision_function"):
        raise InputError("it has neither predict_proba nor decision_function")
    return model.decision_function, "logits"


def tree_shap(model: Any) -> Callable[[Any], Tensor] | None:
    """A function from the model's own inputs to B×outputs×columns, if it is made of trees."""
    if not is_xgboost(model):
        return scikit_tree_shap(model)
    from xgboost import DMatrix

    booster, rounds = _booster(model)
    missing = getattr(model, "missing", np.nan)

    def contributions(rows: Any) -> Tensor:
        matrix = DMatrix(_for_booster(booster, rows), missing=missing, enable_categorical=True)
        options = {"iteration_range": rounds, "strict_shape": True, "validate_features": False}
        return torch.from_numpy(booster.predict(matrix, pred_contribs=True, **options)[..., :-1])

    adds_up = _objective(booster) in _LOGIT_OBJECTIVES or _objective(booster).endswith("error")
    return contributions if adds_up else None


def stages(model: Any) -> tuple[Callable[[Any], Any], Any]:
    """A pipeline's preprocessing, and its last step."""
    model = getattr(model, "best_estimator_", model)
    steps = getattr(model, "steps", [("only", model)])
    return model[:-1].transform if len(steps) > 1 else lambda rows: rows, steps[-1][1]


def class_list(model: Any) -> list[str] | None:
    """None for classes 0, 1 and so on, such as XGBoost's, which leave the naming to the labels."""
    names = [str(each).removesuffix(".0") for each in getattr(model, "classes_", ())]
    return names if names != list(map(str, range(len(names)))) else None


def column_names(model: Any) -> list[Hashable] | None:
    names = getattr(
        model, "feature_names" if type(model).__name__ == "Booster" else "feature_names_in_", None
    )
    return None if names is None else np.asarray(names).tolist()


def encoded_columns(model: Any) -> list[Hashable]:
    """The columns that a pipeline's first step takes for categories, though they may be numbers."""
    model = getattr(model, "best_estimator_", model)
    first = getattr(model, "steps", [("only", model)])[0][1]
    names = column_names(model) or list(range(getattr(model, "n_features_in_", 0)))
    if is_xgboost(first):
        return _booster_categories(_booster(first)[0])
    if hasattr(first, "categories_"):
        return names
    found: list[Hashable] = []
    for _, part, chosen in getattr(first, "transformers_", ()):
        if any(hasattr(step, "categories_") for _, step in getattr(part, "steps", [("", part)])):
            with suppress(IndexError):  # they are chosen by position, or else by name
                chosen = np.array(names, object)[chosen]
            found += np.atleast_1d(chosen).tolist()
    return found


def is_xgboost(model: object) -> bool:
    return any(kind.__module__.startswith("xgboost.") for kind in type(model).__mro__)


def _booster(model: Any) -> tuple[Any, tuple[int, int]]:
    """With the rounds that its own `predict` uses, which a wrapper ends at the best."""
    if not hasattr(model, "get_booster"):
        return model, (0, 0)
    return model.get_booster(), (0, getattr(model, "best_iteration", -1) + 1)


def _booster_categories(booster: Any) -> list[Hashable]:
    kinds = zip(booster.feature_names or (), booster.feature_types or (), strict=False)
    return [name for name, kind in kinds if kind == "c"]


def _for_booster(booster: Any, rows: Any) -> Any:
    """A booster matches categories to its own by their names, once they are typed as such."""
    if isinstance(rows, pd.DataFrame) and (names := _booster_categories(booster)):
        return rows.astype(dict.fromkeys(names, "category"))
    return rows


def _objective(booster: Any) -> str:
    return json.loads(booster.save_config())["learner"]["objective"]["name"]
