import numpy as np
import pytest
import timm
import torch
import torchvision
from pytorch_grad_cam import (
    EigenCAM,
    GradCAM,
    GradCAMPlusPlus,
    HiResCAM,
    LayerCAM,
    ScoreCAM,
    XGradCAM,
)
from pytorch_grad_cam.utils.model_targets import ClassifierOutputTarget
from torch import nn
from torch.testing import assert_close

import xaudit
from tests.helpers import Linear, cnn, images, maps_of


def unit_range(maps):
    maps = maps - maps.amin((1, 2), keepdim=True)
    return maps / maps.amax((1, 2), keepdim=True)


def library_cam(kind, model, layer, inputs, target, **options):
    with kind(model, [layer], **options) as cam:
        return torch.from_numpy(cam(inputs, [ClassifierOutputTarget(target)] * len(inputs)))


def by_hand(activations, gradient, shape):
    coarse = (gradient.mean((2, 3), keepdim=True) * activations).sum(1, keepdim=True).relu()
    return nn.functional.interpolate(coarse, shape, mode="bilinear")[:, 0].detach()


@pytest.mark.parametrize(("name", "peer"), [("gradcam", GradCAM), ("gradcam_pp", GradCAMPlusPlus)])
def test_cams_agree_with_grad_cam_on_a_resnet(name, peer):
    model, inputs = torchvision.models.resnet18(num_classes=4).eval(), images(2, 3, 96, 128)
    model.fc.weight.data.add_(0.02).mul_(
        30
    )  # gradients large enough to dwarf the library's epsilon
    expected = library_cam(peer, model, model.layer4, inputs, 2)
    assert_close(unit_range(maps_of(model, inputs, name, targets=2)), expected, atol=2e-3, rtol=0)


@pytest.mark.parametrize(
    ("name", "peer"),
    [
        ("xgradcam", XGradCAM),
        ("hirescam", HiResCAM),
        ("layercam", LayerCAM),
        ("scorecam", ScoreCAM),
    ],
)
def test_cams_agree_with_grad_cam_where_the_gradient_varies_over_the_layer(name, peer):
    model, inputs = cnn(), images()
    maps = unit_range(maps_of(model, inputs, {"name": name, "layer": "2"}, targets=1))
    assert_close(maps, library_cam(peer, model, model[2], inputs, 1), atol=1e-3, rtol=0)
    assert (maps - library_cam(GradCAM, model, model[2], inputs, 1)).abs().max() > 0.1


@pytest.mark.parametrize("size", [(4, 6), (20, 26)])  # with fewer and more cells than channels
def test_eigencam_is_grad_cams_but_for_the_sign_that_svd_leaves_open(size):
    model, inputs = cnn(), images(4, 3, *size)
    maps = unit_range(maps_of(model, inputs, "eigencam"))

    class Flipped(EigenCAM):
        def get_cam_image(self, *arguments):
            return -super().get_cam_image(*arguments)

    either = torch.stack([library_cam(k, model, model[4], inputs, 0) for k in (EigenCAM, Flipped)])
    assert (either - maps).abs().amax((2, 3)).amin(0).max() < 1e-3


def test_eigencam_lights_up_the_object_and_never_its_background():
    model, inputs = cnn(), torch.zeros(8, 3, 20, 26)
    model[1].bias.data -= 2  # so that the background excites nothing
    inputs[:, :, 6:12, 8:16] = 20 * torch.randn(8, 3, 1, 1)
    maps = maps_of(model, inputs, {"name": "eigencam", "layer": "2"})
    assert (maps[:, 5:13, 7:17].amax((1, 2)) > 0).all()
    assert (maps[:, 17, 22] == 0).all()


def test_xgradcam_is_calm_where_a_channel_adds_up_to_nothing():
    model, inputs = cnn(), images(1)
    model[0].bias.data -= model[0](inputs).mean((0, 2, 3))
    maps, plain = (
        maps_of(model, inputs, {"name": n, "layer": "0"}) for n in ("xgradcam", "gradcam")
    )
    assert 0 < maps.max() < 10 * plain.max()


@pytest.mark.parametrize("size", [48, 80])
def test_a_vit_is_read_before_its_last_block_on_an_inferred_grid(size):
    model = timm.create_model("vit_tiny_patch16_224", img_size=size, depth=2, num_classes=3).eval()
    inputs, side = images(2, 3, size, size), size // 16
    tokens = model.blocks[0](model._pos_embed(model.patch_embed(inputs)))
    logits = model.forward_head(model.norm(model.blocks[1](tokens)))
    (gradient,) = torch.autograd.grad(logits[:, 1].sum(), tokens)
    grids = (
        each[:, 1:].unflatten(1, (side, side)).permute(0, 3, 1, 2) for each in (tokens, gradient)
    )
    expected = by_hand(*grids, (size, size))
    assert expected.max() > 0
    assert_close(
        maps_of(model, inputs, "gradcam", targets=1),
        expected,
        atol=1e-3 * float(expected.max()),
        rtol=0,
    )


@pytest.mark.parametrize("layer", [0, 1])
def test_a_named_layer_gives_its_own_activations_despite_folding_and_an_in_place_relu(layer):
    model, inputs = cnn(), images()
    activations = model[: layer + 1](inputs)
    (gradient,) = torch.autograd.grad(
        model[layer + 1 :](activations.clone())[:, 0].sum(), activations
    )
    maps = maps_of(model, inputs, {"name": "gradcam", "layer": str(layer)}, targets=0)
    assert_close(maps, by_hand(activations, gradient, (20, 26)))


@pytest.mark.parametrize("name", ["gradcam", "gradcam_pp", "xgradcam", "hirescam", "layercam"])
def test_a_cam_that_is_negative_everywhere_is_zeros(name):
    model = nn.Sequential(
        nn.Conv2d(3, 2, 3), nn.ReLU(), nn.AdaptiveAvgPool2d(1), nn.Flatten(), nn.Linear(2, 2)
    )
    nn.init.constant_(model[-1].weight, -1)
    assert (maps_of(model, images(), name, targets=0) == 0).all()


def test_a_model_without_a_spatial_layer_is_skipped_with_the_reason():
    model = Linear(torch.randn(3, 20, 26))
    result = xaudit.evaluate(model, images(), explainers=["gradcam"], metrics=["deletion"])
    assert set(result.scores["note"]) == {"skipped: the model has no spatial layer"}
    assert np.isnan(result.leaderboard["mean"][0])
    assert not result.failures


def test_a_misspelt_layer_names_the_nearest():
    model = torchvision.models.resnet18()
    with pytest.raises(xaudit.InputError, match=r"'layer_4'\. Did you mean 'layer4'"):
        maps_of(model, images(1, 3, 64, 64), {"name": "gradcam", "layer": "layer_4"})
