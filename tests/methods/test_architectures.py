"""The usual families, with no layer named: each explainer is right or says why it cannot be."""

from functools import cache

import pytest
import torch
from pytorch_grad_cam import GradCAM
from torch import nn
from torch.testing import assert_close

import xaudit
from tests.helpers import images, maps_of
from tests.methods.architectures import MAKERS, Logits, member
from tests.methods.test_cams import library_cam, unit_range

DEEPLIFT, GUIDED = {"deeplift", "deeplift_shap"}, {"guided_backprop", "guided_gradcam"}
CAMS = {"gradcam", "gradcam_pp", "xgradcam", "hirescam", "layercam", "eigencam"}
OTHERS = {"lrp", "attention_rollout", "deconvolution", "input_x_gradient"}
WITHOUT_RELU = {*GUIDED, "deconvolution", "lrp"}
SKIPPED = {
    **{family: {"attention_rollout"} for family in ("resnet", "vgg", "densenet")},
    "efficientnet": {*WITHOUT_RELU, "attention_rollout"},
    "convnext": {*WITHOUT_RELU, *DEEPLIFT, "attention_rollout"},
    "vit": {*WITHOUT_RELU, *DEEPLIFT},
    "swin": {*WITHOUT_RELU, *DEEPLIFT, "attention_rollout"},
}
# What grad-cam's manual recommends for a CNN, and the like of it elsewhere.
LAST_BLOCKS = {
    "torchvision resnet": "layer4.0",
    "torchvision vgg": "features.14",
    "torchvision densenet": "features.norm5",
    "torchvision efficientnet": "features.3",
    "torchvision convnext": "features.3",
    "torchvision vit": "encoder.layers.encoder_layer_1",
    "torchvision swin": "norm",
    "timm resnet": "layer4.0",
    "timm vgg": "features.5",
    "timm densenet": "features.norm5",
    "timm efficientnet": "bn2",
    "timm convnext": "stages.3",
    "timm vit": "blocks.1",
    "timm swin": "norm",
    "hf resnet": "resnet.encoder.stages.1",
    "hf convnext": "convnext.encoder.stages.1",
    "hf vit": "vit.layers.1",
    "hf swin": "swin.layernorm.0",
}
each_member = pytest.mark.parametrize("name", MAKERS)


@cache
def explained(name):
    torch.manual_seed(0)
    model, inputs = member(name)
    explainers = sorted(DEEPLIFT | GUIDED | CAMS | OTHERS)
    return (
        model,
        inputs,
        xaudit.evaluate(model, inputs, explainers=explainers, metrics=["sparseness"]),
    )


def grad_cam(name, model, layer, inputs, target):
    def as_grid(values):
        if values.ndim == 3:
            rows, columns = inputs.shape[2] // 16, inputs.shape[3] // 16
            values = values[:, -rows * columns :].unflatten(1, (rows, columns))
        return values.permute(0, 3, 1, 2)

    if name == "hf swin":  # the library cannot read the tuple that a stage returns
        model.swin.layernorm = nn.Sequential(nn.Identity(), model.swin.layernorm)
    reshape = as_grid if name.endswith(("vit", "swin")) else None
    module = model.get_submodule(layer)
    if name == "torchvision densenet":  # the library would see the in-place ReLU that follows
        model.features.register_forward_hook(lambda *seen: seen[-1].clone())
    return library_cam(GradCAM, Logits(model), module, inputs, target, reshape_transform=reshape)


@each_member
def test_only_those_are_skipped_that_cannot_be_right(name):
    _, inputs, result = explained(name)
    notes = result.scores.groupby("explainer")["note"].first()
    skipped = set(notes.index[notes.str.startswith("skipped")])
    assert not result.failures
    assert skipped == SKIPPED[name.split()[1]]
    for label in set(notes.index) - skipped:
        assert torch.from_numpy(result.attributions[label]).isfinite().all()
        assert result.attributions[label].shape == (2, *inputs.shape[2:])


@pytest.mark.parametrize("name", [n for n in MAKERS if "deeplift" not in SKIPPED[n.split()[1]]])
def test_deeplift_adds_up_and_plain_lrp_is_input_times_gradient(name):
    model, inputs, result = explained(name)
    maps = {label: torch.from_numpy(values) for label, values in result.attributions.items()}
    logits, predicted = Logits(model)(inputs).max(1)
    change = logits - Logits(model)(0 * inputs[:1])[0, predicted]
    assert_close(maps["deeplift"].sum((1, 2)), change, atol=1e-4, rtol=1e-3)
    if "efficientnet" not in name:
        expected = maps["input_x_gradient"]
        assert (maps["lrp"] - expected).norm() < 1e-2 * expected.norm()


@each_member
def test_gradcam_is_grad_cams_at_the_last_block(name):
    model, inputs = member(name)
    found = unit_range(maps_of(model, inputs, "gradcam", targets=1)).nan_to_num()
    assert found.max() == 1
    assert_close(found, grad_cam(name, model, LAST_BLOCKS[name], inputs, 1), atol=5e-3, rtol=0)


@pytest.mark.parametrize(
    ("name", "layer"), [("timm vit", "blocks.2.norm1"), ("timm swin", "layers.2.blocks.0.norm1")]
)
def test_the_layer_that_grad_cam_recommends_for_a_transformer_can_be_named(name, layer):
    model, inputs = member(name)
    found = unit_range(maps_of(model, inputs, {"name": "gradcam", "layer": layer}, targets=1))
    assert_close(found, grad_cam(name, model, layer, inputs, 1), atol=5e-3, rtol=0)


def test_the_grid_of_a_swin_that_pads_its_patches_is_found():
    model, inputs = member("hf swin")[0], images(1, 1, 36, 76)  # 9×19 patches end as 3×5
    tokens = model.swin.encoder(*model.swin.embeddings(inputs)).last_hidden_state
    logit = model.classifier(model.swin.layernorm(tokens).mean(1))[0, 1]
    coarse = (tokens * torch.autograd.grad(logit, tokens)[0].mean(1)).sum(2).relu()
    expected = nn.functional.interpolate(coarse.view(1, 1, 3, 5), (36, 76), mode="bilinear")
    assert expected.max() > 0
    assert_close(maps_of(model, inputs, "gradcam", targets=1), expected[0])
