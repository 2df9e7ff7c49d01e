"""Random draws that depend on a sample's content, and never on its batch or its order."""

import random
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass

import numpy as np
import torch
from torch import Tensor

from xaudit.bench.hashing import digest


def generator(*key: object) -> np.random.Generator:
    return np.random.default_rng(int(digest(*key), 16))


@dataclass(frozen=True)
class Streams:
    """Named random streams for each sample of a batch, drawn on the CPU."""

    keys: Sequence[str]
    device: torch.device

    def uniform(self, name: str, *shape: int) -> Tensor:
        """B×shape draws from [0, 1). A longer first axis extends a shorter one."""
        draws = [generator(key, name).random(shape, dtype=np.float32) for key in self.keys]
        return torch.from_numpy(np.stack(draws)).to(self.device)

    def permutation(self, name: str, length: int) -> Tensor:
        """B×length, each row a shuffle of 0 … length − 1."""
        draws = [generator(key, name).permutation(length) for key in self.keys]
        return torch.from_numpy(np.stack(draws)).to(self.device)

    def branch(self, name: str) -> "Streams":
        """Streams for the same samples, independent of these."""
        return Streams([digest(key, name) for key in self.keys], self.device)


@contextmanager
def seeded_globals(seed: int) -> Iterator[None]:
    """Seed the global generators for other people's code, and put them back as they were."""
    python_state, numpy_state = random.getstate(), np.random.get_state()
    gpus = range(torch.cuda.device_count()) if torch.cuda.is_initialized() else []
    with torch.random.fork_rng(devices=gpus):
        random.seed(seed)
        np.random.seed(seed)
        torch.default_generator.manual_seed(seed)
        if gpus:
            torch.cuda.manual_seed_all(seed)
        try:
            yield
        finally:
            random.setstate(python_state)
            np.random.set_state(numpy_state)
