import numpy as np
import torch

from tests.helpers import Linear, cnn, images, maps_of, scores_of


def test_adcc_is_the_harmonic_mean_of_its_three_parts():
    model, inputs = cnn(), images(2)
    maps = maps_of(model, inputs, "saliency", targets=0).flatten(1)
    light = (maps - maps.amin(1, True)) / (maps.amax(1, True) - maps.amin(1, True))
    dimmed = inputs * light.view(2, 1, 20, 26)
    again = maps_of(model, dimmed, "saliency", targets=0).flatten(1)
    coherency = [(1 + np.corrcoef(a, b)[0, 1]) / 2 for a, b in zip(maps, again, strict=True)]
    before, after = (model(x).softmax(1)[:, 0].detach() for x in (inputs, dimmed))
    parts = np.array([coherency, 1 - light.mean(1), (after / before).clamp(max=1)])
    scores = scores_of(model, inputs, "saliency", "adcc", targets=0)
    np.testing.assert_allclose(scores, 3 / (1 / parts).sum(0), atol=1e-4)


def test_fake_cam_wins_average_drop_and_loses_adcc():
    model, inputs = Linear(torch.rand(3, 20, 26) / 500), images().abs()
    drop, adcc = (
        [scores_of(model, inputs, each, name) for each in ("fake_cam", "input_x_gradient")]
        for name in ("average_drop", "adcc")
    )
    assert (drop[0] < 0.002).all()
    assert (drop[1] > 0.02).all()
    assert (adcc[0] < 0.01).all()
    assert (adcc[1] > 0.5).all()


def test_adcc_of_several_targets_is_that_of_each_alone():
    model, inputs, rise = cnn(), images(2), {"name": "rise", "masks": 30}
    together = scores_of(model, inputs, rise, "adcc", explain=[0, 1]).reshape(2, 2)
    alone = [scores_of(model, inputs, rise, "adcc", explain=each) for each in (0, 1)]
    np.testing.assert_allclose(together.T, alone, atol=1e-4)
