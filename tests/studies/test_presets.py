import os
import subprocess
import sys
import zipfile
from pathlib import Path

import pytest

import xaudit
from xaudit.reports.plots import randomisation


def test_the_demo_runs_from_a_wheel_and_finds_the_disagreement(tmp_path):
    checkout = Path(xaudit.__file__).parents[1]
    build = [
        sys.executable,
        "-m",
        "build",
        "--wheel",
        "--no-isolation",
        "--outdir",
        tmp_path,
        checkout,
    ]
    subprocess.run(build, check=True, capture_output=True)
    zipfile.ZipFile(next(tmp_path.glob("*.whl"))).extractall(tmp_path / "site")
    script = "import xaudit.cli as cli; assert '/site/' in cli.__file__; cli.main()"
    environment = os.environ | {"PYTHONPATH": str(tmp_path / "site")}
    subprocess.run(
        [sys.executable, "-c", script, "run", "demo"], cwd=tmp_path, env=environment, check=True
    )

    result = xaudit.load(tmp_path / "runs/demo")
    audit = result.audit.set_index("metric")
    assert result.manifest.pairings[0].accuracy > 0.9
    assert "anatomy_prior" in audit.loc["lung_focus", "fooled_by"]
    assert "center" in audit.loc["stability_spearman", "fooled_by"]
    assert audit[["reliability", "validity", "meta_consistency"]].notna().all(axis=None)
    opposed = result.disagreements[["metric_a", "metric_b"]].to_numpy().tolist()
    assert ["stability_spearman", "deletion"] in opposed
    assert len(list((tmp_path / "runs/demo/plots").iterdir())) == 8


def test_the_demos_model_is_trained_once(monkeypatch):
    small = ["datasets.0.count=3", "models.0.train.count=30", "explainers=[gradcam]", "audit=[]"]
    first = xaudit.run(xaudit.preset("demo"), overrides=small)
    monkeypatch.setattr("lightning.Trainer", lambda **_: pytest.fail("it was trained again"))
    again = xaudit.run(xaudit.preset("demo"), overrides=small)
    assert again.manifest.model_rows == 0
    assert again.scores.equals(first.scores)


def test_the_x_ray_preset_gives_the_checkpoints_known_figures(real_data):
    cheap = [
        "datasets.0.limit=null",
        "explainers=[gradcam, center]",
        "metrics=[lung_focus, relevance_mass]",
    ]
    result = xaudit.run(xaudit.preset("chest_xray"), data=real_data, overrides=cheap, cache=False)
    means = result.leaderboard.set_index(["explainer", "metric"])["mean"]
    assert result.manifest.pairings[0].accuracy == pytest.approx(0.928, abs=0.002)
    # Measured independently with plain PyTorch, on 540 of these 624 images.
    assert list(means["gradcam"]) == pytest.approx([0.552, 0.423], abs=0.01)
    assert list(means["center"]) == pytest.approx([0.667, 0.527], abs=0.01)


def test_the_sanity_checks_draw_the_cascade_and_compare_three_models(tmp_path):
    small = [f"models.{at}.train.count=60" for at in range(3)]
    small += ["datasets.0.count=6", "explainers=[saliency, output_noise, edges]"]
    result = xaudit.run(xaudit.preset("sanity_checks"), overrides=small)
    means = result.leaderboard.query("model == 'model'").set_index(["explainer", "metric"])["mean"]
    assert means.notna().all()
    assert list(means["edges"].iloc[:4]) == pytest.approx([1] * 4)
    assert means["saliency", "like_retrained"] < 0.9
    assert means["output_noise", "mprt"] < means["saliency", "mprt"]
    (ax,) = randomisation.draw(result.analyses[0]).axes
    assert [each.get_text() for each in ax.get_xticklabels()][:3] == ["none", "6", "3.1"]
