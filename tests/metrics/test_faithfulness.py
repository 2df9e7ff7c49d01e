import numpy as np
import pytest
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


@pytest.mark.parametrize("name", ["sensitivity_n", "faithfulness_estimate", "monotonicity"])
@pytest.mark.parametrize("sign", [1, -1])
def test_each_correlation_tells_the_exact_attribution_from_its_inverse(name, sign):
    # All its terms are positive, so the logit rises in any order.
    weight, inputs = torch.rand(3, 20, 26), images().abs()
    scores = scores_of(Linear(weight / 100), inputs, sign * weight * inputs, name, targets=1)
    np.testing.assert_allclose(scores, sign, atol=1e-4)


def test_infidelity_is_nil_for_the_exact_attribution_and_whole_for_its_inverse():
    weight, inputs = torch.randn(3, 20, 26), images()
    for scale, expected in (7, 0), (-1, 1):
        scores = scores_of(Linear(weight), inputs, scale * weight * inputs, "infidelity", targets=1)
        np.testing.assert_allclose(scores, expected, atol=1e-6)


@pytest.mark.parametrize("name", ["sensitivity_n", "faithfulness_estimate", "monotonicity"])
def test_they_score_the_exact_attribution_of_a_table_as_perfect(name):
    rows, weights = np.random.default_rng(0).normal(size=(30, 7)), np.arange(7) - 2.5
    terms = (rows - rows.mean(0)) * weights
    scores = scores_of(lambda x: x @ weights, rows, terms, name, outputs="value")
    np.testing.assert_allclose(scores, 1, atol=1e-4)
