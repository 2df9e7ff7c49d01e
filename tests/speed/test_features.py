"""Each explainer and metric alone through `evaluate`, set-up included, beside its peer."""

import captum.attr as captum
import numpy as np
import pytest
import quantus
import torch
import torchvision
from lime.lime_image import LimeImageExplainer
from pytorch_grad_cam import GradCAMPlusPlus
from pytorch_grad_cam.utils.model_targets import ClassifierOutputTarget
from skimage.segmentation import slic

import xaudit
from tests.helpers import cnn, images

pytestmark = pytest.mark.filterwarnings("ignore")


class Work:
    """Small: a tiny CNN at 32 px. Large: ResNet-18 at 224 px. Cheap features get more samples."""

    def __init__(self, size, cheap):
        large = size == "large"
        self.model = torchvision.models.resnet18().eval() if large else cnn()
        self.layer = self.model.layer4 if large else self.model[4]
        self.side, self.batch = (224, 8) if large else (32, 256)
        count = (64 if cheap else 2) * (1 if large else 16)
        self.x, self.y = (
            images(count, 3, self.side, self.side),
            torch.zeros(count, dtype=torch.long),
        )
        self.maps = torch.rand(count, 1, self.side, self.side)
        self.masks = (torch.rand_like(self.maps) < 0.3).float()

    def batches(self):
        return zip(self.x.split(self.batch), self.y.split(self.batch), strict=True)

    @torch.no_grad()
    def predict(self, batch):
        return torch.cat([self.model(part).softmax(1) for part in batch.split(self.batch)])

    def evaluate(self, **grid):
        result = xaudit.evaluate(self.model, self.x, targets=self.y, **grid)
        assert result.scores["score"].notna().any()


def captum_gradcam(w):
    for x, y in w.batches():
        cam = captum.LayerGradCam(w.model, w.layer).attribute(x, y, relu_attributions=True)
        captum.LayerAttribution.interpolate(cam, x.shape[2:], "bilinear")


def grad_cam_pp(w):
    with GradCAMPlusPlus(w.model, [w.layer]) as cam:
        for x, _ in w.batches():
            cam(x, [ClassifierOutputTarget(0)] * len(x))


def captum_occlusion(w):
    window = round(w.side / 7)
    shape, strides = (3, window, window), (3, window // 2, window // 2)
    captum.Occlusion(w.model).attribute(
        w.x, shape, strides, target=w.y, perturbations_per_eval=w.batch // len(w.x)
    )


def lime_package(w):
    for image in w.x.permute(0, 2, 3, 1).numpy():
        LimeImageExplainer().explain_instance(
            image,
            lambda batch: w.predict(
                torch.from_numpy(batch).permute(0, 3, 1, 2).contiguous()
            ).numpy(),
            labels=[0],
            top_labels=None,
            hide_color=0,
            num_samples=200,
            batch_size=w.batch,
            segmentation_fn=lambda picture: slic(
                picture, 50, compactness=20, sigma=1, start_label=0
            ),
        )


def plain_rise(w):
    cell = w.side // 8
    grids = torch.nn.functional.interpolate(
        torch.rand(200, 1, 8, 8).round(), 9 * cell, mode="bilinear"
    )
    shifts = torch.randint(cell, (200, 2)).tolist()
    masks = torch.stack(
        [g[:, a : a + w.side, b : b + w.side] for g, (a, b) in zip(grids, shifts, strict=True)]
    )
    return [w.predict(image * masks)[:, 0] @ masks.flatten(1) for image in w.x]


def captum_gradient(kind):
    return lambda w: [kind(w.model).attribute(x, target=y) for x, y in w.batches()]


EXPLAINERS = {  # whether it is cheap, its parameters, and its peer
    "gradcam": (True, {}, captum_gradcam),
    "gradcam_pp": (True, {}, grad_cam_pp),
    "saliency": (True, {}, captum_gradient(captum.Saliency)),
    "input_x_gradient": (True, {}, captum_gradient(captum.InputXGradient)),
    "integrated_gradients": (
        False,
        {},
        lambda w: captum.IntegratedGradients(w.model).attribute(
            w.x, target=w.y, internal_batch_size=w.batch
        ),
    ),
    "occlusion": (False, {}, captum_occlusion),
    "lime": (False, {"samples": 200}, lime_package),
    "rise": (False, {"masks": 200}, plain_rise),
}


@pytest.mark.parametrize("size", ["small", "large"])
@pytest.mark.parametrize("name", EXPLAINERS)
def test_explainer(beside, name, size):
    cheap, parameters, peer = EXPLAINERS[name]
    work = Work(size, cheap)
    # `evaluate` needs a metric, and this is the cheapest.
    grid = {
        "explainers": [{"name": name} | parameters],
        "metrics": ["relevance_mass"],
        "masks": work.masks,
    }
    beside(lambda: work.evaluate(**grid), lambda: peer(work), rounds=2)


def metrics_for(side):
    values, quiet = 3 * side**2, {"disable_warnings": True}
    return {  # whether it is cheap, its parameters, and its peer
        "deletion": (
            False,
            {"steps": 48},
            quantus.PixelFlipping(values // 48, perturb_baseline=0.0, **quiet),
        ),
        "faithfulness_correlation": (
            False,
            {},
            quantus.FaithfulnessCorrelation(
                nr_runs=100, subset_size=values // 10, perturb_baseline=0.0, **quiet
            ),
        ),
        "max_sensitivity": (False, {}, quantus.MaxSensitivity(nr_samples=10, **quiet)),
        "local_lipschitz": (False, {}, quantus.LocalLipschitzEstimate(nr_samples=10, **quiet)),
        "sparseness": (True, {}, quantus.Sparseness(**quiet)),
        "relevance_mass": (True, {}, quantus.RelevanceMassAccuracy(**quiet)),
        "pointing_game": (True, {}, quantus.PointingGame(**quiet)),
    }


@pytest.mark.parametrize("size", ["small", "large"])
@pytest.mark.parametrize("name", list(metrics_for(32)))
def test_metric(beside, name, size):
    cheap, parameters, peer = metrics_for(224 if size == "large" else 32)[name]
    work = Work(size, cheap)
    reexplains = name in ("max_sensitivity", "local_lipschitz")
    source = {"explainers": ["saliency"]} if reexplains else {"attributions": {"maps": work.maps}}

    def saliency(model, inputs, targets, **_):
        inputs = torch.as_tensor(inputs, dtype=torch.float32)
        return (
            captum.Saliency(model)
            .attribute(inputs, torch.as_tensor(targets))
            .sum(1, keepdim=True)
            .numpy()
        )

    def run_peer():
        arrays = (
            work.x.numpy(),
            work.y.numpy(),
            None if reexplains else work.maps.numpy(),
            work.masks.numpy(),
        )
        scores = peer(
            work.model, *arrays, explain_func=saliency, device="cpu", batch_size=work.batch
        )
        assert np.size(scores)

    grid = source | {"metrics": [{"name": name} | parameters], "masks": work.masks}
    beside(lambda: work.evaluate(**grid), run_peer, rounds=2)
