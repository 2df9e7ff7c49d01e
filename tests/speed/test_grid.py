"""The reference grid, beside the script that runs it with Captum and Quantus."""

import json
import os
import subprocess
import sys

import pytest
import yaml

import xaudit

GIGABYTE = 1e9


def reference_grid(folder, images, masks=500):
    return {
        "datasets": [{"name": "image_folder", "root": str(folder), "limit": images}],
        "models": [{"name": "timm", "arch": "resnet18.tv_in1k", "pretrained": False}],
        "explainers": [
            *["saliency", "input_x_gradient", "gradcam"],
            {"name": "integrated_gradients", "steps": 16},
            {"name": "occlusion", "window": 32, "stride": 32},
            *[{"name": name, "masks": masks} for name in ("rise", "shape")],
        ],
        "metrics": [
            *[{"name": name, "steps": 48} for name in ("insertion", "deletion")],
            {"name": "faithfulness_correlation", "subsets": 32},
            *[{"name": f"{name}_sensitivity", "neighbors": 3} for name in ("max", "avg")],
            {"name": "local_lipschitz", "neighbors": 3},
            "sparseness",
        ],
    }


def run_alone(config, folder):
    """Run the command in a process of its own. Gives its manifest and its peak memory in bytes."""
    (folder / "grid.yaml").write_text(yaml.safe_dump(config))
    command = [sys.executable, "-m", "xaudit", "run", "grid.yaml", "--no-cache", "--device", "cpu"]
    with subprocess.Popen(command, cwd=folder, stdout=subprocess.DEVNULL) as process:
        _, status, usage = os.wait4(process.pid, 0)
    assert status == 0
    return xaudit.load(folder / "runs/grid").manifest, usage.ru_maxrss * 1024


@pytest.fixture
def photos(real_data):
    return real_data / "data/imagenet_val/images"


def test_the_reference_grid(benchmark, real_data, photos, tmp_path, note):
    script = [sys.executable, real_data / "peer_grid.py", photos, "--images", "2", "--untrained"]
    peer = json.loads(subprocess.check_output(script, text=True).splitlines()[-1])
    ours, _ = benchmark.pedantic(run_alone, (reference_grid(photos, 2), tmp_path))
    note(
        f"reference grid, 2 images: {ours.seconds:.1f} s and {ours.model_rows} rows, peer "
        f"{peer['seconds']:.1f} s and {peer['model_rows']} rows: "
        f"{peer['seconds'] / ours.seconds:.1f}×"
    )
    assert ours.model_rows <= 2 * 3000


def test_memory_is_flat(benchmark, photos, tmp_path, note):
    def peaks():
        sizes = [(1, 500), (10, 500), (1, 5000)]
        return [run_alone(reference_grid(photos, *size), tmp_path)[1] / GIGABYTE for size in sizes]

    base, more_images, more_masks = benchmark.pedantic(peaks)
    note(f"peak memory: {base:.2f} GB, 10× images {more_images:.2f}, 10× masks {more_masks:.2f}")
    assert max(more_images, more_masks) < min(2, 1.15 * base)
