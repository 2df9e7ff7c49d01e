"""Multi-label heads: each finding is explained alone, against its own mask."""

import numpy as np
import pandas as pd
import pytest
import torch
from PIL import Image

import xaudit
from tests.helpers import cnn, images, scores_of

HALVES = """
import torch


class Halves(torch.nn.Module):
    def forward(self, x):
        return torch.stack([half.mean((1, 2, 3)) for half in x.chunk(2, 3)], 1) * 4
"""
SIGNS = [(1, -1), (1, 1), (-1, 1), (-1, -1)]
MANIFEST = """file,Left side,right,finding,x0,y0,x1,y1
0.png,1,0,left side,0,0,4,8
1.png,1.0,yes,left side,0,0,4,8
1.png,NA,1e+00,Right,4,0,8,8
2.png,-1,1,right,0,0,2,8
3.png,1,0,,,,,
"""


@pytest.fixture
def two_findings(project):
    (project.folder / "factories.py").write_text(HALVES)
    (project.folder / "all.csv").write_text(MANIFEST)
    (project.folder / "pairs").mkdir()
    for number, signs in enumerate(SIGNS):
        pixels = np.tile(np.repeat(signs, 4), (8, 1)) * 100 + 128
        Image.fromarray(pixels.astype(np.uint8)).save(project.folder / f"pairs/{number}.png")
    dataset = {"root": "pairs", "manifest": "all.csv", "findings": ["Left side", "right"]}
    project.model |= {"factory": "factories:Halves", "size": 8, "mean": 0.5, "std": 0.5}
    project.config["datasets"] = [{"name": "image_folder"} | dataset]
    project.config |= {"explainers": ["saliency"], "metrics": ["relevance_mass"]}
    return project


def scored(result):
    return {
        (row.sample, row.target): row.score
        for row in result.scores.fillna({"score": -1}).itertuples()
    }


def test_each_labelled_finding_is_scored_against_its_own_box(two_findings):
    result = xaudit.run(two_findings.path, overrides=["explain=label"])
    expected = {
        ("0.png", 0): 1,
        ("1.png", 0): 1,
        ("1.png", 1): 1,
        ("2.png", 1): 0,
        ("3.png", 0): -1,
    }
    assert scored(result) == pytest.approx(expected)
    record, samples = result.manifest.pairings[0], result.samples
    assert (record.outputs, record.classes) == ("multilabel", ["Left side", "right"])
    assert record.accuracy == pytest.approx(6 / 7)
    assert samples["prediction"].tolist() == ["Left side", "Left side, right", "right", "none"]
    assert samples["outcome"].tolist() == ["correct"] * 3 + ["wrong"]
    logit = 4 * (228 / 255 * 2 - 1)
    assert samples["probability of right"][1] == pytest.approx(1 / (1 + np.exp(-logit)))


def test_predicted_findings_follow_the_threshold_and_the_models_own_order(two_findings, no_plots):
    result = xaudit.run(two_findings.path, out=two_findings.out)
    assert [*scored(result)][:4] == [("0.png", 0), ("1.png", 0), ("1.png", 1), ("2.png", 1)]
    assert len(xaudit.run(two_findings.path, overrides=["models.0.threshold=0.01"]).scores) == 8
    swapped = xaudit.run(two_findings.path, overrides=["models.0.classes=[right, left side]"])
    assert scored(swapped)["1.png", 0] == 0


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ("datasets.0.findings=[right, lefts]", "Did you mean 'left_side'"),
        ("models.0.classes=[right, other]", "unknown finding 'Left side'"),
        ("models.0.outputs=probabilities", "needs `outputs: multilabel`"),
    ],
)
def test_findings_that_do_not_line_up_are_refused(two_findings, change, message):
    with pytest.raises(xaudit.InputError, match=message):
        xaudit.run(two_findings.path, overrides=[change])


def test_evaluate_takes_a_table_of_findings_and_a_mask_for_each():
    exec(HALVES, space := {})
    inputs = torch.tensor(SIGNS).float().repeat_interleave(4, 1)[:, None, None].expand(4, 1, 8, 8)
    left = (torch.arange(8) < 4).expand(4, 8, 8)
    labels = np.array(SIGNS) > 0
    for given, masks in [
        (torch.tensor(labels).float(), torch.stack([left, left & (torch.arange(8) > 0)], 1)),
        (pd.DataFrame(labels, columns=["a", "b"]), {"b": left, "a": left, "lung": ~left}),
    ]:
        options = {"explainers": ["saliency"], "metrics": ["relevance_mass"], "explain": "label"}
        result = xaudit.evaluate(space["Halves"](), inputs, labels=given, masks=masks, **options)
        assert scored(result) == {(0, 0): 1, (1, 0): 1, (1, 1): 0, (2, 1): 0}
    with pytest.raises(xaudit.InputError, match="one-hot"):
        xaudit.evaluate(space["Halves"](), inputs, labels=np.eye(2)[[0, 1, 1, 0]], **options)


def test_the_leaderboard_splits_by_finding(two_findings):
    result = xaudit.run(two_findings.path, overrides=["explain=label", "by=finding"])
    boards = {name: part.leaderboard.iloc[0] for name, part in result.split("finding").items()}
    found = {name: (row["mean"], row["n"], row["mask_area"]) for name, row in boards.items()}
    assert found == {"Left side": (1, 2, 0.5), "right": (0.5, 2, 0.375)}
    assert result.gaps("finding")["gap"].tolist() == [0.5]
    result.save(two_findings.out)
    assert len(list(two_findings.out.glob("by/finding/*/leaderboard.csv"))) == 2


def test_the_page_switches_by_finding_and_outlines_only_the_own_one(two_findings, visit, tmp_path):
    result = xaudit.run(two_findings.path, overrides=["explain=label"])
    result.write_page(tmp_path / "report.html")
    page = visit(tmp_path / "report.html")
    page.select_option("#finding", label="right (2)")
    page.locator("#samples").scroll_into_view_if_needed()
    assert "right (probability" in page.inner_text("#facts")
    assert page.locator(".picture").first.locator(".outline").count() == 1


@pytest.mark.parametrize("classes", [None, ["1", "2", "3"]])
def test_a_sigmoid_head_is_enough_for_each_finding_to_get_its_own_mask(classes):
    model, masks = torch.nn.Sequential(cnn(), torch.nn.Sigmoid()), torch.zeros(2, 3, 20, 26)
    masks[:, 0, :5], masks[:, 1, 5:7], masks[:, 2, 10:] = 1, 1, 1
    options = {"masks": masks, "classes": classes, "threshold": 1e-9}
    scores = scores_of(model, images(2), "constant", "relevance_mass", **options)
    assert list(scores) == pytest.approx([0.25, 0.1, 0.5] * 2)
