"""Splitting a training set so that no patient, and no copy of an image, is on both sides."""

import numpy as np
import pandas as pd
from sklearn.model_selection import StratifiedGroupKFold

from xaudit.bench.errors import InputError

Fold = tuple[np.ndarray, np.ndarray]  # the rows to train on, and those held out


def grouped_folds(labels: np.ndarray, groups: np.ndarray, count: int, seed: int) -> list[Fold]:
    """Folds with the labels in proportion, each of whole groups."""
    groups_of = pd.Series(groups).groupby(labels).nunique()
    if groups_of.min() < count:
        raise InputError(
            f"folds: {count} need as many patients or samples of each label, and there are only "
            f"{groups_of.min()} of '{groups_of.idxmin()}'"
        )
    splitter = StratifiedGroupKFold(count, shuffle=True, random_state=seed)
    return list(splitter.split(labels, labels, groups))
