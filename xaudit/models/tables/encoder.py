"""A fitted model's preprocessing. It is a step of the pipeline, so it is fitted in each fold."""

from collections.abc import Sequence
from typing import Literal, Self

import numpy as np
import pandas as pd
from sklearn.base import BaseEstimator, TransformerMixin

Scaling = Literal["standard", "minmax", "none"]
MOST_CATEGORIES = 50


class Encoder(TransformerMixin, BaseEstimator):
    """Scales numbers, fills gaps with the median and marks them, and makes categories one-hot.

    It works on the harness's own rows, far quicker than a ColumnTransformer on frames would.
    """

    def __init__(self, categorical: Sequence[bool], scaling: Scaling = "standard") -> None:
        self.categorical, self.scaling = categorical, scaling

    def fit(self, rows: np.ndarray, labels: object = None) -> Self:
        table = pd.DataFrame(rows)
        self.numbers_ = np.flatnonzero(~np.array(self.categorical))
        numbers = table[self.numbers_]
        self.medians_ = numbers.median().fillna(0).to_numpy()
        low, high = numbers.min(), numbers.max()
        centre, scale = {
            "standard": (numbers.mean(), numbers.std(ddof=0).where(high > low)),
            "minmax": (low, (high - low).where(high > low)),
            "none": (0 * low, 1 + 0 * low),
        }[self.scaling]
        self.centre_, self.scale_ = centre.fillna(0).to_numpy(), scale.fillna(1).to_numpy()
        self.gaps_ = np.flatnonzero(table.isna().any())
        marks = [
            (at, code)
            for at in np.flatnonzero(self.categorical)
            for code in table[at].value_counts().sort_index().nlargest(MOST_CATEGORIES).index
        ]
        self.marked_, self.codes_ = np.array(marks, int).reshape(-1, 2).T
        self.owners_ = np.r_[self.numbers_, self.gaps_, self.marked_]  # each output's feature
        return self

    def transform(self, rows: np.ndarray) -> np.ndarray:
        numbers = rows if len(self.numbers_) == rows.shape[1] else rows.take(self.numbers_, 1)
        numbers = np.where(np.isnan(numbers), self.medians_, numbers)
        if self.scaling != "none":
            numbers -= self.centre_
            numbers /= self.scale_
        others = [np.isnan(rows.take(self.gaps_, 1)), rows.take(self.marked_, 1) == self.codes_]
        return np.hstack([numbers, *others]) if len(self.owners_) > len(self.numbers_) else numbers
