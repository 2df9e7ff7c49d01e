"""One dataset under one model: a first pass that checks and predicts, and then its cases."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import reduce
from math import prod

import numpy as np
import pandas as pd
import torch
from torch import Tensor

from xaudit.bench.case import Case
from xaudit.bench.classes import (
    UNKNOWN,
    class_names,
    class_numbers,
    numbers_of,
    outcomes,
    targets_for,
)
from xaudit.bench.environment import chunk_size, versions
from xaudit.bench.errors import InputError, blaming
from xaudit.bench.hashing import digest, digest_rows
from xaudit.bench.maths import all_finite, per_sample
from xaudit.bench.meter import Meter
from xaudit.bench.model import Model
from xaudit.bench.model.survey import stored_survey
from xaudit.bench.probes.responses import prediction
from xaudit.bench.randomness import Streams
from xaudit.bench.sources import Batch, Dataset, Given, ModelSource
from xaudit.bench.store import Store


@dataclass(frozen=True)
class Bench:
    """What all the pairings of a run share."""

    seed: int
    device: torch.device
    store: Store
    meter: Meter


class Pairing:
    """Reads every sample once on creation, so bad input shows before the long work."""

    def __init__(self, names: tuple[str, str], data: Dataset, source: ModelSource, bench: Bench):
        self.names, self.data, self.source, self._bench = names, data, source, bench
        self._blame = f"model '{names[1]}'"
        example = data.read([0], source.preprocess).inputs[0]
        self._input_shape = example.shape
        self._mask_sums: dict[str, tuple[Tensor, int]] = {}
        self.data_hash = ""
        with blaming(self._blame):
            self.model = self._wrap(example)
            self.classes = class_names(source.classes, data.labels, self.model.survey.head.classes)
            if source.threshold is not None and len(self.classes) != 2:
                raise InputError("threshold: it applies to a model with two classes")
        self.samples = self._first_pass()
        self.model.release()

    @property
    def accuracy(self) -> float | None:
        known = self._labels != UNKNOWN
        return float((self._labels == self._predictions)[known].mean()) if known.any() else None

    @property
    def regions(self) -> list[str]:
        return list(self._mask_sums)

    def questions(self, explain: Sequence[int | str] | np.ndarray) -> np.ndarray:
        """The (row, target) pairs for a config's `explain`, or for an array of targets."""
        if isinstance(explain, np.ndarray):
            with blaming("targets"):
                chosen = [numbers_of(explain, self.classes, len(self.samples))]
        else:
            with blaming("explain"):
                chosen = [
                    targets_for(c, self.classes, self._labels, self._predictions) for c in explain
                ]
        rows = np.arange(len(self.samples)).repeat(len(chosen))
        pairs = pd.DataFrame({"row": rows, "target": np.stack(chosen, axis=1).ravel()})
        return pairs.drop_duplicates().to_numpy()

    def case(self, questions: np.ndarray) -> Case:
        rows, targets = questions.T
        batch = self._read(rows.tolist())
        given = {kind: dict(named) for kind, named in batch.given.items()}
        if masks := given.get("masks"):
            given["other masks"] = {name: self._mean_of_others(name, masks[name]) for name in masks}
        # What truly marks a sample's own class says nothing of another.
        labels = self._labels[rows]
        another_class = torch.from_numpy((labels != UNKNOWN) & (labels != targets))
        for name, truth in given.get("truth", {}).items():
            given["truth"][name] = truth.masked_fill(per_sample(another_class, truth), torch.nan)
        return self._case(batch.inputs, targets, given)

    def _wrap(self, example: Tensor) -> Model:
        source, bench = self.source, self._bench
        store = bench.store if source.fingerprint else Store()
        key = digest(
            source.fingerprint, source.outputs, example.shape, bench.device.type, versions()
        )
        survey = stored_survey(source, example.to(bench.device), key, bench.meter, store)
        features = prod(self.data.modality.feature_shape(example[None]))
        chunk = chunk_size(bench.device, features)
        return Model(
            lambda: source.network,
            survey,
            key,
            source.threshold,
            bench.device,
            chunk,
            bench.meter,
            store,
        )

    def _first_pass(self) -> pd.DataFrame:
        samples = self.data.samples.copy()
        predictions, areas = [], []
        for start in range(0, len(samples), self.model.chunk):
            rows = range(start, min(start + self.model.chunk, len(samples)))
            batch = self._read(rows)
            case = self._case(batch.inputs, np.full(len(rows), UNKNOWN), {})
            with blaming(self._blame, Exception):
                predictions.append(prediction(case).cpu())
            if (broken := predictions[-1].isnan().any(1)).any():
                sample = samples["sample"].iloc[start + int(broken.int().argmax())]
                raise InputError(f"{self._blame}: it returned NaN or infinity on sample {sample}")
            self.model.store.commit()
            self.data_hash = _chain(self.data_hash, batch)
            areas.append(self._tally_masks(batch))
        numbers, probabilities = torch.cat(predictions).numpy().T
        self._predictions = numbers.astype(int)
        labels = samples.get("label", pd.Series([None] * len(samples)))
        self._labels = class_numbers(labels, self.classes)
        leading = {
            "dataset": self.names[0],
            "model": self.names[1],
            "sample": samples.pop("sample"),
            "label": labels.astype("string").mask(
                self._labels != UNKNOWN, np.array(self.classes)[self._labels]
            ),
            "prediction": np.array(self.classes)[self._predictions],
            "probability": probabilities,
            "outcome": outcomes(self._labels, self._predictions, len(self.classes)),
            "group": samples.get("group", pd.Series([None] * len(samples))).astype("string"),
        }
        rest = samples.drop(columns=["label", "group"], errors="ignore").astype("string")
        rest.columns = [f"manifest_{name}" if name in leading else name for name in rest]
        return pd.concat([pd.DataFrame(leading), pd.concat(areas, ignore_index=True), rest], axis=1)

    def _read(self, rows: Sequence[int]) -> Batch:
        batch = self.data.read(rows, self.source.preprocess)
        if batch.inputs.shape[1:] != self._input_shape:
            raise InputError(
                f"sample {self.data.samples['sample'].iloc[rows[0]]} has another size than the "
                f"first: give {self._blame} a `size`"
            )
        return batch

    def _case(self, inputs: Tensor, targets: np.ndarray, given: Given) -> Case:
        device = self._bench.device
        keys = digest_rows([self._bench.seed] * len(inputs), inputs)
        given = {
            kind: {name: values.to(device) for name, values in named.items()}
            for kind, named in given.items()
        }
        inputs, classes = inputs.to(device), torch.tensor(targets, device=device)
        return Case(
            self.model, self.data.modality, inputs, classes, given, Streams(keys, device), keys
        )

    def _tally_masks(self, batch: Batch) -> pd.DataFrame:
        """Add the batch's masks to their running sums, and give the share that each covers."""
        areas = {}
        for name, masks in batch.given.get("masks", {}).items():
            area = masks.flatten(1).sum(1).double() / masks[0].numel()
            total, count = self._mask_sums.get(name, (0, 0))
            self._mask_sums[name] = total + masks.nansum(0), count + int(area.isfinite().sum())
            areas[f"area of {name}"] = area.numpy()
        return pd.DataFrame(areas, index=range(len(batch.inputs)))

    def _mean_of_others(self, name: str, masks: Tensor) -> Tensor:
        total, count = self._mask_sums[name]
        return (total - masks.nan_to_num()) / (count - per_sample(all_finite(masks).int(), masks))


def _chain(previous: str, batch: Batch) -> str:
    given = [values for named in batch.given.values() for values in named.values()]
    return reduce(digest, digest_rows(batch.inputs, *given), previous)
