"""More explainers beside their peers, as in test_features.py, each with a number of samples."""

from functools import partial

import captum.attr as captum
import pytest
import pytorch_grad_cam as grad_cam
import torch
import transformers
from captum.attr._utils.custom_modules import Addition_Module
from captum.attr._utils.lrp_rules import EpsilonRule
from pytorch_grad_cam.utils.model_targets import ClassifierOutputTarget
from torch import nn

from tests.helpers import images
from tests.methods.test_attention import on_pixels, rolled_out
from tests.speed.test_features import Work
from xaudit.bench.modalities.image import Images, blur

pytestmark = pytest.mark.filterwarnings("ignore")


class Untangled(nn.Module):
    """A ResNet's block in which every step is a module, and is used once, as Captum needs."""

    def __init__(self, block):
        super().__init__()
        self.branch = nn.Sequential(block.conv1, block.bn1, nn.ReLU(), block.conv2, block.bn2)
        self.shortcut, self.add, self.relu = block.downsample, Addition_Module(), nn.ReLU()

    def forward(self, x):
        return self.relu(self.add(self.branch(x), self.shortcut(x) if self.shortcut else x))


def work_for(size, count):
    work = Work(size, cheap=False)
    work.x, work.y = images(count, 3, work.side, work.side), torch.zeros(count, dtype=torch.long)
    work.masks = torch.rand_like(work.x[:, :1]) < 0.3
    return work


def race(beside, work, entry, peer):
    grid = {"explainers": [entry], "metrics": ["relevance_mass"], "masks": work.masks}
    beside(lambda: work.evaluate(**grid), lambda: peer(work), rounds=2)


def in_batches(kind, w):
    return [kind(w.model).attribute(x, target=y) for x, y in w.batches()]


def lrp(w):
    for x, y in w.batches():
        for module in w.model.modules():
            if isinstance(module, nn.Flatten):
                module.rule = EpsilonRule()
        captum.LRP(w.model).attribute(x, target=y)


def deeplift_shap(w):
    for x in w.x.split(1):
        baselines = torch.cat([0 * x, blur(x), x.mean((2, 3), keepdim=True).expand_as(x)])
        captum.DeepLiftShap(w.model).attribute(x, baselines, target=0)


def guided_gradcam(w):
    for x, y in w.batches():
        captum.GuidedGradCam(w.model, w.layer).attribute(x, y, interpolate_mode="bilinear")


def noise_tunnel(kind, w):
    captum.NoiseTunnel(captum.Saliency(w.model)).attribute(
        w.x, kind, 20, max(1, w.batch // len(w.x)), stdevs=0.5, target=w.y, abs=False
    )


def on_superpixels(kind, w, **options):
    segments = Images().segments(w.x, options.pop("segments", 50))[:, None]
    at_once = max(1, w.batch // len(w.x))
    kind(w.model).attribute(
        w.x, target=w.y, feature_mask=segments, perturbations_per_eval=at_once, **options
    )


def cam(kind, w, layer=None):
    with kind(w.model, [w.model.get_submodule(layer) if layer else w.layer]) as explain:
        explain.batch_size = w.batch
        for x, _ in w.batches():
            explain(x, [ClassifierOutputTarget(0)] * len(x))


EXPLAINERS = {  # how many small and large samples, its parameters, and its peer
    "deeplift": (1024, 8, {}, partial(in_batches, captum.DeepLift)),
    "deeplift_shap": (256, 3, {}, deeplift_shap),
    "lrp": (1024, 10, {}, lrp),
    "guided_backprop": (2048, 16, {}, partial(in_batches, captum.GuidedBackprop)),
    "deconvolution": (2048, 16, {}, partial(in_batches, captum.Deconvolution)),
    "guided_gradcam": (1024, 12, {}, guided_gradcam),
    "smoothgrad": (128, 1, {"samples": 20}, partial(noise_tunnel, "smoothgrad")),
    "vargrad": (128, 1, {"samples": 20}, partial(noise_tunnel, "vargrad")),
    "feature_ablation": (64, 1, {}, partial(on_superpixels, captum.FeatureAblation)),
    "shapley_sampling": (
        64,
        1,
        {"permutations": 4, "segments": 16},
        partial(on_superpixels, captum.ShapleyValueSampling, n_samples=4, segments=16),
    ),
    "layercam": (1024, 16, {}, partial(cam, grad_cam.LayerCAM)),
    "xgradcam": (1024, 16, {}, partial(cam, grad_cam.XGradCAM)),
    "hirescam": (1024, 16, {}, partial(cam, grad_cam.HiResCAM)),
    "eigencam": (512, 16, {}, partial(cam, grad_cam.EigenCAM)),
}
both_sizes = pytest.mark.parametrize("size", ["small", "large"])


@both_sizes
@pytest.mark.parametrize("name", EXPLAINERS)
def test_explainer(beside, name, size):
    small, large, parameters, peer = EXPLAINERS[name]
    work = work_for(size, large if size == "large" else small)
    if name.startswith(("deeplift", "lrp")) and size == "large":
        for stage in (getattr(work.model, f"layer{number}") for number in range(1, 5)):
            stage[0], stage[1] = map(Untangled, stage)
    race(beside, work, {"name": name} | parameters, peer)


@both_sizes
def test_scorecam(beside, size):
    """A row for each channel, so on the ResNet it reads a layer that has only 64."""
    count, layer = (1, "layer1") if size == "large" else (512, None)
    peer = partial(cam, grad_cam.ScoreCAM, layer=layer)
    race(beside, work_for(size, count), {"name": "scorecam", "layer": layer}, peer)


@both_sizes
def test_attention_rollout(beside, size):
    """No library has it. The peer multiplies the matrices that a Hugging Face ViT reports."""
    count, width, depth = (24, 192, 12) if size == "large" else (2048, 48, 2)
    work = work_for(size, count)
    config = transformers.ViTConfig(
        image_size=work.side,
        hidden_size=width,
        intermediate_size=4 * width,
        num_hidden_layers=depth,
        num_attention_heads=3,
        attn_implementation="eager",
    )
    work.model = transformers.ViTForImageClassification(config).eval()

    @torch.no_grad()
    def by_hand(w):
        for x, _ in w.batches():
            on_pixels(rolled_out(w.model(x, output_attentions=True).attentions)[:, 0], x)

    race(beside, work, "attention_rollout", by_hand)
