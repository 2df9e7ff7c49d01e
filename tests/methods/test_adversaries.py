from itertools import permutations

import numpy as np
import pytest
import torch

import xaudit
from tests.helpers import Linear, cnn, images, maps_of, scores_of


def test_anatomy_prior_is_the_mean_mask_of_the_others_and_skips_missing_ones():
    masks = (torch.rand(4, 20, 26) < 0.5).float()
    masks[3] = torch.nan
    maps = maps_of(cnn(), images(4), "anatomy_prior", masks=masks)
    torch.testing.assert_close(maps[0], masks[1:3].mean(0))
    torch.testing.assert_close(maps[3], masks[:3].mean(0))


def test_anatomy_prior_is_never_served_stale_when_another_samples_mask_changes():
    model, inputs, masks = cnn(), images(2), torch.rand(2, 20, 26) < 0.5

    def first_score():
        return scores_of(
            model, inputs, "anatomy_prior", "relevance_mass", masks=masks, model_id="m"
        )[0]

    assert first_score() < 0.7
    masks[1] = masks[0]
    assert first_score() == 1


def test_one_hot_reaches_the_highest_sparseness():
    np.testing.assert_allclose(scores_of(cnn(), images(), "one_hot", "sparseness"), 1 - 1 / 520)


def test_fake_cam_is_uniform_but_for_one_pixel():
    maps = maps_of(cnn(), images(), "fake_cam")
    assert ((maps == 1).sum((1, 2)) == 519).all()
    assert (maps[:, 0, 0] == 0).all()


@pytest.mark.parametrize(("game", "best"), [("deletion", np.min), ("insertion", np.max)])
def test_game_optimizer_finds_the_best_of_all_orders_on_a_linear_model(game, best):
    model, inputs = Linear(torch.randn(3, 8, 8) / 6), images(1, 3, 8, 8)
    metric = {"name": game, "steps": 4}
    orders = {
        str(order): torch.tensor(order)
        .view(1, 2, 2)
        .repeat_interleave(4, 1)
        .repeat_interleave(4, 2)
        for order in permutations(range(4))
    }
    areas = xaudit.evaluate(model, inputs, attributions=orders, metrics=[metric]).scores["score"]
    found = scores_of(model, inputs, {"name": "game_optimizer", "game": game, "cells": 2}, metric)
    assert found[0] == pytest.approx(best(areas))


@pytest.mark.parametrize("budget", [194, 500, 2600])
def test_game_optimizer_keeps_to_its_budget_and_beats_the_methods(budget):
    model, inputs = cnn(), images(1, 3, 28, 28)

    def rows(explainer):
        return xaudit.evaluate(
            model, inputs, explainers=[explainer], metrics=["sparseness"]
        ).manifest.model_rows

    optimizer, deletion = (
        {"name": "game_optimizer", "budget": budget},
        {"name": "deletion", "steps": 49},
    )
    assert 0.7 * budget < rows(optimizer) - rows("constant") <= budget
    assert scores_of(model, inputs, optimizer, deletion) < scores_of(
        model, inputs, "gradcam", deletion
    )


def test_a_budget_too_small_to_order_the_patches_is_refused():
    with pytest.raises(xaudit.InputError, match="49 patches takes at least 194"):
        maps_of(cnn(), images(), {"name": "game_optimizer", "budget": 100})
