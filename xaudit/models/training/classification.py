"""Training a classifier. Two classes share one logit, and class 1 is the positive one."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import pandas as pd
import torch
import torch.nn.functional as F
from PIL import Image
from torch import Tensor, nn
from torchmetrics.functional.classification import binary_auroc, multiclass_stat_scores
from torchvision.transforms import v2

from xaudit.bench.model.head import Head
from xaudit.bench.sources import Dataset, Preprocess
from xaudit.models.training.fitting import Lesson
from xaudit.models.training.settings import Augmentation
from xaudit.models.training.tasks import over_chunks


@dataclass(frozen=True)
class Classification:
    data: Dataset
    preprocess: Preprocess
    head: Head
    classes: Sequence[str]
    oversample: bool

    def lesson(self, rows: np.ndarray, augmentation: Augmentation) -> Lesson:
        chosen, labels = torch.tensor(rows), self._labels(self.data)
        rarity = 1 / labels[chosen].bincount()[labels[chosen]]

        def draw() -> Tensor:
            if self.oversample:
                return chosen[torch.multinomial(rarity, len(rows), replacement=True)]
            return chosen[torch.randperm(len(rows))]

        def preprocess(image: Image.Image) -> Tensor:
            return self.preprocess(augmented(image, augmentation))

        def batch(rows: list[int]) -> tuple[Tensor, Tensor]:
            return self.data.read(rows, preprocess).inputs, labels[rows]

        def loss(network: nn.Module, inputs: Tensor, labels: Tensor) -> Tensor:
            return F.cross_entropy(self._logits(network, inputs), labels)

        return Lesson(len(rows), draw, batch, loss)

    def observe(self, network: nn.Module, data: Dataset, rows: Sequence[int]) -> Tensor:
        """Each sample's label, and then the logarithm of each class's probability."""
        logits = over_chunks(
            network, data, rows, self.preprocess, lambda inputs, _: self._logits(network, inputs)
        )
        return torch.cat([self._labels(data)[list(rows), None], logits.double().log_softmax(1)], 1)

    def measures(self, observed: Tensor) -> dict[str, float]:
        """Of class 1 of two, or else the mean over the classes that occur."""
        labels, logs = observed[:, 0].long(), observed[:, 1:]
        present = labels.unique()
        judged = [1] if len(self.classes) == 2 else present.tolist()
        counts = multiclass_stat_scores(logs.argmax(1), labels, len(self.classes), average=None)
        tp, fp, tn, fn, _ = counts[judged].double().T
        losses = F.nll_loss(logs, labels, reduction="none")
        # Ranks, since the probabilities of confident predictions round to a tie.
        areas = [
            binary_auroc(_ranks(logs[:, each]), (labels == each).long())
            if len(present) > 1
            else torch.tensor(torch.nan)
            for each in judged
        ]
        values = {
            # Oversampling teaches balanced classes, so the loss weighs them alike too.
            "loss": torch.stack([losses[labels == each].mean() for each in present])
            if self.oversample
            else losses,
            "accuracy": (logs.argmax(1) == labels).double(),
            "recall": tp / (tp + fn),
            "specificity": tn / (tn + fp),
            "f1": 2 * tp / (2 * tp + fp + fn),
            "auc": torch.stack(areas),
        }
        return {name: each.mean().item() for name, each in values.items()}

    def _logits(self, network: nn.Module, inputs: Tensor) -> Tensor:
        """Logits whose softmax is the probability: (−z, z) is halved to give the sigmoid of z."""
        return self.head.logits(network, inputs).float() / (2 if self.head.binary else 1)

    def _labels(self, data: Dataset) -> Tensor:
        return torch.tensor(pd.Index(self.classes).get_indexer(data.samples["label"]))


def augmented(image: Image.Image, how: Augmentation) -> Image.Image:
    if how.crop:
        image = v2.RandomResizedCrop((image.height, image.width), how.crop)(image)
    if how.flip:
        image = v2.RandomHorizontalFlip()(image)
    return v2.ColorJitter(how.jitter, how.jitter)(image) if how.jitter else image


def _ranks(values: Tensor) -> Tensor:
    return values.unique(return_inverse=True)[1] / len(values)
