import numpy as np
import pandas as pd
import pytest
from PIL import Image, ImageEnhance

import xaudit


def picture(seed):
    pixels = np.random.default_rng(seed).integers(40, 200, (12, 12), np.uint8)
    return Image.fromarray(pixels).resize((96, 96), Image.Resampling.BICUBIC)


@pytest.fixture
def root(tmp_path):
    files = {
        "train/a/p1_0.png": picture(1),
        "train/a/p2_0.png": picture(2),
        "train/a/p2_1.png": picture(3),
        "train/b/p3_0.png": picture(4),
        "train/b/p4_0.bmp": picture(1).convert("RGB"),
        "test/a/p2_2.png": picture(5),
        "test/b/p5_0.jpg": ImageEnhance.Brightness(picture(4)).enhance(1.2).resize((70, 80)),
        "test/b/p6_0.png": picture(2),
        "test/b/p7_0.png": Image.new("L", (9, 9), 10),
        "test/b/p8_0.png": Image.new("L", (9, 9), 200),
    }
    for name, image in files.items():
        (tmp_path / "data" / name).parent.mkdir(parents=True, exist_ok=True)
        image.save(tmp_path / "data" / name)
    return tmp_path / "data"


@pytest.mark.parametrize("folders", [["."], ["train", "test"]])
def test_it_finds_each_planted_copy_and_leak(root, folders):
    audit = xaudit.audit_data([root / name for name in folders], patients=r"p\d+")
    balance = audit.balance.set_index(["split", "label"])
    assert balance.loc["train", "a"].tolist() == [3, 2, 0.6]
    pairs = audit.duplicates.query("group < copy_group")[["group", "copy_group", "identical"]]
    assert sorted(map(tuple, pairs.to_numpy())) == [
        ("p1", "p4", True),
        ("p2", "p6", True),
        ("p3", "p5", False),
    ]
    leakage = audit.leakage.set_index(["split", "against"])
    assert leakage.loc["train", "test"].tolist() == [1, 2, 1, 1]
    assert leakage.loc["test", "train"].tolist() == [1, 1, 1, 1]
    assert "4 have a copy under another label" in audit.summary


def test_a_mean_image_is_the_mean(root):
    expected = np.mean([picture(seed).resize((128, 128), 2) for seed in (1, 2, 3)], axis=0) / 255
    np.testing.assert_allclose(xaudit.audit_data(root).means["train", "a"], expected, atol=1e-6)


def test_a_manifest_gives_the_splits_and_patients(root):
    rows = "file,split,patient\np1_0,fit,x\np3_0,fit,y\np2_2,held,y\n"
    (root / "list.csv").write_text(rows)
    leakage = xaudit.audit_data(root, manifest=root / "list.csv").leakage
    assert leakage.iloc[0].tolist() == ["fit", "held", 1, 1, 0, 0]


@pytest.mark.parametrize("folder", [".", "train", "train/a"])
def test_the_command_takes_any_folder_and_says_what_it_could_not_check(root, cli, folder):
    done = cli("audit-data", root / folder, "--out", (out := root.parent / "out"))
    assert done.status == 0
    assert ("Patients are not known" in done.out) == (folder == ".")
    assert pd.read_csv(out / "balance.csv")["images"].sum() == len([*(root / folder).rglob("p*")])
    assert (out / "plots/mean_images.png").exists()


def test_altered_x_rays_are_found_and_other_patients_are_not(real_data, tmp_path):
    originals = real_data / "data/chest_xray/test"
    for number, path in enumerate(sorted(originals.rglob("*.jpeg"))[::12]):
        image = Image.open(path)
        changes = [
            image.resize((150, 110)),
            image.point(lambda value: 255 * (value / 255) ** 0.7),
            image.crop((2, 2, 222, 222)),
        ]
        changes[number % 3].save(tmp_path / path.name, quality=40)
    found = xaudit.audit_data([originals, tmp_path]).duplicates
    found = found[found["split"].str.endswith(tmp_path.name)]
    assert found["sample"].nunique() == len(found) == 52
    assert not found["identical"].any()
