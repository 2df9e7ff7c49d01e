"""Tensors and arrays that were passed to `evaluate`."""

from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np
import pandas as pd
import torch
from torch import Tensor

from xaudit.bench.errors import InputError, blaming
from xaudit.bench.maths import all_finite
from xaudit.bench.modalities.image import Images
from xaudit.bench.sources import Batch, Dataset, Preprocess, each_given
from xaudit.datasets.masks import inside, lung_first


def in_memory(
    inputs: Any, masks: Any, maps: Mapping[str, Any], columns: Mapping[str, Any]
) -> Dataset:
    """`maps` holds the ready-made attributions and the truth, each by its kind in `case.given`."""
    with blaming("inputs"):
        images = _tensor(inputs)
        if images.ndim != 4 or not images.numel():
            raise InputError(f"images must be N×C×H×W, but the shape is {tuple(images.shape)}")
        if (broken := ~all_finite(images)).any():
            raise InputError(f"sample {int(broken.int().argmax())} holds NaN or infinity")
    regions = masks if isinstance(masks, Mapping) else {} if masks is None else {"mask": masks}
    given: dict[str, dict[str, Tensor]] = {"masks": {}}
    for name in lung_first(regions):
        with blaming("masks"):
            given["masks"][name] = _per_pixel(_binary(_tensor(regions[name])), images)
    for kind, values in maps.items():
        with blaming(kind):
            given[kind] = {kind: _per_pixel(values, images)}

    samples = pd.DataFrame({"sample": range(len(images))})
    for name, values in columns.items():
        if values is not None:
            samples[name] = _column(name, values, len(images))

    def read(rows: Sequence[int], preprocess: Preprocess) -> Batch:
        chosen = list(rows)
        return Batch(images[chosen], each_given(given, lambda values: values[chosen]))

    labels = sorted(samples["label"].dropna().unique()) if "label" in samples else []
    return Dataset(Images(), samples, read, labels)


def _tensor(values: Any) -> Tensor:
    with blaming(
        "they must be a tensor or an array of numbers", TypeError, ValueError, RuntimeError
    ):
        if isinstance(values, list | tuple):
            return torch.stack([_tensor(each) for each in values])
        if not isinstance(values, Tensor):
            values = torch.from_numpy(np.require(values, np.float32, ["C", "W"]))
        return values.detach().to("cpu", torch.float32)


def _per_pixel(values: Any, images: Tensor) -> Tensor:
    maps = _tensor(values)
    summed = Images().per_feature(maps) if maps.ndim == 4 else maps
    if summed.shape != (wanted := (len(images), *images.shape[2:])):
        raise InputError(f"the shape is {tuple(maps.shape)}, but the inputs need {wanted}")
    return summed


def _binary(masks: Tensor) -> Tensor:
    masks = masks.amax(1) if masks.ndim == 4 else masks
    cut = np.array([inside(mask) for mask in masks.nan_to_num().numpy()], np.float32)
    return torch.from_numpy(cut).masked_fill(masks.isnan(), torch.nan)


def _column(name: str, values: Any, count: int) -> pd.Series:
    listed = values.tolist() if hasattr(values, "tolist") else list(values)
    if np.shape(listed) not in ((count,), (count, 1)):
        raise InputError(f"{name}s: give one for each of the {count} inputs")
    column = pd.Series(np.array(listed, dtype=object).ravel())
    whole = column.map(lambda v: int(v) if isinstance(v, float | bool) and v % 1 == 0 else v)
    return whole.convert_dtypes().astype("string")
