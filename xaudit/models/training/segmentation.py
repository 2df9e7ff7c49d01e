"""Training a segmenter: a network that gives a logit for each pixel of the first mask region."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np
import torch
import torch.nn.functional as F
from torch import Tensor, nn
from torchmetrics.functional.classification import binary_f1_score

from xaudit.bench.sources import Batch, Dataset, Preprocess
from xaudit.models.training.distortions import distorted
from xaudit.models.training.fitting import Lesson
from xaudit.models.training.settings import Augmentation
from xaudit.models.training.tasks import CHUNK, over_chunks


@dataclass(frozen=True)
class Segmentation:
    data: Dataset
    preprocess: Preprocess

    def lesson(self, rows: np.ndarray, augmentation: Augmentation) -> Lesson:
        chosen, pairs = torch.tensor(rows), self._pairs

        def batch(rows: list[int]) -> tuple[Tensor, Tensor]:
            return distorted(pairs[rows, :-1].float(), pairs[rows, -1:].float())

        def loss(network: nn.Module, inputs: Tensor, masks: Tensor) -> Tensor:
            return _losses(network(inputs), masks).mean()

        return Lesson(len(rows), lambda: chosen[torch.randperm(len(rows))], batch, loss)

    def observe(self, network: nn.Module, data: Dataset, rows: Sequence[int]) -> Tensor:
        """Each sample's loss and Dice."""

        def work(inputs: Tensor, batch: Batch) -> Tensor:
            logits, masks = network(inputs), masks_of(batch).to(inputs.device)
            dice = binary_f1_score(logits > 0, masks.bool(), multidim_average="samplewise")
            return torch.stack([_losses(logits, masks), dice.view(-1)], 1)

        return over_chunks(network, data, rows, self.preprocess, work)

    def measures(self, observed: Tensor) -> dict[str, float]:
        return dict(zip(["loss", "dice"], observed.mean(0).tolist(), strict=True))

    @cached_property
    def _pairs(self) -> Tensor:
        """Each input with its mask as a last channel. Decoding would cost more than training."""
        chunks = torch.arange(len(self.data.samples)).split(CHUNK)
        batches = (self.data.read(rows.tolist(), self.preprocess) for rows in chunks)
        return torch.cat([torch.cat([each.inputs, masks_of(each)], 1).half() for each in batches])


def masks_of(batch: Batch) -> Tensor:
    return next(iter(batch.given["masks"].values()))[:, None]


def _losses(logits: Tensor, masks: Tensor) -> Tensor:
    """Cross-entropy plus soft Dice loss."""
    logits, masks = logits.float().flatten(1), masks.flatten(1)
    entropy = F.binary_cross_entropy_with_logits(logits, masks, reduction="none").mean(1)
    found = logits.sigmoid()
    return entropy + 1 - (2 * (found * masks).sum(1) + 1) / ((found + masks).sum(1) + 1)
