"""The plugins' promises on tables and texts, each from one grid of them all."""

import numpy as np
import pandas as pd
import pytest

import xaudit
from tests.helpers import mixed_table
from xaudit import api  # noqa: F401
from xaudit.bench.registry import EXPLAINERS, METRICS

SMALL = {"masks": 30, "samples": 40, "steps": 6, "subsets": 12, "neighbors": 2, "points": 9}
IMAGES_ONLY = {"gradcam", "gradcam_pp", "center", "edges"}
TABLES_ONLY = {
    *["discrete_integrated_gradients", "model_reliance", "ice", "counterfactual", "rules"],
    *["prediction_gap_important", "prediction_gap_unimportant"],
}
NOT_FOR_TEXTS = {"max_sensitivity", "avg_sensitivity", "local_lipschitz", "stability_similar"}
SKIPPED = {
    "table": {*IMAGES_ONLY, "word_prior", "tree_shap"},
    "text": {*IMAGES_ONLY, *TABLES_ONLY, *NOT_FOR_TEXTS, "anatomy_prior", "tree_shap"},
}


def small(plugin):
    sizes = {name: size for name, size in SMALL.items() if name in plugin.schema.model_fields}
    return {"name": plugin.name} | sizes | ({"cells": 2} if "budget" in plugin.defaults else {})


def table_inputs():
    frame, labels = mixed_table(40)
    marks = np.random.default_rng(0).normal(size=frame.shape)
    return {"name": "mlp", "arguments": {"max_iter": 40}}, frame, labels, marks


def text_inputs():
    random, words = np.random.default_rng(0), ["good", "bad", "day", "सड़क", "a", "road", "👍"]
    texts = [" ".join(random.choice(words, 4 + number % 2)) for number in range(24)]
    marks = [random.normal(size=4 + number % 2) for number in range(24)]
    model = {"name": "bilstm", "dimensions": 6, "states": 4, "epochs": 2, "learning_rate": 0.05}
    return model, pd.Series(texts), np.array(["good" in text for text in texts]), marks


def grid(kind, order, **options):
    model, inputs, labels, marks = {"table": table_inputs, "text": text_inputs}[kind]()
    rows = np.arange(len(inputs))[order]
    result = xaudit.evaluate(
        model,
        inputs.iloc[rows],
        labels=labels[rows],
        masks=[marks[row] > -0.3 for row in rows],
        truth=[marks[row] for row in rows],
        explainers=[small(plugin) for plugin in EXPLAINERS],
        metrics=[small(plugin) for plugin in METRICS],
        **options,
    )
    scores = result.scores.assign(sample=rows[result.scores["sample"]])
    return result, scores.set_index(["explainer", "metric", "sample"]).sort_index()


@pytest.fixture(scope="module", params=["table", "text"])
def run(request):
    return request.param, *grid(request.param, slice(None), batch_size=50)


def test_all_apply_but_those_that_cannot(run):
    kind, result, scores = run
    skipped = scores["note"].str.startswith("skipped")
    never = [skipped.groupby(level).all() for level in ("explainer", "metric")]
    assert not result.failures
    assert {name for each in never for name in each.index[each]} == SKIPPED[kind]


def test_a_score_is_in_bounds_or_has_a_note(run):
    _, _, scores = run
    assert (scores["score"].isna() == (scores["note"] != "")).all()
    for name, part in scores["score"].groupby("metric"):
        assert part.clip(*METRICS[name].bounds).equals(part)
        assert part["lime"].notna().any() or name in SKIPPED["text"]


def test_scores_are_the_same_in_any_batch_and_order(run):
    kind, _, scores = run
    _, others = grid(kind, slice(None, None, -1), batch_size=5)
    pd.testing.assert_series_equal(others["note"], scores["note"])
    # Where a float's last bit breaks a near tie, a rank changes.
    apart = (others["score"] - scores["score"]).abs() > 1e-3
    assert apart.mean() < 0.002, scores[apart]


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
