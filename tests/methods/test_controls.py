import numpy as np
import pytest
import torch
from scipy import ndimage

from tests.helpers import cnn, images, maps_of


def test_edges_is_the_sobel_magnitude():
    inputs = images(1)
    grey = inputs[0].mean(0).numpy()
    expected = np.hypot(
        ndimage.sobel(grey, 0, mode="nearest"), ndimage.sobel(grey, 1, mode="nearest")
    )
    np.testing.assert_allclose(maps_of(cnn(), inputs, "edges")[0], expected, atol=1e-5)


def test_center_falls_by_one_sigma_a_quarter_of_the_way_out():
    (blob,) = maps_of(cnn(), images(1, 3, 21, 41), "center")
    assert blob[10, 20] == 1
    assert blob[10, 30] == pytest.approx(np.exp(-0.5 * (10 / 10.25) ** 2))


def test_random_maps_differ_by_sample_and_seed_and_only_one_is_smooth():
    model, inputs = cnn(), images(2, 3, 56, 56)
    rough, smooth = (maps_of(model, inputs, name) for name in ("random", "smooth_random"))
    assert rough.diff().abs().mean() > 5 * smooth.diff().abs().mean()
    assert not torch.equal(*smooth)
    assert not torch.equal(rough, maps_of(model, inputs, "random", seed=1))
