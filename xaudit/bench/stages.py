"""How far down a network each stage of a cascading randomisation reaches."""

import numpy as np


def depths(layers: int, stages: int) -> list[int]:
    """The last layer alone, and then equally many more each time, until all are random."""
    return sorted({layers, *np.linspace(layers, 1, stages).round().astype(int).tolist()})
