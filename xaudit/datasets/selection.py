"""Choosing a seeded part of a dataset."""

from functools import cache

import pandas as pd

from xaudit.bench.hashing import digest
from xaudit.bench.randomness import generator

_RARE = 0.05


def limited(samples: pd.DataFrame, limit: int | None, seed: int) -> pd.DataFrame:
    """`limit` samples in their first order, with each label in proportion.

    A larger limit keeps the samples of a smaller one, so their stored scores still serve.
    """
    if limit is None or limit >= len(samples):
        return samples
    lottery = samples["sample"].map(lambda name: digest(seed, name))
    shuffled = samples.loc[lottery.sort_values().index]
    labels = shuffled.groupby(shuffled.get("label", lambda _: 0), dropna=False)["sample"]
    # Spread each label evenly over [0, 1]; then any first part holds the labels in proportion.
    # A rare label starts at random, or a small limit would only ever reach the commoner ones.
    sizes = labels.transform("size")
    chance = labels.transform("first").map(cache(lambda name: generator(seed, name).random()))
    position = (labels.cumcount() + chance.where(sizes < _RARE * len(samples), 0.5)) / sizes
    return samples.loc[position.sort_values(kind="stable").index[:limit].sort_values()]
