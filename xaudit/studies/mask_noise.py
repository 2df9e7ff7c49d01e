"""How much of SHAPE's difference from RISE is sampling noise.

The X-ray preset's images are explained from two independent draws of masks, using the first 250,
500 and so on of each.
"""

from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
import torch

from xaudit.api import run
from xaudit.bench.config import read_config
from xaudit.bench.maths import spearman
from xaudit.reports.files import write_csv
from xaudit.reports.plots.convergence import draw_convergence
from xaudit.reports.result import Result
from xaudit.reports.statistics import bootstrap_interval
from xaudit.studies import preset

METHODS = ["rise", "shape", "rise_centered"]
GAMES = ["insertion", "deletion"]
FULL = 8, [250, 500, 1000, 2000, 4000, 8000]  # images, and counts of masks
QUICK = 4, [125, 250, 500]


def reproduce(data: Path, out: Path, quick: bool) -> pd.DataFrame:
    images, sizes = QUICK if quick else FULL
    config = read_config(preset("chest_xray")) | grid(sizes)
    limit = [f"datasets.0.limit={images}"]
    result = run(config, data=data, out=out / "run", overrides=limit, keep_maps=True, progress=True)
    table = summarise(result, sizes)
    write_csv(table.assign(images=images, quick=quick), out / "mask_noise.csv")
    title = f"SHAPE and RISE as masks are added, {images} X-rays{' (quick run)' * quick}"
    draw_convergence(table[table["of"] != "shape − rise"], title, out / "mask_noise.png")
    return table


def grid(sizes: Sequence[int]) -> dict[str, Any]:
    return {
        "explainers": [{"name": m, "sweep": {"masks": sizes, "draw": [0, 1]}} for m in METHODS],
        "metrics": [{"name": game, "steps": 20} for game in GAMES],
        "by": [],
    }


def summarise(result: Result, sizes: Sequence[int]) -> pd.DataFrame:
    measured = {(size, *name): values for size in sizes for name, values in _measures(result, size)}
    per_image = pd.DataFrame(measured).rename_axis(columns=["masks", "measure", "of"])
    board = result.analyses[0].board
    low, high = bootstrap_interval(per_image.to_numpy(), board.groups, board.seed)
    return pd.DataFrame({"mean": per_image.mean(), "ci_low": low, "ci_high": high}).reset_index()


def _measures(result: Result, size: int) -> Iterator[tuple[tuple[str, str], np.ndarray]]:
    """Each measure on each image, as the mean over the two draws."""
    labels = {name: [f"{name} masks={size} draw={draw}" for draw in (0, 1)] for name in METHODS}
    maps = {
        name: [torch.from_numpy(result.attributions[label]).flatten(1).double() for label in pair]
        for name, pair in labels.items()
    }
    alike = [spearman(*pair) for pair in zip(maps["shape"], maps["rise"], strict=True)]
    yield ("agreement", "shape with rise"), torch.stack(alike).mean(0).numpy()
    differences = [
        first - second for first, second in zip(maps["shape"], maps["rise"], strict=True)
    ]
    yield ("noise share", "shape − rise"), noise_share(*differences).numpy()
    for name in METHODS:
        yield ("seed_stability", name), spearman(*maps[name]).numpy()
    for game in GAMES:
        scores = result.analyses[0].board.raw[game]
        areas = {name: scores[pair].mean(axis=1).to_numpy() for name, pair in labels.items()}
        yield from (((game, name), values) for name, values in areas.items())
        yield (game, "shape − rise"), areas["shape"] - areas["rise"]


def noise_share(first: torch.Tensor, second: torch.Tensor) -> torch.Tensor:
    """The share of a map's variance that a second draw does not repeat; 1 if it is all noise."""
    return (first - second).var(1) / (first.var(1) + second.var(1))
