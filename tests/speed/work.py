"""The images and model on which a single feature is timed."""

import torch
import torchvision

import xaudit
from tests.helpers import cnn, images


class Work:
    """Small: a tiny CNN at 32 px. Large: ResNet-18 at 224 px. `counts` has the samples of each."""

    def __init__(self, size, counts):
        large = size == "large"
        self.model = torchvision.models.resnet18().eval() if large else cnn()
        self.layer = self.model.layer4 if large else self.model[4]
        self.side, self.batch = (224, 8) if large else (32, 256)
        self.rounds = 1 if large else 3
        self.x = images(counts[large], 3, self.side, self.side)
        self.y = torch.zeros(len(self.x), dtype=torch.long)
        self.maps = torch.rand_like(self.x[:, :1])
        self.masks = (torch.rand_like(self.maps) < 0.3).float()

    def batches(self):
        return zip(self.x.split(self.batch), self.y.split(self.batch), strict=True)

    @torch.no_grad()
    def predict(self, batch):
        return torch.cat([self.model(part).softmax(1) for part in batch.split(self.batch)])

    def evaluate(self, **grid):
        result = xaudit.evaluate(self.model, self.x, targets=self.y, **grid)
        assert result.scores["score"].notna().any()
