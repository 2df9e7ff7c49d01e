"""The torchmetrics `Metric` and the Lightning callback."""

import lightning
import numpy as np
import pandas as pd
import pytest
import pytorch_lightning
import torch
import torchmetrics
from torch.utils.data import DataLoader, TensorDataset

import xaudit
from tests.helpers import cnn, images, scores_of

DELETION = {"name": "deletion", "steps": 4}


def test_the_metric_is_the_mean_of_the_defined_scores_over_unequal_batches():
    model, inputs, masks = cnn(), images(5), torch.rand(5, 20, 26) < 0.4
    masks[1] = False
    metrics = torchmetrics.MetricCollection(
        {
            "focus": xaudit.ExplanationMetric("lung_focus", "saliency"),
            "deletion": xaudit.ExplanationMetric(DELETION, "saliency"),
        }
    )
    expected = scores_of(model, inputs, "saliency", "lung_focus", masks=masks)
    first = metrics(model, inputs[:2], masks=masks[:2])
    metrics.update(model, inputs[2:], masks=masks[2:])

    assert first["focus"] == pytest.approx(expected[0])
    assert metrics.compute()["focus"] == pytest.approx(np.nanmean(expected))
    assert metrics.compute()["deletion"] == pytest.approx(
        scores_of(model, inputs, "saliency", DELETION).mean()
    )
    assert (metrics["focus"].undefined, metrics["deletion"].higher_is_better) == (1, False)


def test_the_metric_takes_ready_made_maps_and_says_why_it_cannot_apply():
    metric, model, inputs = xaudit.ExplanationMetric("sparseness"), cnn(), images()
    assert metric(model, inputs, inputs) == pytest.approx(
        scores_of(model, inputs, inputs, "sparseness").mean()
    )
    with pytest.raises(xaudit.InputError, match="it needs masks"):
        xaudit.ExplanationMetric("lung_focus").update(model, inputs, inputs)


def trained(library, folder, callbacks):
    class Classifier(library.LightningModule):
        def __init__(self):
            super().__init__()
            self.net = cnn().train()

        def training_step(self, batch):
            return torch.nn.functional.cross_entropy(self.net(batch[0]), batch[1])

        def configure_optimizers(self):
            return torch.optim.Adam(self.parameters(), 0.01)

    torch.manual_seed(1)
    module, data = Classifier(), TensorDataset(images(12), torch.arange(12) % 3)
    quiet = dict.fromkeys(
        ["enable_progress_bar", "enable_model_summary", "enable_checkpointing"], False
    )
    logger = library.loggers.CSVLogger(folder)
    trainer = library.Trainer(
        max_epochs=3, callbacks=callbacks, logger=logger, accelerator="cpu", **quiet
    )
    trainer.fit(module, DataLoader(data, 4, shuffle=True))
    return module, logger


@pytest.mark.filterwarnings("ignore")
@pytest.mark.parametrize("library", [lightning.pytorch, pytorch_lightning])
def test_the_callback_logs_scores_and_leaves_the_training_as_it_was(library, tmp_path):
    inputs, rise = images(2), {"name": "rise", "masks": 20}
    callback = xaudit.ExplanationScores(
        inputs, explainers=["gradcam", rise], metrics=[DELETION], network="net"
    )
    (plain, _), (watched, logger) = (trained(library, tmp_path, each) for each in ([], [callback]))

    torch.testing.assert_close(watched.state_dict(), plain.state_dict(), atol=0, rtol=0)
    logged = pd.read_csv(f"{logger.log_dir}/metrics.csv")["xaudit/deletion/rise"]
    assert logged.nunique() == 1 + 3
    assert logged.iloc[-1] == pytest.approx(scores_of(plain.net, inputs, rise, DELETION).mean())


def test_a_metric_that_would_depend_on_its_batches_is_refused():
    with pytest.raises(xaudit.InputError, match="reads other samples"):
        xaudit.ExplanationMetric("consistency", "saliency")
    with pytest.raises(xaudit.InputError, match="background"):
        xaudit.ExplanationMetric("deletion", "saliency").update(
            torch.nn.Linear(3, 2), torch.randn(4, 3)
        )


def test_a_module_that_has_kept_its_losses_can_be_copied():
    model, inputs = cnn(), images()
    model.kept = [{"loss": model(inputs).sum()}]
    assert not xaudit.evaluate(model, inputs, explainers=["edges"], metrics=["mprt"]).failures
