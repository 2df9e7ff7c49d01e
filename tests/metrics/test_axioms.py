import numpy as np
import pytest
import torch
from captum.attr import IntegratedGradients, Saliency
from torch import nn

from tests.helpers import Linear, cnn, images, scores_of


@pytest.mark.parametrize("explainer", ["saliency", "gradcam"])
def test_gradients_do_not_see_a_shift_that_the_model_takes_off(explainer):
    scores = scores_of(cnn(), images(), explainer, "input_invariance")
    assert np.nanmax(scores) < 1e-3


def test_input_times_gradient_moves_by_the_shift_times_the_weights():
    weight, inputs = torch.randn(3, 20, 26), images()
    before, after = ((weight * x).sum(1).flatten(1) for x in (inputs, inputs - 1))
    correlations = np.array([np.corrcoef(a, b)[0, 1] for a, b in zip(before, after, strict=True)])
    scores = scores_of(Linear(weight), inputs, "input_x_gradient", "input_invariance")
    np.testing.assert_allclose(scores, np.sqrt(2 - 2 * correlations), atol=1e-5)


def test_non_sensitivity_counts_both_kinds_of_error():
    weight, inputs = torch.zeros(1, 28, 28), images(2, 1, 28, 28).abs() + 1
    weight[:, :7] = 1
    everywhere, exact = torch.ones_like(inputs), weight * inputs
    for maps, expected in (exact, 0), (everywhere, 20 / 28), (0 * exact, 8 / 28):
        np.testing.assert_allclose(
            scores_of(Linear(weight), inputs, maps, "non_sensitivity"), expected
        )


@pytest.mark.parametrize(
    "explainer",
    ["deeplift_shap", {"name": "shapley_sampling", "segments": 6, "permutations": 2}],
    ids=["baselines", "superpixels"],
)
def test_complete_explainers_have_no_gap(explainer):
    assert scores_of(cnn(), images(), explainer, "completeness_gap").max() < 1e-3


def test_a_captum_object_starts_from_zero_and_follows_the_shift():
    model, rows = nn.Sequential(nn.Linear(4, 2)), torch.randn(12, 4) + 2
    entry = {"name": IntegratedGradients(model), "n_steps": 2}
    assert scores_of(model, rows, entry, "completeness_gap").max() < 1e-3
    assert np.isnan(scores_of(model, rows, entry | {"baselines": 1.0}, "completeness_gap")).all()
    entry = {"name": Saliency((model := cnn()).forward)}
    assert scores_of(model, images(), entry, "input_invariance").max() < 1e-3
