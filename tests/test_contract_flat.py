"""Whole runs on tables and texts."""

import pandas as pd
import pytest

import xaudit


@pytest.mark.parametrize("preset", ["demo_table", "demo_text"])
def test_a_demo_runs_with_the_audit_and_then_from_the_cache(preset, tmp_path):
    sizes = ["datasets.0.limit=8", "datasets.0.count=300", "audit=true", "by=[]"]
    methods = {
        "demo_table": "model_reliance, ice, counterfactual, rules, discrete_integrated_gradients"
    }
    sizes += [
        f"explainers=[occlusion, {methods.get(preset, 'input_x_gradient')}, random, position]"
    ]
    sizes += ["models=[logistic]"] * (preset == "demo_table")
    first = xaudit.run(xaudit.preset(preset), overrides=sizes, out=tmp_path / "out")
    again = xaudit.run(xaudit.preset(preset), overrides=sizes)
    audit = first.audit.set_index("metric")

    assert not first.failures
    assert audit.loc["deletion", "validity"] > 0.3
    assert audit.loc["stability_spearman", "best_attacker"] == "position"
    assert again.manifest.model_rows == 0
    assert again.scores.equals(first.scores)
    drawn = {path.stem for path in (tmp_path / "out/plots").iterdir()}
    assert drawn >= (
        {"words"} if "text" in preset else {"reliance", "ice", "counterfactuals", "rules"}
    )
    for name, view in xaudit.load(tmp_path / "out").views.items():
        pd.testing.assert_frame_equal(view, first.views[name], check_dtype=False)


def test_a_model_that_cannot_take_a_dataset_is_skipped(tmp_path, no_plots):
    config = {
        "datasets": [{"name": "synthetic_table", "count": 40}, {"name": "phantoms", "count": 3}],
        "models": [
            "logistic",
            {"name": "timm", "arch": "test_resnet", "pretrained": False, "size": 32},
        ],
        "explainers": ["random"],
        "metrics": ["sparseness"],
    }
    result = xaudit.run(config, out=tmp_path / "out")
    assert len(xaudit.load(tmp_path / "out").leaderboard) == 2
    assert (
        "phantoms × logistic: the model takes tables, not images"
        in result.manifest.skipped_pairings
    )
