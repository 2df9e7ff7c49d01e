"""One dataset under one model: a first pass that checks and predicts, and then its cases."""

from collections.abc import Collection, Iterator, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property, reduce

import numpy as np
import pandas as pd
import torch
from torch import Tensor

from xaudit.bench.case import Case, sample_keys
from xaudit.bench.classes import UNKNOWN, Classes, class_names, class_numbers
from xaudit.bench.errors import InputError, blaming
from xaudit.bench.hashing import digest, digest_rows
from xaudit.bench.mask_tally import MaskTally
from xaudit.bench.maths import per_sample
from xaudit.bench.meter import Meter
from xaudit.bench.model import wrap
from xaudit.bench.patients import patients_of
from xaudit.bench.probes.responses import prediction
from xaudit.bench.randomness import Streams
from xaudit.bench.similar import NOBODY, nearest_strangers
from xaudit.bench.sources import Batch, Dataset, Given, ModelSource, each_given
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
        self.names, self.data, self.source, self._seed = names, data, source, bench.seed
        self.masks, self.data_hash, self._culprit = MaskTally(), "", f"model '{names[1]}'"
        self._example = data.read([0], source.preprocess).inputs.to(bench.device)
        with blaming(self._culprit):
            self.model = wrap(source, self._example, data.modality, bench.meter, bench.store)
            class_list = class_names(source.classes, data.labels, self.model.survey.head.classes)
        predictions, probabilities = self._first_pass().numpy().T
        self.model.release()
        known = data.samples.reindex(columns=["label", "group"]).astype("string")
        labels = class_numbers(known["label"], class_list)
        self.classes = Classes(class_list, labels, predictions.astype(int), source.synonyms)
        self.samples = self._table(known, probabilities)

    def case(self, questions: np.ndarray, reads: Collection[str] = ()) -> Case:
        """The case for some (row, target) pairs. What is costly to give is given only if read."""
        rows, targets = questions.T
        inputs, given = self._with_given(rows, targets)
        if "similar" in reads:
            others = self._similar[rows]
            theirs, their_given = self._with_given(
                np.where(others == NOBODY, rows, others), targets
            )
            alone = per_sample(torch.from_numpy(others == NOBODY), theirs)
            given["similar"] = {"inputs": theirs.masked_fill(alone, torch.nan)} | {
                f"{kind}\0{name}": values
                for kind, named in their_given.items()
                for name, values in named.items()
            }
        return self._case(inputs, targets, given)

    def _with_given(
        self, rows: np.ndarray, targets: np.ndarray
    ) -> tuple[Tensor, dict[str, Mapping[str, Tensor]]]:
        batch = self._read(rows.tolist())
        given = dict(batch.given)
        if masks := given.get("masks"):
            given["other masks"] = self.masks.means_without(masks)
        if truths := given.get("truth"):
            # What truly marks a sample's own class says nothing of another.
            labels = self.classes.labels[rows]
            another_class = torch.from_numpy((labels != UNKNOWN) & (labels != targets))
            given["truth"] = {
                name: truth.masked_fill(per_sample(another_class, truth), torch.nan)
                for name, truth in truths.items()
            }
        return batch.inputs, given

    @cached_property
    def _similar(self) -> np.ndarray:
        sketches = [self.data.modality.sketch(batch.inputs) for _, batch in self._chunks()]
        patients = patients_of(self.samples)
        return nearest_strangers(torch.cat(sketches), self.classes.predictions, patients)

    def _chunks(self) -> Iterator[tuple[int, Batch]]:
        count = len(self.data.samples)
        for start in range(0, count, self.model.chunk):
            yield start, self._read(range(start, min(start + self.model.chunk, count)))

    def _first_pass(self) -> Tensor:
        """N×2: each sample's predicted class and its probability."""
        predictions = []
        for start, batch in self._chunks():
            case = self._case(batch.inputs, np.full(len(batch.inputs), UNKNOWN), {})
            with blaming(self._culprit, Exception):
                predictions.append(prediction(case).cpu())
                if (broken := predictions[-1].isnan().any(1)).any():
                    sample = self.data.samples["sample"][start + int(broken.int().argmax())]
                    raise InputError(f"it returned NaN or infinity on sample {sample}")
            self.model.store.commit()
            self.masks.add(batch.given.get("masks", {}))
            given = [values for named in batch.given.values() for values in named.values()]
            self.data_hash = reduce(digest, digest_rows(batch.inputs, *given), self.data_hash)
        return torch.cat(predictions)

    def _table(self, known: pd.DataFrame, probabilities: np.ndarray) -> pd.DataFrame:
        classes, names = self.classes, np.array(self.classes.names)
        own = {
            "dataset": self.names[0],
            "model": self.names[1],
            "sample": self.data.samples["sample"],
            "label": known["label"].mask(classes.labels != UNKNOWN, names[classes.labels]),
            "prediction": names[classes.predictions],
            "probability": probabilities,
            "outcome": classes.outcomes(),
            "group": known["group"],
            **{f"area of {region}": areas for region, areas in self.masks.areas().items()},
        }
        subgroups = {
            f"manifest_{name}" if name in [*own, "target"] else name: values.astype("string")
            for name, values in self.data.samples.items()
            if name not in ("sample", "label", "group")
        }
        return pd.DataFrame(own | subgroups)

    def _read(self, rows: Sequence[int]) -> Batch:
        batch = self.data.read(rows, self.source.preprocess)
        if batch.inputs.shape[1:] != self._example.shape[1:]:
            raise InputError(
                f"sample {self.data.samples['sample'][rows[0]]} has another size than the "
                f"first: give {self._culprit} a `size`"
            )
        return batch

    def _case(self, inputs: Tensor, targets: np.ndarray, given: Given) -> Case:
        device, keys = self.model.device, sample_keys(self._seed, inputs)
        return Case(
            model=self.model,
            modality=self.data.modality,
            inputs=inputs.to(device),
            targets=torch.tensor(targets, device=device),
            given=each_given(given, lambda values: values.to(device)),
            random=Streams(keys, device),
            keys=keys,
            seed=self._seed,
            gaps=self.data.gaps,
        )
