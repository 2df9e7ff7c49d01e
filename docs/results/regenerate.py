"""Run what one set of published results comes from, and copy its aggregates here.

Usage: regenerate.py NAME DATA
"""

import shutil
import subprocess
import sys
from pathlib import Path

# The command, its settings, and each file that is kept with the name that it has here.
RESULTS = {
    "chest_xray": (
        "run",
        [],
        {"leaderboard.csv": "chest_xray.csv"}
        | {f"plots/{name}.png": f"{name}.png" for name in ("leaderboard", "adversaries", "curves")},
    ),
    "mask-noise": ("reproduce", [], {name: name for name in ("mask_noise.csv", "mask_noise.png")}),
    "pneumonia": (
        "reproduce",
        [
            "augmentations=[baseline, strong]",
            "cross_validate=false",
            "epochs=10",
            "explained=strong",
            "per_outcome=16",
            "lime_samples=1000",
        ],
        {
            "report.md": "pneumonia.md",
            "leaderboard.csv": "pneumonia.csv",
            "claims.png": "pneumonia.png",
        },
    ),
    "shape": (
        "reproduce",
        [
            "models=[resnet50, resnet101]",
            "images=20",
            "masks=1000",
            "steps=25",
            "stability_images=5",
            "neighbors=1",
            "figure_masks=1000",
        ],
        {"report.md": "shape.md", "table_1.csv": "shape.csv", "table_1.png": "shape.png"},
    ),
    "aneurysm": ("reproduce", [], {"report.md": "aneurysm.md", "leaderboard.csv": "aneurysm.csv"}),
    "integrated-gradients": (
        "reproduce",
        [],
        {"report.md": "integrated_gradients.md", "convergence.png": "integrated_gradients.png"},
    ),
    "hate-speech": (
        "reproduce",
        ["epochs=2", "long_epochs=6", "training_posts=3000", "posts=150", "samples=50"],
        {"report.md": "hate_speech.md"},
    ),
    "toxic_spans": ("run", ["datasets.0.limit=200"], {"leaderboard.csv": "toxic_spans.csv"}),
}

if __name__ == "__main__":
    name, data = sys.argv[1:] if len(sys.argv) == 3 else sys.exit(__doc__)
    (command, settings, files), out = RESULTS[name], Path("runs") / name
    options = ["--data", data, "--out", str(out), *(f"--set={each}" for each in settings)]
    subprocess.run([sys.executable, "-m", "xaudit", command, name, *options], check=True)
    for source, target in files.items():
        shutil.copy(out / source, Path(__file__).with_name(target))
