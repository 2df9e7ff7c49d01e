import numpy as np
import torch

from tests.helpers import Linear, images, scores_of
from xaudit.bench.modalities.image.imputation import imputed


def test_a_hole_in_a_ramp_is_filled_with_the_ramp():
    ramp = np.add.outer(np.arange(12.0), 3 * np.arange(15.0))[None]
    hole = np.zeros((12, 15), bool)
    hole[2:9, 1:13] = True
    np.testing.assert_allclose(imputed(np.where(hole, 99, ramp), hole), ramp)


def test_a_pixel_at_the_edge_reads_only_its_true_neighbours():
    image, hole = np.random.default_rng(0).random((1, 4, 5)), np.zeros((4, 5), bool)
    hole[1, 0] = True
    beside, corners = image[0, [0, 2, 1], [0, 0, 1]].sum(), image[0, [0, 2], 1].sum()
    np.testing.assert_allclose(imputed(image, hole)[0, 1, 0], (2 * beside + corners) / 8)


def test_road_erases_a_spot_only_if_the_map_finds_it():
    spot = torch.zeros(3, 20, 26)
    spot[:, 5:9, 5:9] = 1
    model, entry = Linear(spot / 16, -1.0), {"name": "road", "noise": 0}
    inputs = spot[None].clone()
    np.testing.assert_allclose(scores_of(model, inputs, inputs, entry), 1 / (1 + np.e), atol=1e-6)
    np.testing.assert_allclose(scores_of(model, inputs, -inputs, entry), 1 / (1 + np.e**-2))


def test_irof_is_the_area_over_superpixel_deletion():
    model, inputs = Linear(torch.randn(3, 20, 26) / 20), images()
    maps = torch.rand_like(inputs)
    area = scores_of(model, inputs, maps, {"name": "deletion", "unit": "superpixel"}, targets=1)
    start = model(inputs).sigmoid()[:, 0].detach().numpy()
    scores = scores_of(model, inputs, maps, "irof", targets=1)
    np.testing.assert_allclose(scores, 1 - area / start, atol=1e-5)
