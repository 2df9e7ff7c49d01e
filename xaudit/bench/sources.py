"""What dataset and model plugins receive, and what they hand to the runner."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, Literal

import pandas as pd
from torch import Tensor

from xaudit.bench.modalities import Modality

Outputs = Literal["logits", "probabilities", "multilabel", "value"]
Preprocess = Callable[[Any], Tensor]

# What a dataset knows beside its inputs, by kind and name, as given["masks"]["lung"].
# Each tensor is B×features, and NaN for a sample that lacks it.
Given = Mapping[str, Mapping[str, Tensor]]


def each_given(given: Given, change: Callable[[Tensor], Tensor]) -> Given:
    return {kind: {k: change(v) for k, v in named.items()} for kind, named in given.items()}


@dataclass(frozen=True)
class Workspace:
    seed: int
    cache: Path | None
    base: Path  # the folder that the config's paths start from


@dataclass(frozen=True)
class Batch:
    inputs: Tensor
    given: Given = field(default_factory=dict)


@dataclass(frozen=True)
class Dataset:
    modality: Modality
    samples: pd.DataFrame  # `sample`, and where known `label`, `group` and subgroups
    read: Callable[[Sequence[int], Preprocess], Batch]
    labels: Sequence[str] = ()  # all that occur, even those that `limit` left out
    gaps: Mapping[str, str] = field(default_factory=dict)  # why a sample may lack a region


@dataclass(frozen=True)
class ModelSource:
    network: Callable[[Tensor], Any]
    fingerprint: str | None = None  # covers weights and code; without it nothing is cached
    preprocess: Preprocess = lambda raw: raw
    outputs: Outputs | None = None
    classes: Sequence[str] | None = None
    threshold: float | None = None
    synonyms: Sequence[Sequence[str]] = ()  # what people call each class, most usual first
