"""LIME and KernelSHAP on a small XGBoost model beside their packages, and growth with the rows."""

import subprocess
import sys
import time

import numpy as np
import pandas as pd
import pytest
import shap
from lime.lime_tabular import LimeTabularExplainer
from sklearn.datasets import make_classification
from xgboost import XGBClassifier

import xaudit
from tests.helpers import shapley

pytestmark = pytest.mark.filterwarnings("ignore")


def problem(features, count=2000):
    rows, labels = make_classification(count, features, n_informative=features // 2, random_state=7)
    return rows, labels, XGBClassifier(n_estimators=50, max_depth=4).fit(rows[:2000], labels[:2000])


def explain(model, rows, background, explainer):
    result = xaudit.evaluate(
        model,
        rows,
        background=background,
        targets=1,
        explainers=[explainer],
        metrics=["sparseness"],
    )
    return result.attributions[explainer["name"]]


@pytest.mark.parametrize(("features", "count"), [(10, 20), (10, 200), (40, 100)])
def test_lime_on_columns(beside, features, count):
    rows, _, model = problem(features)

    def peer():
        explainer = LimeTabularExplainer(rows, feature_selection="none")
        for row in rows[:count]:
            explainer.explain_instance(row, model.predict_proba, num_samples=5000)

    beside(lambda: explain(model, rows[:count], rows, {"name": "lime", "samples": 5000}), peer, 1)


@pytest.mark.parametrize(
    ("features", "background"), [(10, 10), (10, 100), (15, 1), (15, 10), (15, 100), (40, 100)]
)
def test_kernel_shap(beside, note, features, background):
    rows, _, model = problem(features)
    others, own, predict = rows[-background:], rows[:100], model.get_booster().inplace_predict
    found = {}

    def ours():
        found["xaudit"] = explain(model, own, others, {"name": "kernel_shap", "samples": 2048})

    def peer():
        explainer = shap.KernelExplainer(predict, others)
        found["shap"] = explainer.shap_values(own, nsamples=2048, l1_reg=False, silent=True)

    def exact(row):
        def worth(members):
            mixed = np.where(members[:, None], row, others).reshape(-1, features)
            return predict(mixed).reshape(len(members), -1).mean(1, dtype=float)

        return shapley(worth, features)

    beside(ours, peer, 1)
    if features <= 15:
        truth = np.array([exact(row) for row in own[:8]])
        errors = (f"{name} {np.abs(each[:8] - truth).mean():.1e}" for name, each in found.items())
        note(f"    mean error against exact Shapley values: {', '.join(errors)}")


CONFIG = """
datasets: [{name: table, path: rows.csv, target: label, holdout: 0.98}]
models: [{name: xgboost, arguments: {n_estimators: 30}}]
explainers: [tree_shap, {name: lime, samples: 100}, random]
metrics: [{name: deletion, fill: mean}, sparseness, {name: stability_spearman, neighbors: 1}]
"""
PEAK = "import atexit, resource as r; atexit.register(lambda: print(r.getrusage(0).ru_maxrss))"


@pytest.mark.parametrize("count", [1000, 10_000, 100_000])
def test_growth_with_the_rows(benchmark, note, tmp_path, count):
    rows, labels, _ = problem(10, count)
    pd.DataFrame(rows).add_prefix("x").assign(label=labels).to_csv(
        tmp_path / "rows.csv", index=False
    )
    (tmp_path / "rows.yaml").write_text(CONFIG)
    command = [
        sys.executable,
        "-c",
        f"{PEAK}; import xaudit.cli as c; c.main()",
        "run",
        "rows.yaml",
    ]
    start = time.perf_counter()
    said = benchmark.pedantic(lambda: subprocess.check_output(command, cwd=tmp_path), rounds=1)
    seconds, scoring = (
        time.perf_counter() - start,
        xaudit.load(tmp_path / "runs/rows").manifest.seconds,
    )
    peak = int(said.split()[-1]) / 2**20
    note(f"{count:,} rows: {seconds:.1f} s in all, {scoring:.1f} s scoring, {peak:.2f} GB")
