import os
import subprocess
import sys

import numpy as np
import pandas as pd
import pytest
import shap
import torch
import xgboost
from scipy import sparse
from sklearn.compose import make_column_transformer
from sklearn.decomposition import PCA
from sklearn.ensemble import GradientBoostingClassifier, RandomForestClassifier
from sklearn.impute import SimpleImputer
from sklearn.linear_model import LinearRegression, LogisticRegression
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import OneHotEncoder, StandardScaler
from sklearn.svm import LinearSVC
from sklearn.tree import DecisionTreeRegressor

import xaudit
from tests.helpers import maps_of, mixed_table
from xaudit.models.tables.encoder import Encoder

FITTED = ["xgboost", "gradient_boosting", "svm", "logistic", "mlp"]
os.environ["KERAS_BACKEND"] = "torch"


def numbers(count=120, classes=2):
    rows = np.random.default_rng(0).normal(size=(count, 4))
    logit = rows[:, 0] + rows[:, 1] * rows[:, 2]
    return rows, np.digitize(logit, np.quantile(logit, np.arange(1, classes) / classes))


def pipeline(last, encoded=("site",)):
    steps = make_column_transformer((OneHotEncoder(), list(encoded)), remainder=SimpleImputer())
    return make_pipeline(steps, last)


@pytest.mark.parametrize("task", ["classes", "value"])
@pytest.mark.parametrize("model", FITTED)
def test_a_fitted_model_finds_the_synthetic_tables_truth(model, task):
    dataset = {"name": "synthetic_table", "count": 700, "limit": 40, "task": task}
    explainer = {"name": "kernel_shap", "samples": 64, "output": "logit"}
    config = {"datasets": [dataset], "models": [model], "metrics": ["sign_agreement"]}
    result = xaudit.run(config | {"explainers": [explainer, "random"]})
    found, chance = result.leaderboard["mean"]
    assert found > (0.5 if model == "logistic" else 0.65) > 0.35 > chance


def test_preprocessing_and_the_search_never_see_a_held_out_row(monkeypatch):
    (frame, labels), seen, fit = mixed_table(), [], Encoder.fit
    monkeypatch.setattr(
        Encoder, "fit", lambda self, rows, _=None: seen.append(rows) or fit(self, rows)
    )
    model = {"name": "svm", "search": {"C": [0.01, 10]}, "folds": 3}
    result = xaudit.evaluate(
        model, frame, labels=labels, explainers=["random"], metrics=["sparseness"]
    )
    explained = set(frame.loc[result.samples["sample"], ["size", "age"]].itertuples(index=False))
    assert len(seen) == 2 * 3 + 1
    assert max(map(len, seen[:-1])) < len(seen[-1]) == 80 - len(explained)
    assert not explained & set(map(tuple, seen[-1][:, :2]))
    assert "which chose C = 10" in result.findings


@pytest.mark.parametrize(
    "last",
    [
        LogisticRegression(max_iter=999),
        xgboost.XGBClassifier(n_estimators=9),
        LinearSVC(),
        LinearRegression(),
    ],
    ids=lambda last: type(last).__name__,
)
def test_a_pipeline_is_called_as_its_owner_would(last):
    frame, labels = mixed_table()
    names = (
        labels
        if isinstance(last, xgboost.XGBClassifier | LinearRegression)
        else np.array(["well", "ill"])[labels]
    )
    model = pipeline(last).fit(frame, names)
    shuffled = frame.assign(unused=1.0).iloc[:, ::-1]
    result = xaudit.evaluate(
        model, shuffled, labels=names, explainers=["occlusion"], metrics=["deletion"]
    )
    assert result.features == list(frame)
    if isinstance(last, LinearRegression):
        np.testing.assert_allclose(result.samples["probability"], model.predict(frame))
    else:
        assert result.samples["prediction"].tolist() == model.predict(frame).astype(str).tolist()
    if hasattr(last, "predict_proba"):
        np.testing.assert_allclose(
            result.samples["probability"], model.predict_proba(frame).max(1), atol=1e-6
        )


def test_numbers_that_a_pipeline_takes_for_categories_never_get_a_new_value():
    frame, labels = mixed_table()
    frame["site"] = frame["site"].map({"north": 10, "south": 500, "west": 90})
    result = xaudit.evaluate(
        pipeline(LogisticRegression(max_iter=999)).fit(frame, labels),  # it raises on a new one
        frame[:30],
        explainers=["ice", "discrete_integrated_gradients"],
        metrics=[{"name": "stability_spearman", "neighbors": 1}, "prediction_gap_important"],
    )
    assert result.scores["score"].notna().all()


@pytest.mark.parametrize(
    ("model", "classes"),
    [
        (xgboost.XGBClassifier(n_estimators=8), 2),
        (xgboost.XGBClassifier(n_estimators=8), 3),
        (GradientBoostingClassifier(n_estimators=20), 2),
        (RandomForestClassifier(5, random_state=0), 3),
        (DecisionTreeRegressor(random_state=0), 9),
    ],
)
def test_tree_shap_is_the_shap_packages(model, classes):
    rows, labels = numbers(classes=classes)
    if isinstance(model, RandomForestClassifier | xgboost.XGBClassifier):
        rows[::7, 1] = np.nan
    expected = shap.TreeExplainer(model.fit(rows, labels)).shap_values(rows)
    target = int(classes != 9)
    expected = expected[..., target] if expected.ndim == 3 else expected
    np.testing.assert_allclose(
        maps_of(model, rows, "tree_shap", targets=target), expected, atol=1e-5
    )


def test_tree_shap_sums_a_pipelines_one_hot_columns_and_refuses_mixed_ones():
    frame, labels = mixed_table()
    model = pipeline(GradientBoostingClassifier(n_estimators=9)).fit(frame, labels)
    spread = shap.TreeExplainer(model[-1]).shap_values(model[0].transform(frame).astype(float))
    maps = maps_of(model, frame, "tree_shap", targets=0)
    np.testing.assert_allclose(-maps[:, 2], spread[:, :3].sum(1), atol=1e-5)
    np.testing.assert_allclose(-maps[:, [0, 1, 3, 4]], spread[:, 3:], atol=1e-5)

    rows, labels = numbers()
    rotated = make_pipeline(StandardScaler(), PCA(), GradientBoostingClassifier()).fit(rows, labels)
    result = xaudit.evaluate(rotated, rows, explainers=["tree_shap"], metrics=["sparseness"])
    assert result.scores["note"].str.startswith("skipped").all()


def test_a_saved_booster_with_categories_reads_its_own_columns(tmp_path):
    frame, labels = mixed_table()
    frame = frame.astype({"site": "category"})
    model = xgboost.XGBClassifier(n_estimators=5, enable_categorical=True).fit(frame, labels)
    model.save_model(tmp_path / "model.json")
    frame.assign(sick=labels).iloc[:, ::-1].to_csv(tmp_path / "t.csv", index=False)
    config = {"datasets": [{"name": "table", "path": "t.csv", "target": "sick"}]}
    config |= {"models": [{"name": "xgboost", "checkpoint": "model.json"}]}
    result = xaudit.run(
        config | {"explainers": ["tree_shap"], "metrics": ["deletion"]}, data=tmp_path
    )
    np.testing.assert_allclose(
        result.samples["probability"], model.predict_proba(frame).max(1), atol=1e-6
    )
    assert result.scores["score"].notna().all()


@pytest.mark.parametrize("form", [np.asarray, torch.tensor, pd.DataFrame])
def test_a_function_gets_the_kind_of_batch_that_it_was_given(form):
    rows, kinds = form(numbers()[0]), set()

    def predict(batch):
        kinds.add(type(batch))
        return 3 * np.asarray(batch)[:, 0]

    maps = maps_of(predict, rows[:5], "occlusion", background=rows[5:50], outputs="value")
    values = np.asarray(rows)
    assert kinds == {type(rows)}
    np.testing.assert_allclose(maps[:, 0], 3 * (values[:5, 0] - values[5:50, 0].mean()), atol=1e-5)


def test_a_modules_one_hot_inputs_are_summed_into_one_feature():
    frame = pd.get_dummies(mixed_table()[0][["size", "site"]], dtype=float)
    model = torch.nn.Linear(4, 1)
    terms = (frame - frame.mean()).to_numpy() * model.weight.detach().numpy()
    explainer = {"name": "integrated_gradients", "baseline": "background", "steps": 2}
    maps = maps_of(model, frame, explainer, targets=1)
    np.testing.assert_allclose(maps, np.c_[terms[:, 0], terms[:, 1:].sum(1)], atol=1e-5)


def test_keras_on_torch_gives_true_gradients():
    import keras

    model = keras.Sequential(
        [keras.Input((4,)), keras.layers.Dropout(0.5), keras.layers.Dense(1, "sigmoid")]
    )
    rows = numbers()[0]
    maps = maps_of(model, rows, "input_x_gradient", targets=1)
    np.testing.assert_allclose(maps, rows * model.get_weights()[0][:, 0], atol=1e-5)
    assert all(parameter.grad is None for parameter in model.parameters())


def test_any_other_keras_model_is_a_predict_function():
    def predict_on_batch(self, rows):
        return 1 / (1 + np.exp(-rows[:, :1]))

    members = {"__module__": "keras.src.models", "__call__": None, "predict": None}
    model = type("Model", (), members | {"predict_on_batch": predict_on_batch})()
    rows, options = numbers()[0], {"outputs": "probabilities", "targets": 1}
    result = xaudit.evaluate(
        model, rows, explainers=["saliency", "occlusion"], metrics=["sparseness"], **options
    )
    assert result.manifest.pairings[0].skipped[0].reason == "the model gives no gradients"
    assert np.corrcoef(result.attributions["occlusion"][:, 0], rows[:, 0])[0, 1] > 0.999


def test_rules_do_not_depend_on_pythons_hash_seed():
    script = (
        "import xaudit; from tests.helpers import mixed_table, risk\n"
        "grid = {'explainers': ['rules'], 'metrics': ['sparseness']}\n"
        "result = xaudit.evaluate(risk, mixed_table()[0], **grid)\n"
        "print(ascii(result.views['rules']['text'].tolist()))"
    )
    first, second = (
        subprocess.check_output(
            [sys.executable, "-c", script], env=os.environ | {"PYTHONHASHSEED": seed}
        )
        for seed in "12"
    )
    assert first == second
    assert b"site" in first


@pytest.mark.parametrize("change", ["background", "labels", "estimator"])
def test_a_change_is_never_served_stale(change):
    rows, labels = numbers()
    model = LogisticRegression().fit(rows, labels)
    options = {"background": rows[:50], "labels": labels, "metrics": ["deletion"]}
    options["explainers"] = ["occlusion", "model_reliance"]
    before = xaudit.evaluate(model, rows, model_id="m", **options).attributions
    if change == "estimator":
        model.coef_ = model.coef_[:, ::-1].copy()
    else:
        options[change] = (
            rows[50:] if change == "background" else np.r_[labels[:-9], 1 - labels[-9:]]
        )
    after = xaudit.evaluate(model, rows, model_id="m", **options).attributions
    torch.testing.assert_close(after, xaudit.evaluate(model, rows, **options).attributions)
    assert any(not np.allclose(before[name], after[name]) for name in after)


def test_a_new_threshold_is_never_served_stale():
    rows, labels = numbers()
    model = LogisticRegression().fit(rows, labels)
    low, high = (
        maps_of(model, rows, "counterfactual", threshold=t, model_id="m") for t in (0.5, 0.9)
    )
    assert not torch.equal(low, high)
    assert torch.equal(high, maps_of(model, rows, "counterfactual", threshold=0.9))


def test_labels_that_are_values_make_a_single_output_a_value():
    rows, grid = numbers()[0], {"explainers": ["random"], "metrics": ["sparseness"]}
    result = xaudit.evaluate(lambda x: 100 + x[:, 0], rows, labels=100 + rows[:, 0], **grid)
    np.testing.assert_allclose(result.samples["probability"], 100 + rows[:, 0])
    many = xaudit.evaluate("logistic", rows, labels=np.arange(120) % 24, task="classes", **grid)
    assert len(many.manifest.pairings[0].classes) == 24


def test_classes_that_are_numbers_go_by_their_names():
    rows, labels = numbers()
    model = LogisticRegression().fit(rows, labels + 1)
    result = xaudit.evaluate(
        model, rows, targets=labels + 1, explainers=["random"], metrics=["sparseness"]
    )
    assert (result.scores["target"] == labels).all()


def test_a_pipeline_gets_its_own_kind_of_gap_and_objects_that_are_numbers():
    frame = pd.DataFrame({"site": ["u", None, "w"] * 9, "size": np.arange(27) / 7}, dtype=object)
    steps = make_column_transformer((OneHotEncoder(), ["site"]), remainder="passthrough")
    model = make_pipeline(steps, LogisticRegression()).fit(frame, frame["site"].isna())
    result = xaudit.evaluate(model, frame, explainers=["ice"], metrics=["sparseness"])
    np.testing.assert_allclose(result.samples["probability"], model.predict_proba(frame).max(1))
    assert result.views["ice"].query("feature == 'size'")["value"].nunique() == 100


@pytest.mark.parametrize(
    ("inputs", "message"),
    [
        (pd.DataFrame({"x": [[1], [2]]}), "a cell must be a number or a text"),
        (sparse.eye_array(3).tocsr(), "made dense"),
        (pd.DataFrame([[1, 2]], columns=pd.MultiIndex.from_arrays([["a"] * 2, [1, 2]])), "levels"),
        (pd.DataFrame([[1, 2]], columns=["a", "a"]), "two columns are named a"),
    ],
)
def test_a_table_that_cannot_be_read_is_named(inputs, message):
    with pytest.raises(xaudit.InputError, match=message):
        maps_of(lambda rows: rows, inputs, "random")
