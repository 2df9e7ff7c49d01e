"""Filling removed pixels from their neighbours, so that the holes' shapes tell a model nothing."""

from functools import lru_cache

import numpy as np
from scipy import sparse
from scipy.sparse.linalg import splu


def imputed(image: np.ndarray, removed: np.ndarray) -> np.ndarray:
    """Each removed pixel of a C×H×W image becomes the weighted mean of the eight around it."""
    holes, pixels = removed.ravel(), image.reshape(len(image), -1).copy()
    equations = _laplacian(*image.shape[1:])[holes]
    # The system is symmetric and positive definite, so it needs no pivoting.
    options = {"permc_spec": "MMD_AT_PLUS_A", "diag_pivot_thresh": 0, "relax": 4, "panel_size": 4}
    factors = splu(equations[:, holes].T, options={"SymmetricMode": True}, **options)
    pixels[:, holes] = factors.solve(-(equations @ (pixels * ~holes).T)).T
    return pixels.reshape(image.shape)


@lru_cache(maxsize=2)
def _laplacian(height: int, width: int) -> sparse.csr_array:
    """A pixel beside another counts twice as much as one at its corner."""
    down, across = (
        sparse.diags_array([1.0, 2.0, 1.0], offsets=[-1, 0, 1], shape=(side, side))
        for side in (height, width)
    )
    weights = sparse.kron(down, across, "csr")
    return (sparse.diags_array(weights.sum(1)) - weights).tocsr()
