"""What every kind of training gives the search."""

from collections.abc import Callable, Sequence
from typing import Protocol

import numpy as np
import torch
from torch import Tensor, nn

from xaudit.bench.sources import Batch, Dataset, Preprocess
from xaudit.models.training.fitting import Lesson
from xaudit.models.training.settings import Augmentation

CHUNK = 16


class Task(Protocol):
    def lesson(self, rows: np.ndarray, augmentation: Augmentation) -> Lesson:
        """Training on these rows of the training set."""

    def observe(self, network: nn.Module, data: Dataset, rows: Sequence[int]) -> Tensor:
        """A few numbers for each sample, from which `measures` follow."""

    def measures(self, observed: Tensor) -> dict[str, float]:
        """Among them the `loss`, which decides between epochs and between augmentations."""


@torch.no_grad()
def over_chunks(
    network: nn.Module,
    data: Dataset,
    rows: Sequence[int],
    preprocess: Preprocess,
    work: Callable[[Tensor, Batch], Tensor],
) -> Tensor:
    """`work` takes some inputs on the network's device, and the batch that they came in."""
    device = next(network.parameters()).device
    batches = (data.read(rows[at : at + CHUNK], preprocess) for at in range(0, len(rows), CHUNK))
    return torch.cat([work(batch.inputs.to(device), batch).float().cpu() for batch in batches])
