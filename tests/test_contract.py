"""What every registered plugin promises."""

import copy
import random

import numpy as np
import pytest
import torch

import xaudit
from tests.helpers import cnn, images, maps_of, scores_of
from xaudit import api  # noqa: F401
from xaudit.bench.registry import DATASETS, EXPLAINERS, METRICS, MODELS
from xaudit.reports.references import CITATION, REFERENCES

SMALL = {"masks": 30, "samples": 60, "steps": 6, "subsets": 12, "neighbors": 2, "budget": 200}


def small(plugin):
    sizes = {name: size for name, size in SMALL.items() if name in plugin.schema.model_fields}
    return {"name": plugin.name} | sizes


NOT_FOR_IMAGES = {
    *["discrete_integrated_gradients", "tree_shap", "model_reliance", "ice", "counterfactual"],
    *["rules", "word_prior", "prediction_gap_important", "prediction_gap_unimportant"],
}
EVERY = [*EXPLAINERS, *METRICS, *DATASETS, *MODELS]
# tests/test_contract_flat.py holds the same promises on tables and texts.
ON_IMAGES = [plugin for plugin in EXPLAINERS if plugin.name not in NOT_FOR_IMAGES]
SCORING_IMAGES = [plugin for plugin in METRICS if plugin.name not in NOT_FOR_IMAGES]


def each(registry):
    return pytest.mark.parametrize("plugin", list(registry), ids=lambda plugin: plugin.name)


def masks_for(inputs):
    return torch.rand_like(inputs[:, 0]) < 0.4


@each(EVERY)
def test_it_describes_itself_and_its_citations_are_listed(plugin):
    assert plugin.summary.endswith(".")
    assert set(CITATION.findall(plugin.summary)) <= set(REFERENCES)


@each(ON_IMAGES)
@pytest.mark.parametrize("shape", [(3, 20, 26), (1, 17, 11)])
def test_an_explainer_gives_a_finite_value_for_each_pixel(plugin, shape):
    inputs = images(2, *shape)
    maps = maps_of(cnn(channels=shape[0]), inputs, small(plugin), masks=masks_for(inputs))
    assert maps.shape == (2, *shape[1:])
    assert maps.isfinite().all()


@each(ON_IMAGES)
def test_a_map_is_the_same_in_any_batch_and_order(plugin):
    model, inputs = cnn(), images(4)
    masks, entry = masks_for(inputs), small(plugin)
    alone = maps_of(model, inputs, entry, masks=masks, batch_size=1)
    together = maps_of(model, inputs.flip(0), entry, masks=masks.flip(0), batch_size=4).flip(0)
    torch.testing.assert_close(together, alone, atol=1e-4 * float(alone.abs().max()), rtol=0)


@each(ON_IMAGES)
def test_an_explainer_sees_the_model_only_if_it_says_so(plugin):
    inputs = images(2)
    options = {"masks": masks_for(inputs), "targets": 0}
    first, second = (maps_of(cnn(), inputs, small(plugin), **options) for _ in range(2))
    assert torch.equal(first, second) != plugin.sees_model


@each([metric for metric in SCORING_IMAGES if "similar" not in metric.reads])
def test_a_score_is_in_bounds_and_the_same_alone_or_in_any_batch_or_grid(plugin):
    model, inputs, rise = cnn(), images(4), {"name": "rise", "masks": 30}
    masks = masks_for(inputs)
    crowded = xaudit.evaluate(
        model,
        inputs,
        explainers=["saliency", rise],
        metrics=[small(metric) for metric in SCORING_IMAGES],
        masks=masks,
        truth=inputs,
        batch_size=4,
    ).scores.query("explainer == 'rise' and metric == @plugin.name")["score"]
    alone = [
        scores_of(model, inputs[[i]], rise, small(plugin), masks=masks[[i]], truth=inputs[[i]])
        for i in range(4)
    ]
    assert crowded.clip(*plugin.bounds).equals(crowded)
    assert crowded.notna().all()
    np.testing.assert_allclose(crowded, np.concatenate(alone), atol=1e-3, rtol=1e-3)


@each(SCORING_IMAGES)
@pytest.mark.parametrize(("change", "scale", "offset"), [("scale", 64, 0), ("offset", 1, 2)])
def test_a_metric_ignores_what_it_declares_and_nothing_else(
    plugin, change, scale, offset, monkeypatch
):
    def explain(case, *, scale: float, offset: float):
        # Multiples of 1/256, so that neither change rounds.
        values = case.inputs.sum(1) + case.random.uniform("noise", *case.shape)
        return (values * 256).round() / 256 * scale + offset

    monkeypatch.setattr(EXPLAINERS, "_plugins", {})
    EXPLAINERS.register()(explain)
    model, inputs = cnn(), images(6)
    masks = masks_for(inputs)
    before, after = (
        scores_of(
            model,
            inputs,
            {"name": "explain", "scale": a, "offset": b},
            small(plugin),
            masks=masks,
            truth=inputs,
        )
        for a, b in [(1, 0), (scale, offset)]
    )
    assert np.allclose(before, after, atol=1e-9, equal_nan=True) == (change in plugin.ignores)


@each(SCORING_IMAGES)
@pytest.mark.parametrize("fill", [1.0, 0.0, -1.0])
def test_a_flat_map_gets_a_score_or_a_note(plugin, fill):
    inputs = images(2)
    maps = {"flat": torch.full_like(inputs, fill), "negative": -1 - inputs.abs()}
    result = xaudit.evaluate(
        cnn(),
        inputs,
        explainers=["constant"],
        attributions=maps,
        metrics=[small(plugin)],
        masks=masks_for(inputs),
    )
    assert not result.failures
    assert (result.scores["score"].isna() == (result.scores["note"] != "")).all()


def whole_grid(model, inputs, masks):
    result = xaudit.evaluate(
        model,
        inputs,
        explainers=[small(plugin) for plugin in ON_IMAGES],
        metrics=[small(plugin) for plugin in SCORING_IMAGES],
        masks=masks,
    )
    assert not result.failures
    return result.scores["score"].to_numpy()


def test_the_callers_model_inputs_and_random_state_are_left_as_found():
    model, inputs = cnn().train(), images(2).requires_grad_()
    model(inputs).sum().backward()
    model[0].register_forward_hook(lambda *_: None)
    masks, weights, pixels = masks_for(inputs), copy.deepcopy(model.state_dict()), inputs.clone()
    gradients = [each.grad.clone() for each in [inputs, *model.parameters()]]
    states = random.getstate(), np.random.get_state()[1].copy(), torch.get_rng_state()

    whole_grid(model, inputs, masks)

    assert all(module.training for module in model.modules())
    assert sum(len(m._forward_hooks) + len(m._forward_pre_hooks) for m in model.modules()) == 1
    assert all(parameter.requires_grad for parameter in model.parameters())
    torch.testing.assert_close(model.state_dict(), weights, atol=0, rtol=0)
    torch.testing.assert_close([each.grad for each in [inputs, *model.parameters()]], gradients)
    assert torch.equal(inputs, pixels)
    assert random.getstate() == states[0]
    assert (np.random.get_state()[1] == states[1]).all()
    assert torch.equal(torch.get_rng_state(), states[2])


@pytest.mark.parametrize(
    "mode", [torch.no_grad, torch.inference_mode, lambda: torch.autocast("cpu")]
)
def test_the_callers_mode_changes_nothing(mode):
    def scores():
        torch.manual_seed(0)
        with torch.autocast("cpu", enabled=False):
            model, inputs = cnn(), images(2)
        return whole_grid(model, inputs, masks_for(inputs))

    plain = scores()
    with mode():
        np.testing.assert_array_equal(scores(), plain)


def test_no_plugin_makes_a_tensor_without_naming_its_device(monkeypatch):
    """On a GPU such a tensor would land on the CPU. Here it lands on `meta`, and fails too."""
    from xaudit.bench import scoresheet

    def score_with_a_trap(case, cell, score=scoresheet.score):
        with torch.device("meta" if cell.explainer.name not in wrap_captum else "cpu"):
            return score(case, cell)

    wrap_captum = {"saliency", "input_x_gradient"}
    model, inputs = cnn(), images(2)
    masks = masks_for(inputs)
    plain = whole_grid(model, inputs, masks)
    monkeypatch.setattr(scoresheet, "score", score_with_a_trap)
    np.testing.assert_array_equal(whole_grid(model, inputs, masks), plain)
