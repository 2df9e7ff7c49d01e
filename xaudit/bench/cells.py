"""A cell of the grid, and how it is scored on a case."""

import logging
from collections.abc import Callable
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
import pyarrow as pa
from torch import Tensor

from xaudit.bench.case import Case
from xaudit.bench.errors import InputError, Undefined, blaming, describe
from xaudit.bench.plugins import Explainer, Metric

FAILED = "failed: "
NO_WORDS = "the text has no words"


@dataclass(frozen=True)
class Cell:
    explainer: Explainer
    metric: Metric
    skipped: str | None = None
    # An audit's cells stay off the leaderboard. The variant names what they change, in full.
    experiment: str = ""
    variant: str = ""
    perturb: Callable[[Case], Case] | None = None


class Scored(NamedTuple):
    scores: np.ndarray
    notes: np.ndarray
    curves: np.ndarray  # of arrays, or of None


def grid(explainers: list[Explainer], metrics: list[Metric], example: Case) -> list[Cell]:
    """Cross explainers with metrics, marking the cells that cannot apply to cases like this."""
    obstacles = {}
    for kind, plugins in ("explainer", explainers), ("metric", metrics):
        for plugin in plugins:
            with blaming(f"{kind} '{plugin.label}'"):
                obstacles[kind, plugin.label] = plugin.obstacle(example)

    def obstacle(explainer: Explainer, metric: Metric) -> str | None:
        if explainer.ready_made and metric.reexplains:
            return "it needs an explainer, and these maps are ready-made"
        return obstacles["explainer", explainer.label] or obstacles["metric", metric.label]

    return [Cell(e, m, obstacle(e, m)) for e in explainers for m in metrics]


def score(case: Case, cell: Cell) -> Scored:
    """Score each sample. An exception is narrowed down to the samples that cause it."""
    if cell.skipped:
        return _unscored(len(case), f"skipped: {cell.skipped}")
    if not all(case.shape):
        return _unscored(len(case), NO_WORDS)
    try:
        return _score_all(case, cell)
    except InputError:
        raise
    except Exception as error:
        if len(case) == 1:
            return _unscored(1, _note(error, f"{cell.metric.label} of {cell.explainer.label}"))
    halves = zip(*(score(half, cell) for half in _halves(case)), strict=True)
    return Scored(*map(np.concatenate, halves))


def maps_of(case: Case, explainer: Explainer) -> tuple[np.ndarray, list[str]]:
    """Each sample's map, or NaN and a note."""
    if not all(case.shape):
        return np.empty((len(case), 0), np.float32), [NO_WORDS] * len(case)
    try:
        return case.explain(explainer).values.cpu().numpy(), [""] * len(case)
    except InputError:
        raise
    except Exception as error:
        if len(case) == 1:
            return np.full((1, *case.shape), np.nan, np.float32), [_note(error, explainer.label)]
    first, second = (maps_of(half, explainer) for half in _halves(case))
    return np.concatenate([first[0], second[0]]), first[1] + second[1]


def _halves(case: Case) -> tuple[Case, Case]:
    rows, half = np.arange(len(case)), len(case) // 2
    return case.subset(rows[:half]), case.subset(rows[half:])


def _score_all(case: Case, cell: Cell) -> Scored:
    explainer, metric = cell.explainer, cell.metric

    def compute(part: Case) -> Tensor:
        part = cell.perturb(part) if cell.perturb else part
        with part.model.meter.paused():  # the map's cost is not the metric's
            explanation = part.explain(explainer)
        return metric(part, explanation).double()

    what = f"{metric.key} of {explainer.key} {cell.variant if cell.perturb else ''}"
    values = case.stored(what, compute, explainer.reads + metric.reads)
    scores = (metric.summarise(values) if metric.summarise else values).cpu().numpy()
    defined = np.isfinite(scores)
    curves = _unpadded(values) if metric.summarise else np.full(len(case), None)
    notes = np.array([metric.undefined, ""], object)[defined.astype(int)]
    return Scored(np.where(defined, scores, np.nan), notes, curves)


def _unpadded(curves: Tensor) -> np.ndarray:
    points = curves.float().cpu().numpy()
    real = ~np.isnan(points)
    offsets = np.r_[0, real.sum(1).cumsum()]
    return pa.LargeListArray.from_arrays(offsets, points[real]).to_numpy(zero_copy_only=False)


def _note(error: Exception, what: str) -> str:
    if isinstance(error, Undefined):
        return str(error)
    logging.getLogger("xaudit").debug("%s failed", what, exc_info=error)
    return FAILED + describe(error)


def _unscored(count: int, note: str) -> Scored:
    return Scored(np.full(count, np.nan), np.full(count, note, object), np.full(count, None))
