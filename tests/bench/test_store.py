"""Nothing is computed twice, and nothing is served stale."""

import gc
import sqlite3
from contextlib import closing
from types import SimpleNamespace

import pandas as pd
import pytest
import torch
from PIL import Image
from safetensors.torch import save_file

import xaudit
from tests.helpers import cnn, images
from xaudit.bench.case import Case


def test_a_repeated_run_makes_no_model_call_and_gives_the_same():
    model, inputs, calls = cnn(), images(8), []
    model.register_forward_pre_hook(lambda _, given: calls.append(len(given[0])))
    grid = {
        "explainers": [
            "gradcam",
            "saliency",
            {"name": "lime", "samples": 30},
            {"name": "shape", "masks": 30},
        ],
        "metrics": [{"name": "insertion", "steps": 4}, "stability_iou", "lung_focus"],
        "masks": torch.rand(8, 20, 26) < 0.5,
        "audit": True,
        "model_id": "mine",
    }
    grid["masks"][0] = False
    first = xaudit.evaluate(model, inputs, **grid)
    assert first.manifest.model_rows == sum(calls) > 0
    calls.clear()
    second = xaudit.evaluate(model, inputs, **grid)
    assert (calls, second.manifest.model_rows) == ([], 0)
    pd.testing.assert_frame_equal(first.scores, second.scores)
    pd.testing.assert_series_equal(first.audit["cost_rows"], second.audit["cost_rows"])
    torch.testing.assert_close(first.attributions, second.attributions)


def test_additions_compute_only_themselves(project):
    xaudit.run(project.path)
    inner_steps, samples = 3, 6
    project.config["explainers"].append("saliency")
    assert xaudit.run(project.path).manifest.model_rows == samples * (1 + inner_steps)
    project.config["explainers"].append({"name": "shape", "masks": 20})  # RISE paid for its masks
    assert xaudit.run(project.path).manifest.model_rows == samples * inner_steps
    project.config["metrics"].append("sparseness")
    assert xaudit.run(project.path).manifest.model_rows == 0


def test_more_masks_and_more_samples_reuse_the_fewer(project):
    project.config |= {"explainers": [{"name": "rise", "masks": 250}], "metrics": ["sparseness"]}
    xaudit.run(project.path, overrides=["datasets.0.limit=2"])
    more = xaudit.run(project.path, overrides=["datasets.0.limit=3", "explainers.rise.masks=500"])
    assert more.manifest.model_rows == 2 * 250 + (1 + 500)


def edit_code(project):
    path = project.folder / "factories.py"
    path.write_text(path.read_text().replace("torch.relu(", "("))


def edit_checkpoint(project):
    shapes = {
        "conv.weight": (4, 3, 3, 3),
        "conv.bias": (4,),
        "head.weight": (2, 4),
        "head.bias": (2,),
    }
    save_file(
        {name: torch.randn(shape) / 3 for name, shape in shapes.items()},
        project.folder / "w.safetensors",
    )


def flip(path):
    Image.open(path).transpose(Image.Transpose.FLIP_LEFT_RIGHT).save(path)


@pytest.mark.parametrize(
    "change",
    [
        edit_code,
        edit_checkpoint,
        lambda project: flip(project.folder / "masks/sick/1.png"),
        lambda project: flip(project.folder / "images/sick/1.png"),
        lambda project: project.model.update(mean=[0.1, 0.2, 0.3]),
        lambda project: project.model.update(outputs="multilabel"),
        lambda project: project.config.update(seed=1),
        lambda project: project.config.update(explain=[0, 1]),
        lambda project: project.config["explainers"][1].update(cells=3),
    ],
)
def test_a_change_under_the_same_names_is_never_served_stale(project, change):
    edit_checkpoint(project)
    project.model["checkpoint"] = "w.safetensors"
    before = xaudit.run(project.path).scores
    change(project)
    after = xaudit.run(project.path).scores
    assert not after.equals(before)
    pd.testing.assert_frame_equal(after, xaudit.run(project.path, cache=False).scores, atol=1e-5)


def test_twin_inputs_keep_their_own_ready_made_maps():
    inputs, maps = images(1).expand(2, -1, -1, -1), torch.randn(2, 20, 26)
    scores = xaudit.evaluate(
        cnn(), inputs, attributions={"mine": maps}, metrics=["deletion"], model_id="m"
    ).scores
    assert scores["score"].nunique() == 2


def test_training_further_under_one_model_id_is_not_stale():
    model, inputs = cnn(), images()
    grid = {"explainers": ["saliency"], "metrics": ["deletion"], "model_id": "m"}
    before = xaudit.evaluate(model, inputs, **grid).scores
    model[-1].weight.data.normal_()
    assert not xaudit.evaluate(model, inputs, **grid).scores.equals(before)


def test_without_a_model_id_or_with_no_cache_the_cache_is_untouched(project):
    xaudit.evaluate(cnn(), images(), explainers=["saliency"], metrics=["deletion"])
    xaudit.run(project.path, cache=False)
    assert not (project.folder / "cache").exists()


def test_an_interrupted_run_resumes_where_it_stopped():
    model, inputs, calls = cnn(), images(4), []
    grid = {
        "explainers": [{"name": "rise", "masks": 50}],
        "metrics": ["sparseness"],
        "batch_size": 1,
    }

    def predict(batch):
        calls.append(len(batch))
        if calls.count(50) == 3 and len(batch) == 50:
            raise KeyboardInterrupt
        return model(batch)

    with pytest.raises(KeyboardInterrupt):
        xaudit.evaluate(predict, inputs, model_id="m", **grid)
    resumed = xaudit.evaluate(predict, inputs, model_id="m", **grid)
    assert resumed.manifest.model_rows == 2 * 50
    assert resumed.scores["score"].equals(xaudit.evaluate(predict, inputs, **grid).scores["score"])


def test_cases_are_let_go_without_waiting_for_the_garbage_collector():
    model, alive = cnn(), []

    def predict(batch):
        alive.append(sum(type(each) is Case for each in gc.get_objects()))
        return model(batch)

    masks = torch.zeros(6, 20, 26)  # undefined scores leave exceptions behind
    gc.collect()
    gc.disable()
    try:
        xaudit.evaluate(
            predict,
            images(6),
            explainers=["saliency"],
            metrics=["seed_stability", "lung_focus"],
            masks=masks,
            batch_size=1,
        )
    finally:
        gc.enable()
    assert max(alive[-4:]) <= max(alive[:8])


def test_settings_in_objects_and_added_hooks_are_not_served_stale():
    class Tempered(torch.nn.Sequential):
        def forward(self, x):
            return super().forward(x) / self.settings.temperature

    model, inputs = Tempered(cnn()), images()

    def scores():
        grid = {"explainers": ["center"], "metrics": ["deletion"], "model_id": "m"}
        return tuple(xaudit.evaluate(model, inputs, **grid).scores["score"])

    model.settings = SimpleNamespace(temperature=1)
    first = scores()
    model.settings.temperature = 5
    second = scores()
    model[0].register_forward_hook(lambda module, given, output: 2 * output)
    assert len({first, second, scores()}) == 3


def test_a_damaged_entry_is_computed_again(project):
    first = xaudit.run(project.path)
    with closing(sqlite3.connect(project.folder / "cache/results.sqlite")) as database, database:
        database.execute("UPDATE blocks SET data = zeroblob(length(data))")
    again = xaudit.run(project.path)
    assert again.manifest.model_rows == first.manifest.model_rows
    assert again.scores.equals(first.scores)
    assert xaudit.run(project.path).manifest.model_rows == 0


def test_a_table_is_stored_by_the_batch_and_found_again_by_the_row(tmp_path):
    rows = torch.randn(3000, 4).numpy()
    grid = {"explainers": ["occlusion"], "metrics": ["deletion"], "background": rows[:3]}
    first = xaudit.evaluate(lambda x: 3 * x[:, 0], rows, model_id="m", **grid)
    again = xaudit.evaluate(lambda x: 3 * x[:, 0], rows, model_id="m", batch_size=700, **grid)
    with closing(sqlite3.connect(tmp_path / "cache/results.sqlite")) as database:
        assert database.execute("SELECT count(*) FROM blocks").fetchone()[0] < 30
    assert again.manifest.model_rows == 0
    assert again.scores.equals(first.scores)
