"""What counts as inside a mask, and which region comes first."""

from collections.abc import Collection

import numpy as np

_FEW_VALUES = 8


def inside(values: np.ndarray) -> np.ndarray:
    """Labels are inside unless they are 0. A soft or lossy mask is cut half-way up its scale."""
    distinct = np.unique(values)
    highest = distinct[-1]
    are_labels = (distinct % 1 == 0).all() and (len(distinct) <= _FEW_VALUES or highest < 128)
    return values > (0 if are_labels else max(1, highest) / 2)


def lung_first(regions: Collection[str]) -> list[str]:
    """Metrics take the first region unless they name one."""
    return sorted(regions, key=lambda name: name != "lung")
