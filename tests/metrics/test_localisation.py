import numpy as np
import pytest
import quantus
import torch

import xaudit
from tests.helpers import cnn, images, scores_of

LEFT = torch.tensor([[[1, 1, 0], [1, 0, 0]]])


@pytest.mark.parametrize(
    ("metric", "values", "expected"),
    [
        ("lung_focus", [[9, 1, 6], [4, 2, 0]], (6 + 1) / (6 + 3 + 1)),
        ("lung_focus", [[1009, 1001, 1006], [1004, 1002, 1000]], 0.7),
        ("lung_focus", [[5, 5, 5], [5, 5, 1]], 3 / 5),  # nothing exceeds the median
        ("relevance_mass", [[3, -9, 1], [0, -2, 4]], 3 / 8),
        ("pointing_game", [[3, -9, 1], [0, -2, 4]], 0),
        ("pointing_game", [[3, -9, 1], [5, -2, 4]], 1),
    ],
)
def test_worked_examples(metric, values, expected):
    assert scores_of(cnn(), images(1, 3, 2, 3), torch.tensor([values]), metric, masks=LEFT)[
        0
    ] == pytest.approx(expected)


@pytest.mark.parametrize(
    ("name", "peer"),
    [("relevance_mass", quantus.RelevanceMassAccuracy), ("pointing_game", quantus.PointingGame)],
)
def test_they_agree_with_quantus_on_positive_maps(name, peer):
    model, inputs, maps = cnn(channels=1), images(12, 1, 16, 16), torch.rand(12, 1, 16, 16)
    masks = (torch.rand(12, 1, 16, 16) < 0.5).float()
    arrays = inputs.numpy(), np.zeros(12, int), maps.numpy(), masks.numpy()
    expected = peer(disable_warnings=True)(model, *arrays, device="cpu")
    np.testing.assert_allclose(
        scores_of(model, inputs, maps, name, masks=masks), np.float64(expected), atol=1e-6
    )


def test_a_flat_map_points_at_chance():
    masks = torch.zeros(400, 8, 8)
    masks[:, :2] = 1
    hits = scores_of(cnn(), images(400, 3, 8, 8), "constant", "pointing_game", masks=masks)
    assert hits.mean() == pytest.approx(0.25, abs=0.07)


@pytest.mark.parametrize("metric", ["lung_focus", "relevance_mass", "pointing_game"])
def test_an_empty_or_missing_mask_is_undefined_for_its_sample_alone(metric):
    masks = torch.ones(3, 20, 26)
    masks[0], masks[2] = 0, torch.nan
    result = xaudit.evaluate(
        cnn(), images(), explainers=["center"], metrics=[metric], masks=masks, batch_size=3
    )
    assert list(result.scores["note"]) == ["the mask is empty", "", "the sample has no mask"]
    assert list(result.leaderboard.loc[0, ["mean", "n", "n_undefined"]]) == [1, 1, 2]


def test_the_lung_is_the_default_region_and_another_can_be_named():
    model, inputs, maps = cnn(), images(1, 3, 2, 3), torch.tensor([[[1, 1, 1], [1, 0, 0]]])
    masks = {"heart": 1 - LEFT, "lung": LEFT}
    assert scores_of(model, inputs, maps, "relevance_mass", masks=masks) == 0.75
    assert (
        scores_of(model, inputs, maps, {"name": "relevance_mass", "region": "heart"}, masks=masks)
        == 0.25
    )
    with pytest.raises(xaudit.InputError, match="Did you mean 'heart'"):
        scores_of(model, inputs, maps, {"name": "lung_focus", "region": "hart"}, masks=masks)
