import json

import pytest

pytestmark = pytest.mark.usefixtures("no_plots")


@pytest.fixture
def check(project, cli):
    baseline = project.folder / "baseline.json"

    def rerun_and_check(*options):
        assert cli("run", project.path, "--out", project.out, "--no-cache").status == 0
        return cli("check", project.out, "--baseline", baseline, *options)

    assert rerun_and_check("--update").status == 0
    return rerun_and_check


def test_a_rerun_passes_in_other_batches_and_with_more_explainers(project, check):
    project.config["batch_size"] = 4
    project.config["explainers"].append("center")
    assert check().status == 0


def test_a_change_fails_and_says_what_moved(project, check):
    project.model["std"] = [0.1, 0.4, 0.2]
    status, _, err = check()
    assert status == 1
    assert "deletion of rise" in err
    assert "moved, most on sample" in err
    assert check("--tolerance", "1").status == 0


def test_a_missing_cell_or_a_newly_undefined_score_fails(project, check):
    (project.folder / "masks/sick/1.png").unlink()
    project.config["metrics"].pop(0)
    status, _, err = check()
    assert status == 1
    assert "lung_focus of rise: 1 of 6 scores became undefined" in err
    assert "deletion of rise: 6 of 6 scores are missing" in err


def test_the_baseline_names_no_sample_and_a_newer_format_is_refused(project, check):
    path = project.folder / "baseline.json"
    assert "png" not in path.read_text()
    path.write_text(json.dumps(json.loads(path.read_text()) | {"format_version": 99}))
    status, _, err = check()
    assert status == 2
    assert "format version is 99" in err


def test_update_never_overwrites_another_kind_of_file(project, cli, check):
    text = project.path.read_text()
    assert (
        cli("check", project.out, "--baseline", project.folder / "config.yaml", "--update").status
        == 2
    )
    assert (project.folder / "config.yaml").read_text() == text
