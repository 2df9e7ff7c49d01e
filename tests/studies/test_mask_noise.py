import pandas as pd
import pytest
import torch

from xaudit.studies import mask_noise


@pytest.mark.parametrize(("signal", "share"), [(0, 1), (1, 0.5), (3, 0.1)])
def test_noise_share_recovers_a_planted_one(signal, share):
    first, second = signal * torch.randn(1, 20_000) + torch.randn(2, 1, 20_000)
    assert mask_noise.noise_share(first, second).item() == pytest.approx(share, abs=0.02)


def test_the_study_on_a_small_model(project, cli, monkeypatch, no_plots):
    project.dataset["root"] = str(project.folder / "images")
    project.model["factory"] = f"{project.folder}/factories.py:cnn"
    monkeypatch.setattr("xaudit.studies.study.preset", lambda _: project.path)
    monkeypatch.setattr(mask_noise, "NEEDS", [])
    assert (
        cli(
            "reproduce", "mask-noise", "--quick", "--data", project.folder, "--out", project.out
        ).status
        == 0
    )
    table = pd.read_csv(project.out / "mask_noise.csv")
    means = table.pivot_table("mean", "masks", ["measure", "of"])
    assert (table["scale"] == "quick run").all()
    assert means["noise share"].mean(axis=None) == pytest.approx(1, abs=0.2)
    assert means["seed_stability", "rise_centered"].is_monotonic_increasing
    assert (project.out / "mask_noise.png").exists()
