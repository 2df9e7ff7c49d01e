import numpy as np
import quantus
import torch

from tests.helpers import Linear, cnn, images, maps_of, scores_of


def test_the_exact_attribution_scores_one_and_its_inverse_minus_one():
    weight, inputs = torch.randn(3, 20, 26), images()
    for sign in 1, -1:
        scores = scores_of(
            Linear(weight), inputs, sign * weight * inputs, "faithfulness_correlation", targets=1
        )
        np.testing.assert_allclose(scores, sign, atol=1e-6)


def test_it_agrees_with_quantus_within_sampling_error():
    model, inputs = cnn(channels=1), images(2, 1, 20, 20)
    maps = maps_of(model, inputs, "input_x_gradient", targets=0)
    np.random.seed(0)
    peer = quantus.FaithfulnessCorrelation(
        nr_runs=800,
        subset_size=40,
        perturb_baseline=0.0,
        return_aggregate=False,
        disable_warnings=True,
    )
    expected = peer(
        model, inputs.numpy(), np.array([0, 0]), maps[:, None].numpy(), device="cpu", softmax=False
    )
    scores = scores_of(
        model, inputs, maps, {"name": "faithfulness_correlation", "subsets": 800}, targets=0
    )
    np.testing.assert_allclose(scores, expected, atol=0.1)
    assert min(expected) > 0.3
