"""Fitting a classifier with Lightning."""

import logging
import warnings
from typing import Any

import lightning
import torch
import torch.nn.functional as F
from torch import Tensor, nn
from torch.utils.data import DataLoader, TensorDataset


class Classifier(lightning.LightningModule):
    def __init__(self, network: nn.Module) -> None:
        super().__init__()
        self.network = network

    def training_step(self, batch: tuple[Tensor, Tensor]) -> Tensor:
        inputs, labels = batch
        return F.cross_entropy(self.network(inputs), labels)

    def configure_optimizers(self) -> Any:
        optimizer = torch.optim.Adam(self.parameters())
        steps = int(self.trainer.estimated_stepping_batches)
        schedule = torch.optim.lr_scheduler.OneCycleLR(optimizer, max_lr=0.01, total_steps=steps)
        return [optimizer], [{"scheduler": schedule, "interval": "step"}]


def fit(network: nn.Module, inputs: Tensor, labels: Tensor, epochs: int) -> None:
    """Train in place on the CPU, silently and without writing any file."""
    loader = DataLoader(TensorDataset(inputs, labels), batch_size=32, shuffle=True)
    silenced = logging.root.manager.disable
    logging.disable(logging.INFO)
    try:
        with warnings.catch_warnings(action="ignore"):
            trainer = lightning.Trainer(max_epochs=epochs, accelerator="cpu", barebones=True)
            trainer.fit(Classifier(network), loader)
    finally:
        logging.disable(silenced)
