"""Splitting a training set so that no patient, and no copy of an image, is on both sides."""

from collections.abc import Sequence

import numpy as np
import pandas as pd
from scipy import sparse
from scipy.sparse.csgraph import connected_components
from sklearn.model_selection import StratifiedGroupKFold

from xaudit.bench.errors import InputError

Fold = tuple[np.ndarray, np.ndarray]  # the rows to train on, and those held out


def kinship(*identities: Sequence[object]) -> np.ndarray:
    """A number for each sample, shared by all that any chain of equal identities links."""
    count, links = len(identities[0]), []
    for identity in identities:
        codes = pd.factorize(pd.Series(identity))[0]
        known = np.flatnonzero(codes >= 0)
        firsts = known[np.unique(codes[known], return_index=True)[1]]
        links.append([known, firsts[codes[known]]])
    ends = np.concatenate(links, axis=1)
    graph = sparse.coo_array((np.ones(ends.shape[1]), tuple(ends)), shape=(count, count))
    return connected_components(graph, directed=False)[1]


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
