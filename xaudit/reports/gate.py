"""The regression gate: a run's scores against a baseline's, sample by sample."""

import hashlib
import json
from pathlib import Path

import numpy as np
import pandas as pd

from xaudit.bench.errors import InputError, blaming
from xaudit.bench.files import replacing
from xaudit.bench.run_folder import Run, check_format

FORMAT = "xaudit baseline"
FORMAT_VERSION = 1

CELL = ["dataset", "model", "explainer", "metric"]


def write_baseline(run: Run, path: Path) -> None:
    """JSON with a line for each cell. Samples appear as hashes of their names."""
    if path.exists() and path.stat().st_size:
        _read(path)  # never overwrite a file that is something else
    lines = []
    for cell, part in _keyed(run.scores).groupby(CELL, sort=False):
        scores = [None if np.isnan(score) else round(score, 6) for score in part["score"]]
        entry = dict(
            zip(CELL, cell, strict=True), scores=dict(zip(part["key"], scores, strict=True))
        )
        lines.append(json.dumps(entry, ensure_ascii=False))
    header = f'"format": "{FORMAT}", "format_version": {FORMAT_VERSION}'
    with replacing(path) as partial:
        partial.write_text(f'{{{header}, "cells": [\n' + ",\n".join(lines) + "\n]}\n", "utf-8")


def regressions(run: Run, path: Path, tolerance: float) -> list[str]:
    """A sentence for each cell of the baseline that the run does not reproduce."""
    if not path.exists():
        raise InputError(f"{path} does not exist; write it with --update")
    both = _read(path).merge(_keyed(run.scores), "left", on=[*CELL, "key"], indicator=True)
    both["change"] = both["score"] - both["expected"]
    problems = []
    for (dataset, model, explainer, metric), part in both.groupby(CELL, sort=False):
        present, was_defined = part["_merge"] == "both", part["expected"].notna()
        moved = part["change"].abs() > tolerance
        counts = {
            "are missing": ~present,
            "became undefined": present & was_defined & part["score"].isna(),
            "became defined": ~was_defined & part["score"].notna(),
            _movement(part[moved], part["change"].mean()): moved,
        }
        cell = f"{dataset} × {model}, {metric} of {explainer}"
        problems += [
            f"{cell}: {hit.sum()} of {len(part)} scores {what}"
            for what, hit in counts.items()
            if hit.any()
        ]
    return problems


def _movement(moved: pd.DataFrame, mean_change: float) -> str:
    if moved.empty:
        return "moved"
    worst = moved.loc[moved["change"].abs().idxmax()]
    return (
        f"moved, most on sample {worst['sample']} ({worst['expected']:.4f} to "
        f"{worst['score']:.4f}); the mean moved by {mean_change:+.4f}"
    )


def _keyed(scores: pd.DataFrame) -> pd.DataFrame:
    names = scores["sample"].astype(str)
    hashes = {name: hashlib.sha256(name.encode()).hexdigest()[:12] for name in names.unique()}
    keys = names.map(hashes) + "/" + scores["target"].astype(str)
    return scores.assign(sample=names, key=keys)


def _read(path: Path) -> pd.DataFrame:
    with blaming(path, OSError, ValueError, KeyError, TypeError, AttributeError):
        fields = json.loads(path.read_bytes())
        check_format(fields, FORMAT, FORMAT_VERSION)
        rows = [
            (*(cell[name] for name in CELL), key, score)
            for cell in fields["cells"]
            for key, score in cell["scores"].items()
        ]
        if not rows:
            raise InputError("it holds no scores")
        return pd.DataFrame(rows, columns=[*CELL, "key", "expected"]).astype({"expected": float})
