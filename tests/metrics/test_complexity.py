import numpy as np
import quantus
import torch

from tests.helpers import cnn, images, scores_of


def test_sparseness_agrees_with_quantus():
    model, inputs, maps = cnn(channels=1), images(3, 1, 16, 16), torch.randn(3, 1, 16, 16) ** 3
    peer = quantus.Sparseness(disable_warnings=True)
    expected = peer(model, inputs.numpy(), np.zeros(3, int), maps.numpy(), device="cpu")
    np.testing.assert_allclose(scores_of(model, inputs, maps, "sparseness"), expected, atol=1e-4)


def test_a_uniform_map_has_none():
    np.testing.assert_allclose(scores_of(cnn(), images(), "constant", "sparseness"), 0)
