import numpy as np
import pytest
import torch

import xaudit
from tests.helpers import Linear, cnn, images


def test_on_a_linear_model_faithfulness_is_valid_and_sparseness_is_not():
    weight, inputs = torch.randn(3, 20, 26) / 30, images(8)
    truth = (weight * inputs).sum(1)
    noisy = {
        f"noise {level}": truth + level * truth.std() * torch.randn_like(truth)
        for level in (0, 1, 4)
    }
    result = xaudit.evaluate(
        Linear(weight),
        inputs,
        explainers=["one_hot"],
        attributions=noisy,
        metrics=["deletion", "faithfulness_correlation", "sparseness"],
        targets=1,
        audit=["validity"],
    )
    validity = result.audit.set_index("metric")["validity"]
    assert validity["deletion"] > 0.9
    assert validity["faithfulness_correlation"] > 0.9
    assert validity["sparseness"] < 0.1


def test_validity_is_blank_on_a_model_that_is_not_linear_unless_a_truth_is_given():
    model, inputs, lesions = cnn(), images(8), (torch.rand(8, 20, 26) < 0.2).float()
    grid = {
        "attributions": {"right": lesions, "wrong": 1 - lesions},
        "metrics": ["pointing_game"],
        "masks": lesions,
    }
    blank = xaudit.evaluate(model, inputs, audit=["validity"], **grid).audit.iloc[0]
    assert np.isnan(blank.validity)
    assert "linear model" in blank.hint
    assert xaudit.evaluate(model, inputs, truth=lesions, **grid).audit["validity"][0] == 1


def test_each_varied_setting_scores_as_it_would_in_a_run_of_its_own():
    model, inputs = cnn(), images()
    grid = {"explainers": ["saliency", "center"], "metrics": [{"name": "deletion", "steps": 10}]}
    varied = xaudit.evaluate(model, inputs, audit=["setting_sensitivity"], **grid).run.experiments
    assert set(varied["variant"]) == {"fill=blur", "fill=mean", "unit=superpixel", "steps=50"}
    grid["metrics"][0]["fill"] = "blur"
    expected = xaudit.evaluate(model, inputs, **grid).scores["score"]
    np.testing.assert_allclose(varied.query("variant == 'fill=blur'")["score"], expected, atol=1e-6)


def test_minor_changes_barely_move_scores_and_disruptions_count_only_if_the_prediction_changes():
    model, inputs = cnn(), images(40)
    weights = model[0].weight.clone()
    result = xaudit.evaluate(
        model,
        inputs,
        explainers=["gradcam", "saliency"],
        metrics=["deletion"],
        audit=["meta_consistency"],
    )
    for variant, part in result.run.experiments.groupby("variant"):
        moved = np.abs(part["score"].to_numpy() - result.scores["score"].to_numpy())
        if variant.startswith("minor"):
            assert 0 < np.nanmean(moved) < 0.002
        else:
            assert np.nanmean(moved) > 0.05
            assert set(part["note"]) == {"", "the change was not disruptive for this sample"}
    assert 0.5 < result.audit["meta_consistency"][0] <= 1
    assert torch.equal(model[0].weight, weights)


@pytest.mark.parametrize("order", [1, -1])
def test_a_metrics_cost_is_what_it_would_take_alone(order):
    costs = {
        "deletion": 11,
        "insertion": 11,
        "max_sensitivity": 3 * 40,
        "avg_sensitivity": 3 * 40,
        "sparseness": 0,
    }
    sizes = {11: {"steps": 10}, 120: {"neighbors": 3}, 0: {}}
    metrics = [{"name": name} | sizes[rows] for name, rows in costs.items()][::order]
    explainers = [{"name": "rise", "masks": 40}, {"name": "rise_centered", "masks": 40}, "random"]
    audit = xaudit.evaluate(cnn(), images(), explainers=explainers, metrics=metrics).audit
    assert dict(zip(audit["metric"], audit["cost_rows"], strict=True)) == costs
