"""The user's own model of a table: an estimator, a torch module, a Keras model or a function."""

from collections.abc import Callable
from contextlib import suppress
from typing import Any, Literal

import numpy as np
import pandas as pd
import torch
from torch import Tensor, nn

from xaudit.bench.errors import InputError, some
from xaudit.bench.modalities.table import Tables
from xaudit.bench.model.staged import Embedded, Staged
from xaudit.bench.sources import Dataset, ModelSource, Use
from xaudit.models.tables import estimators

Form = Literal["frame", "array", "tensor"]
_ROWS_TO_TRACE = 50


def bound_to_table(
    model: Any, data: Dataset, takes: Form | None, dtype: torch.dtype
) -> tuple[Dataset, ModelSource]:
    """`takes` is what a function is to be handed. The other kinds of model say so themselves."""
    assert data.for_use is not None
    if estimators.is_estimator(model):
        return _estimator(model, data)
    data = data.for_use(Use())
    assert isinstance(data.modality, Tables)
    table = data.modality
    if is_keras(model):
        keras, dtype = model, torch.float32
        if not isinstance(keras, nn.Module):
            return data, ModelSource(_handing(keras.predict_on_batch, table, "array"))
        # Behind a function it is never copied, which for Keras would mean saving and loading it.
        model, takes = lambda points: keras(points, training=False), "tensor"
    if isinstance(model, nn.Module):
        return data, ModelSource(_OnNumbers(model, table, torch.float32))
    if takes == "tensor":
        return data, ModelSource(_OnNumbers(lambda points: model(points), table, dtype))
    return data, ModelSource(_handing(model, table, takes or "frame"))


def is_keras(model: object) -> bool:
    return any(
        kind.__module__.partition(".")[0] in ("keras", "tf_keras") for kind in type(model).__mro__
    )


def _estimator(model: Any, data: Dataset) -> tuple[Dataset, ModelSource]:
    assert data.for_use is not None
    names, (prepare, last) = estimators.column_names(model), estimators.stages(model)
    data = data.for_use(Use(columns=names, categorical=estimators.encoded_columns(model)))
    assert isinstance(data.modality, Tables)
    table = data.modality
    form: Form = "frame" if names else "array"
    predict, outputs = estimators.scorer(last if estimators.is_xgboost(last) else model)
    call = (lambda rows: predict(prepare(rows))) if estimators.is_xgboost(last) else predict
    trees, handed = estimators.tree_shap(last), _handing(prepare, table, form)
    owners = _traced_owners(handed, table) if trees else None

    def shapley(inputs: Tensor) -> Tensor:
        assert trees is not None and owners is not None  # noqa: PT018
        values = trees(handed(inputs))
        sums = values.new_zeros(*values.shape[:2], inputs.shape[1] + 1)
        return sums.index_add_(2, owners + 1, values)[..., 1:]

    return data, ModelSource(
        _handing(call, table, form),
        outputs=outputs,
        classes=estimators.class_list(model),
        tree_shap=None if owners is None else shapley,
    )


def _handing(function: Callable[[Any], Any], table: Tables, form: Form) -> Callable[[Tensor], Any]:
    def call(inputs: Tensor) -> Any:
        rows = inputs.detach().cpu().numpy()
        if form == "array" and table.columns.plain:
            return function(rows)
        frame = table.columns.decode(rows)
        if form == "frame":
            return function(frame)
        with suppress(ValueError, TypeError):
            frame = frame.astype(float)
        return function(frame.to_numpy())

    return call


def _traced_owners(prepare: Callable[[Tensor], Any], table: Tables) -> Tensor | None:
    """The feature behind each prepared column, or −1. None if one mixes several, as in a PCA."""

    def prepared(rows: Tensor) -> np.ndarray:
        result = prepare(rows)
        result = result.toarray() if hasattr(result, "toarray") else result
        return (
            pd.DataFrame(result).astype(object).where(lambda table: table.notna(), None).to_numpy()
        )

    known, moves = torch.cat([table.population, table.rows]), []
    for at, column in enumerate(known.T):
        # Every category, or a spread of numbers, against the same few rows.
        values = torch.from_numpy(np.unique(column.numpy()))
        values = (
            values
            if table.categorical[at]
            else values[torch.linspace(0, len(values) - 1, _ROWS_TO_TRACE).long()]
        )
        rows = known[torch.arange(max(len(values), _ROWS_TO_TRACE)) % len(known)]
        changed = rows.clone()
        changed[:, at] = values[torch.arange(len(rows)) % len(values)]
        shifted = rows.clone()
        shifted[:, at] = changed[:, at].roll(1)
        moves.append((prepared(changed) != prepared(shifted)).any(0))
    reads = np.array(moves)
    if (reads.sum(0) > 1).any():
        return None
    return torch.from_numpy(np.where(reads.any(0), reads.argmax(0), -1))


class _OnNumbers(Staged):
    """A network on the frame's own columns, so that one-hot ones each get a gradient."""

    def __init__(self, network: Callable[[Tensor], Any], table: Tables, dtype: torch.dtype) -> None:
        super().__init__()
        self.network, self.columns, self.dtype = network, table.columns, dtype
        wordy = [
            each.name
            for each in table.columns.features
            if len(each.sources) == 1
            and any(isinstance(value, str) for value in each.categories or ())
        ]
        if wordy:
            raise InputError(f"a network takes numbers, but there is text in {some(wordy)}")

    def embed(self, inputs: Tensor) -> Embedded:
        points = inputs
        if not self.columns.plain:
            points = torch.tensor(self.columns.decode(inputs.cpu().numpy()).to_numpy(float))
        owners = torch.tensor(self.columns.owners, device=inputs.device).expand(len(inputs), -1)
        return Embedded(points.to(inputs.device, self.dtype), owners)

    def finish(self, points: Tensor, *extras: Tensor) -> Any:
        return self.network(points)
