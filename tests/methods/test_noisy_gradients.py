import captum.attr as captum
import pytest
import torch
from torch.testing import assert_close

import xaudit
from tests.helpers import Linear, cnn, images, maps_of


def half_square(x):
    """Its gradient is its input, so the noise shows as it is."""
    return x.square().flatten(1).sum(1) / 2


def test_a_linear_model_has_its_weights_and_no_variance():
    weight, inputs = torch.randn(3, 20, 26), images()
    assert_close(maps_of(Linear(weight), inputs, "smoothgrad")[0], weight.abs().sum(0))
    assert maps_of(Linear(weight), inputs, "vargrad").max() == 0


def test_the_noise_follows_each_images_range_and_each_columns():
    entry, inputs = {"name": "vargrad", "samples": 403, "noise": 0.1}, images(2, 1)
    inputs[1] *= 7
    found = maps_of(half_square, inputs, entry, outputs="value").mean((1, 2))
    assert_close(
        found, (0.1 * (inputs.amax((1, 2, 3)) - inputs.amin((1, 2, 3)))) ** 2, rtol=0.02, atol=0
    )
    rows = torch.rand(40, 3) * torch.tensor([1, 100, 0])
    found = maps_of(half_square, rows, entry, outputs="value").mean(0)
    assert_close(found, (0.1 * (rows.amax(0) - rows.amin(0))) ** 2, rtol=0.04, atol=0)


@pytest.mark.parametrize("name", ["smoothgrad", "vargrad"])
def test_it_converges_to_captums_noise_tunnel(name):
    model, inputs = cnn(), images(1, 3, 8, 10)
    deviation = 0.15 * float(inputs.max() - inputs.min())
    expected = captum.NoiseTunnel(captum.Saliency(model)).attribute(
        inputs, name, nt_samples=3000, stdevs=deviation, target=1, abs=False
    )
    expected = expected.abs().sum(1)
    found = maps_of(model, inputs, {"name": name, "samples": 3000}, targets=1)
    assert (found - expected).norm() < 0.05 * expected.norm()


def test_both_share_their_model_calls():
    model, inputs = cnn(), images()
    one, both = (
        xaudit.evaluate(model, inputs, explainers=names, metrics=["sparseness"]).manifest.model_rows
        for names in (["smoothgrad"], ["smoothgrad", "vargrad"])
    )
    assert 3 * 50 < one == both < 3 * 50 + 15
