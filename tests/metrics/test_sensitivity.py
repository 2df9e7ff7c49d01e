import numpy as np
import pytest
import quantus
import torch

from tests.helpers import Linear, cnn, images, scores_of


def test_closed_forms_for_a_map_that_is_the_input():
    model, inputs = Linear(torch.ones(1, 60, 60)), images(3, 1, 60, 60)
    spread = inputs.flatten(1).std(1).numpy()
    noise = 0.02 * np.ptp(inputs.flatten(1).numpy(), axis=1) / 3**0.5
    mean, worst, ratio = (
        scores_of(model, inputs, "input_x_gradient", metric)
        for metric in ("avg_sensitivity", "max_sensitivity", "local_lipschitz")
    )
    np.testing.assert_allclose(mean, noise / spread, rtol=0.02)
    np.testing.assert_allclose(ratio, 1 / spread, rtol=0.02)
    assert (mean < worst).all()
    assert (worst < 1.05 * mean).all()


def test_independent_maps_are_root_two_apart_and_a_fixed_map_not_at_all():
    model, inputs = cnn(), images()
    np.testing.assert_allclose(
        scores_of(model, inputs, "random", "avg_sensitivity"), 2**0.5, rtol=0.03
    )
    assert (scores_of(model, inputs, "center", "max_sensitivity") == 0).all()


@pytest.mark.parametrize(
    ("name", "peer"),
    [("avg_sensitivity", quantus.AvgSensitivity), ("max_sensitivity", quantus.MaxSensitivity)],
)
def test_they_agree_with_quantus_on_standardised_maps(name, peer):
    model, inputs = cnn(channels=1), images(1, 1, 48, 48)

    def explain(model, inputs, targets, **_):
        batch = torch.tensor(inputs, dtype=torch.float32, requires_grad=True)
        maps = torch.autograd.grad(model(batch)[:, 0].sum(), batch)[0].abs()
        return ((maps - maps.mean()) / maps.std()).numpy()

    np.random.seed(0)
    radius = 0.02 * float(inputs.max() - inputs.min())
    metric = peer(nr_samples=30, lower_bound=radius, disable_warnings=True)
    expected = metric(
        model, inputs.numpy(), np.array([0]), explain_func=explain, device="cpu", a_batch=None
    )
    scores = scores_of(model, inputs, "saliency", {"name": name, "neighbors": 30}, targets=0)
    np.testing.assert_allclose(scores, expected, rtol=0.07)
