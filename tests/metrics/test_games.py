import numpy as np
import pytest
import quantus
import torch
from torchvision.transforms.functional import gaussian_blur

import xaudit
from tests.helpers import Linear, cnn, images, scores_of
from xaudit.bench.modalities.image import Images, blur


@pytest.mark.parametrize(("target", "sign"), [(1, 1), (0, -1)])
@pytest.mark.parametrize("steps", [1, 7, 35, 100])
def test_closed_forms_on_a_linear_model_with_one_logit(steps, target, sign):
    weight, inputs, maps = torch.randn(3, 5, 7) / 3, images(1, 3, 5, 7), torch.randn(1, 5, 7)
    terms = (weight * inputs).sum(1).flatten()[maps.flatten().argsort(descending=True)]
    moved = np.r_[0, terms.cumsum(0)][np.linspace(0, 35, min(steps, 35) + 1).round().astype(int)]

    def area(logits):
        return np.trapezoid(1 / (1 + np.exp(-sign * (logits + 0.2))), dx=1 / (len(logits) - 1))

    for game, logits in ("insertion", moved), ("deletion", moved[-1] - moved):
        metric = {"name": game, "steps": steps, "fill": "zero"}
        score = scores_of(Linear(weight, 0.2), inputs, maps, metric, targets=target)
        assert score[0] == pytest.approx(area(logits), abs=1e-6)


def test_topk_drop_removes_the_highest_signed_tenth():
    weight, inputs, maps = torch.randn(3, 10, 10) / 9, images(1, 3, 10, 10), torch.randn(1, 10, 10)
    terms = (weight * inputs).sum(1).flatten()
    left = terms.sum() - terms[maps.flatten().topk(10).indices].sum()
    score = scores_of(Linear(weight), inputs, maps, "topk_drop", targets=1)
    assert score[0] == pytest.approx(float(terms.sum().sigmoid() - left.sigmoid()), abs=1e-6)


def test_the_deletion_curve_is_quantus_pixel_flipping_on_one_channel():
    model, inputs, maps = cnn(channels=1), images(2, 1, 16, 16), torch.rand(2, 1, 16, 16)
    flipping = quantus.PixelFlipping(
        features_in_step=32, perturb_baseline=0.0, disable_warnings=True
    )
    expected = flipping(model, inputs.numpy(), np.array([1, 1]), maps.numpy(), device="cpu")
    result = xaudit.evaluate(
        model,
        inputs,
        attributions={"mine": maps},
        metrics=[{"name": "deletion", "steps": 8}],
        targets=1,
    )
    np.testing.assert_allclose(np.stack(result.run.curves["curve"])[:, 1:], expected, atol=1e-5)


def test_insertion_starts_from_rises_blur():
    model, inputs = cnn(), images(1, 3, 224, 224) + torch.randn(1, 3, 224, 224)
    blurred = gaussian_blur(inputs, 11, 5.0)
    torch.testing.assert_close(blur(inputs), blurred)
    torch.testing.assert_close(
        blur(inputs[..., :90, :120]), gaussian_blur(inputs[..., :90, :120], 5, 5 * 90 / 224)
    )
    result = xaudit.evaluate(
        model, inputs, explainers=["center"], metrics=[{"name": "insertion", "steps": 2}], targets=0
    )
    ends = model(torch.cat([blurred, inputs])).softmax(1)[:, 0].detach()
    np.testing.assert_allclose(result.run.curves["curve"][0][[0, -1]], ends, atol=1e-5)


def test_superpixels_move_whole_ranked_by_their_mean():
    weight, inputs, maps = torch.randn(3, 30, 30) / 20, images(3, 3, 30, 30), torch.randn(3, 30, 30)
    metric = {"name": "deletion", "unit": "superpixel"}
    scores = scores_of(Linear(weight), inputs, maps, metric, targets=1, batch_size=3)
    for score, image, values, groups in zip(
        scores, inputs, maps, Images().segments(inputs, 50), strict=True
    ):
        order = sorted(groups.unique(), key=lambda group: -values[groups == group].mean())
        terms = torch.tensor(
            [0, *((weight * image).sum(0)[groups == group].sum() for group in order)]
        )
        curve = (terms.sum() - terms.cumsum(0)).sigmoid()
        assert score == pytest.approx(float(torch.trapezoid(curve)) / len(order), abs=1e-5)


def test_ties_break_at_random_so_a_constant_map_scores_like_noise():
    weight = torch.zeros(1, 16, 16)
    weight[:, :4] = 0.1  # reading order would remove all of this first
    model, inputs = Linear(weight, -3), 1 + torch.randn(100, 1, 16, 16) / 100
    constant, noise = (
        scores_of(model, inputs, name, "deletion") for name in ("constant", "random")
    )
    assert constant.mean() == pytest.approx(noise.mean(), abs=0.015)
    assert constant.std() == pytest.approx(noise.std(), rel=0.3)


@pytest.mark.parametrize("game", ["insertion", "deletion"])
def test_nan_on_the_blank_input_alone_is_undefined_and_not_a_shorter_curve(game):
    model = cnn()

    def standardising(batch):
        return model(batch / batch.std((1, 2, 3), keepdim=True))

    metric = {"name": game, "steps": 4, "fill": "zero"}
    result = xaudit.evaluate(standardising, images(), explainers=["center"], metrics=[metric])
    assert set(result.scores["note"]) == {"the model returned NaN on a perturbed input"}
