"""Each explainer alone through `evaluate`, set-up included, beside its peer."""

from functools import partial

import captum.attr as captum
import pytest
import pytorch_grad_cam as grad_cam
import torch
import transformers
from captum.attr._utils.custom_modules import Addition_Module
from captum.attr._utils.lrp_rules import EpsilonRule
from lime.lime_image import LimeImageExplainer
from pytorch_grad_cam.utils.model_targets import ClassifierOutputTarget
from skimage.segmentation import slic
from torch import nn

from tests.methods.test_attention import on_pixels, rolled_out
from tests.speed.work import Work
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


def race(beside, work, entry, peer):
    # `evaluate` needs a metric, and this is the cheapest.
    grid = {"explainers": [entry], "metrics": ["relevance_mass"], "masks": work.masks}
    beside(lambda: work.evaluate(**grid), lambda: peer(work), rounds=work.rounds)


def in_batches(kind, w):
    return [kind(w.model).attribute(x, target=y) for x, y in w.batches()]


def captum_gradcam(w):
    for x, y in w.batches():
        cam = captum.LayerGradCam(w.model, w.layer).attribute(x, y, relu_attributions=True)
        captum.LayerAttribution.interpolate(cam, x.shape[2:], "bilinear")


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


def integrated_gradients(w):
    captum.IntegratedGradients(w.model).attribute(w.x, target=w.y, internal_batch_size=w.batch)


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


ONE_ROW, MANY_ROWS = (2048, 48), (32, 1)
EXPLAINERS = {  # how many small and large samples, its parameters, and its peer
    "saliency": (ONE_ROW, {}, partial(in_batches, captum.Saliency)),
    "input_x_gradient": (ONE_ROW, {}, partial(in_batches, captum.InputXGradient)),
    "integrated_gradients": (MANY_ROWS, {}, integrated_gradients),
    "smoothgrad": ((128, 2), {"samples": 20}, partial(noise_tunnel, "smoothgrad")),
    "vargrad": ((128, 2), {"samples": 20}, partial(noise_tunnel, "vargrad")),
    "deeplift": ((2048, 24), {}, partial(in_batches, captum.DeepLift)),
    "deeplift_shap": ((256, 8), {}, deeplift_shap),
    "lrp": ((2048, 24), {}, lrp),
    "guided_backprop": (ONE_ROW, {}, partial(in_batches, captum.GuidedBackprop)),
    "deconvolution": (ONE_ROW, {}, partial(in_batches, captum.Deconvolution)),
    "guided_gradcam": (ONE_ROW, {}, guided_gradcam),
    "gradcam": (ONE_ROW, {}, captum_gradcam),
    "gradcam_pp": (ONE_ROW, {}, partial(cam, grad_cam.GradCAMPlusPlus)),
    "layercam": (ONE_ROW, {}, partial(cam, grad_cam.LayerCAM)),
    "xgradcam": (ONE_ROW, {}, partial(cam, grad_cam.XGradCAM)),
    "hirescam": (ONE_ROW, {}, partial(cam, grad_cam.HiResCAM)),
    "eigencam": ((512, 48), {}, partial(cam, grad_cam.EigenCAM)),
    "occlusion": (MANY_ROWS, {}, captum_occlusion),
    "feature_ablation": ((64, 2), {}, partial(on_superpixels, captum.FeatureAblation)),
    "shapley_sampling": (
        (64, 2),
        {"permutations": 4, "segments": 16},
        partial(on_superpixels, captum.ShapleyValueSampling, n_samples=4, segments=16),
    ),
    "lime": (MANY_ROWS, {"samples": 200}, lime_package),
    "rise": (MANY_ROWS, {"masks": 200}, plain_rise),
}
both_sizes = pytest.mark.parametrize("size", ["small", "large"])


@both_sizes
@pytest.mark.parametrize("name", EXPLAINERS)
def test_explainer(beside, name, size):
    counts, parameters, peer = EXPLAINERS[name]
    work = Work(size, counts)
    if name.startswith(("deeplift", "lrp")) and size == "large":
        for stage in (getattr(work.model, f"layer{number}") for number in range(1, 5)):
            stage[0], stage[1] = map(Untangled, stage)
    race(beside, work, {"name": name} | parameters, peer)


@both_sizes
def test_scorecam(beside, size):
    """A row for each channel, so on the ResNet it reads a layer that has only 64."""
    layer = "layer1" if size == "large" else None
    peer = partial(cam, grad_cam.ScoreCAM, layer=layer)
    race(beside, Work(size, (512, 2)), {"name": "scorecam", "layer": layer}, peer)


@both_sizes
def test_attention_rollout(beside, size):
    """No library has it. The peer multiplies the matrices that a Hugging Face ViT reports."""
    width, depth = (192, 12) if size == "large" else (48, 2)
    work = Work(size, ONE_ROW)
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
