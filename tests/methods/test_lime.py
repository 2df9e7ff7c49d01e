import numpy as np
import pytest
import torch
from lime.lime_image import LimeImageExplainer
from sklearn.linear_model import Ridge

from tests.helpers import Linear, cnn, images, maps_of
from xaudit.bench.modalities.image import Images
from xaudit.methods.lime import weighted_ridge


def test_the_fit_is_scikit_learns_weighted_ridge():
    design, responses, weights = torch.rand(80, 7).round().double(), *torch.rand(2, 80).double()
    expected = Ridge(alpha=1.5).fit(design.numpy(), responses.numpy(), weights.numpy()).coef_
    np.testing.assert_allclose(
        weighted_ridge(design[None], responses[None], weights[None], 1.5)[0], expected
    )


def test_it_recovers_each_superpixels_term_of_a_linear_value():
    weight, inputs = torch.randn(1, 30, 30), images(1, 1, 30, 30)
    maps = maps_of(Linear(weight), inputs, {"name": "lime", "ridge": 1e-6}, outputs="value")
    segments, terms = Images().segments(inputs, 50), (weight * inputs)[:, 0]
    expected = torch.bincount(segments.flatten(), terms.flatten())[segments]
    assert segments.max() > 10
    torch.testing.assert_close(maps, expected, atol=1e-3, rtol=0)


def test_it_agrees_with_the_lime_package_on_the_same_superpixels():
    model, inputs = cnn(), images(1, 3, 32, 32)
    segments = Images().segments(inputs, 12)[0].numpy()

    def predict(batch):
        return model(torch.from_numpy(batch).permute(0, 3, 1, 2)).softmax(1).detach().numpy()

    found = LimeImageExplainer(random_state=0, feature_selection="none").explain_instance(
        inputs[0].permute(1, 2, 0).numpy(),
        predict,
        labels=[1],
        top_labels=None,
        hide_color=0,
        num_samples=3000,
        batch_size=500,
        segmentation_fn=lambda _: segments,
    )
    expected = np.vectorize(dict(found.local_exp[1]).get)(segments)
    maps = maps_of(model, inputs, {"name": "lime", "segments": 12, "samples": 3000}, targets=1)
    np.testing.assert_allclose(maps[0], expected, atol=0.08 * np.abs(expected).max())


@pytest.mark.parametrize("side", [32, 224])
def test_a_textured_image_still_has_many_superpixels(side):
    assert Images().segments(torch.rand(1, 3, side, side), 50).max() > 15
