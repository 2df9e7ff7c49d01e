"""Between a data frame and the B×F numbers that the harness works on, one for each feature."""

from collections import defaultdict
from collections.abc import Collection, Hashable, Mapping, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd
from pandas.api import types

from xaudit.bench.errors import InputError, some, unknown

# Names of columns, or for each feature that is spread over one-hot columns, those columns.
Categorical = Sequence[Hashable] | Mapping[str, Sequence[Hashable]]
_ROWS_TO_TRUST_EXCLUSION = 50


@dataclass(frozen=True)
class Feature:
    """A number, or a category's code. NaN is a missing value, or no one-hot column set."""

    name: str
    sources: tuple[Hashable, ...]  # the frame's columns; several if they are one-hot
    categories: tuple[Any, ...] | None = None
    gap: Any = np.nan  # what marks a missing category, since an encoder tells None from NaN

    def encode(self, frame: pd.DataFrame) -> np.ndarray:
        if len(self.sources) > 1:
            marks = frame[list(self.sources)].to_numpy(float)
            if not np.isin(marks, (0, 1)).all() or (marks.sum(1) > 1).any():
                raise InputError(f"the columns of '{self.name}' are not one-hot")
            return np.where(marks.any(1), marks.argmax(1), np.nan)
        values = frame[self.sources[0]]
        if self.categories is None:
            return values.to_numpy(float, na_value=np.nan)
        codes = pd.Index(self.categories, dtype=object).get_indexer(values.astype(object))
        if len(strangers := values[(codes < 0) & values.notna()]):
            known = map(str, self.categories)
            raise InputError(f"{self.name}: {unknown('category', strangers.iloc[0], known)}")
        return np.where(codes < 0, np.nan, codes)

    def decode(self, values: np.ndarray, dtypes: Mapping[Hashable, Any]) -> dict[Hashable, Any]:
        if len(self.sources) > 1:
            marks = {name: values == code for code, name in enumerate(self.sources)}
            return {name: pd.Series(each).astype(dtypes[name]) for name, each in marks.items()}
        dtype = dtypes[name := self.sources[0]]
        if self.categories is not None:
            codes = np.nan_to_num(values, nan=-1).astype(int)
            if types.is_object_dtype(dtype):
                return {
                    name: pd.Series(
                        np.array([*self.categories, self.gap], object)[codes], dtype=object
                    )
                }
            kinds = pd.Series(list(self.categories), dtype=dtype).array
            return {name: pd.Series(kinds.take(codes, allow_fill=True), copy=False)}
        fits = types.is_float_dtype(dtype) or (values == values.round()).all()
        return {name: pd.Series(values, copy=False).astype(dtype) if fits else values}

    def text(self, value: float) -> str:
        if np.isnan(value):
            return "none" if len(self.sources) > 1 else "missing"
        return f"{value:.4g}" if self.categories is None else str(self.categories[int(value)])


@dataclass(frozen=True)
class Columns:
    features: tuple[Feature, ...]
    dtypes: Mapping[Hashable, Any]  # of the frame's columns, in their order

    @property
    def plain(self) -> bool:
        """Whether the features are the frame's own numbers."""
        return all(feature.categories is None for feature in self.features)

    def encode(self, frame: pd.DataFrame) -> np.ndarray:
        values = np.column_stack([feature.encode(frame) for feature in self.features])
        if (endless := np.argwhere(np.isinf(values))).size:
            row, column = endless[0]
            raise InputError(f"row {row} of '{self.features[column].name}' is infinite")
        return np.where(np.isnan(values), np.nan, values + 0)  # one NaN and one zero, for the keys

    def decode(self, values: np.ndarray) -> pd.DataFrame:
        if self.plain and all(dtype == np.float64 for dtype in self.dtypes.values()):
            return pd.DataFrame(values, columns=list(self.dtypes), copy=False)
        columns: dict[Hashable, Any] = {}
        for feature, own in zip(self.features, np.ascontiguousarray(values.T), strict=True):
            columns |= feature.decode(own, self.dtypes)
        return pd.DataFrame({name: columns[name] for name in self.dtypes}, copy=False)

    @property
    def owners(self) -> list[int]:
        """The feature of each of the frame's columns."""
        owner = {name: at for at, each in enumerate(self.features) for name in each.sources}
        return [owner[name] for name in self.dtypes]


def columns_of(frames: Sequence[pd.DataFrame], categorical: Categorical = ()) -> Columns:
    """The first frame gives the first codes, so that the others' rows do not change them."""
    first, everything = frames[0], pd.concat(frames)
    if not first.columns.is_unique:
        raise InputError(f"two columns are named {some(first.columns[first.columns.duplicated()])}")
    stated = categorical if isinstance(categorical, Mapping) else {k: [k] for k in categorical}
    for name in (name for names in stated.values() for name in names if name not in first):
        raise InputError(f"categorical: {unknown('column', name, map(str, first))}")
    taken = {name for names in stated.values() for name in names}
    groups: dict[Any, Any] = _one_hot_groups(first, everything, taken)
    groups.update(stated)
    leaders = {name: (str(key), tuple(names)) for key, names in groups.items() for name in names}
    features: dict[tuple[Hashable, ...], Feature] = {}
    for name, dtype in everything.dtypes.items():
        title, sources = leaders.get(name, (str(name), (name,)))
        categories = None
        if len(sources) > 1:
            categories = tuple(str(each).removeprefix(f"{title}_") for each in sources)
        elif name in leaders or not types.is_numeric_dtype(dtype) or types.is_bool_dtype(dtype):
            seen = (sorted(each[name].dropna().unique().tolist(), key=str) for each in frames)
            categories = tuple(dict.fromkeys(value for values in seen for value in values))
        gap = next(iter(everything[name][everything[name].isna()]), np.nan)
        features.setdefault(sources, Feature(title, sources, categories, gap))
    return Columns(tuple(features.values()), dict(everything.dtypes))


def _one_hot_groups(
    first: pd.DataFrame, everything: pd.DataFrame, but: Collection[Hashable]
) -> dict[str, list[Hashable]]:
    """Columns of 0 and 1 whose names begin alike, and of which no row sets two."""
    candidates = defaultdict(list)
    for name, values in everything.items():
        if name not in but and types.is_numeric_dtype(values) and values.isin([0, 1]).all():
            parts = str(name).split("_")
            for end in range(1, len(parts)):
                candidates["_".join(parts[:end])].append(name)
    groups: dict[str, list[Hashable]] = {}
    for prefix, names in sorted(
        candidates.items(), key=lambda each: (-len(each[1]), -len(each[0]))
    ):
        marks = everything[names].sum(axis=1)
        trusted = len(first) >= _ROWS_TO_TRUST_EXCLUSION or (len(first) > 1 and marks.min() == 1)
        free = prefix not in first and not any({*names} & {*each} for each in groups.values())
        if len(names) > 1 and free and marks.max() == 1 and trusted:
            groups[prefix] = names
    return groups
