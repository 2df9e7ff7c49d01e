"""Scoring batches on a Ray cluster.

The driver reads the data and keeps the cache. A worker is sent a batch, and sends back what it
would have stored, so the driver's own pass over that batch finds everything done.
"""

import logging
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, replace
from functools import cache
from typing import Any

import numpy as np
from torch import Tensor

from xaudit.bench.batches import Batches
from xaudit.bench.case import Case, new_case
from xaudit.bench.cells import Cell, lacking, score
from xaudit.bench.environment import choose_device, isolated, versions
from xaudit.bench.errors import InputError, blaming
from xaudit.bench.meter import Meter
from xaudit.bench.modalities import Modality
from xaudit.bench.model import Model, assembled
from xaudit.bench.model.survey import Survey
from xaudit.bench.parameters import Schema
from xaudit.bench.scoresheet import Scoresheet
from xaudit.bench.sources import Given, ModelSource, each_given
from xaudit.bench.store import Block, Store

_RETRIES = 8  # of one batch, after its worker has died
_WAITING_FOR_EACH = 2  # batches under way for each worker, so that none sits idle

Samples = tuple[Tensor, Tensor, Given]  # inputs, targets and what is given
Blocks = list[tuple[str, Block]]


@dataclass(frozen=True)
class _Kit:
    """All that stays the same from batch to batch."""

    source: ModelSource
    survey: Survey
    key: str
    modality: Modality
    seed: int
    gaps: Any
    cells: Sequence[Cell]
    whole_run: Samples | None
    versions: dict[str, str]


@dataclass(frozen=True)
class Cluster:
    ray: Any

    @property
    def has_gpus(self) -> bool:
        return "GPU" in self.ray.cluster_resources()

    @property
    def workers(self) -> int:
        return max(1, int(self.ray.cluster_resources().get("GPU" if self.has_gpus else "CPU", 1)))

    def relay(self, sheet: Scoresheet, batches: Batches) -> Batches:
        ray, model = self.ray, sheet.pairing.model
        options = {"num_gpus": int(self.has_gpus), "max_retries": _RETRIES, "max_calls": 0}
        work, waiting = ray.remote(**options)(_work), dict[Any, tuple[np.ndarray, Case]]()

        @cache
        def kit() -> Any:
            with blaming(f"model '{sheet.pairing.names[1]}' cannot be sent to workers", TypeError):
                return ray.put(_kit_of(sheet))

        def arrived() -> tuple[np.ndarray, Case]:
            (done,), _ = ray.wait(list(waiting))
            with blaming("a Ray worker failed", ray.exceptions.RayError):
                blocks, rows = ray.get(done)
            model.meter.rows += rows
            for what, block in blocks:
                model.store.put(what, *block)
            return waiting.pop(done)

        for rows, case in batches:
            wanted = [at for at, cell in enumerate(sheet.cells) if lacking(case, cell).any()]
            if not wanted:
                yield rows, case
                continue
            known = _stored_maps(case, [sheet.cells[at] for at in wanted])
            # In a list the kit stays a reference, so that a worker unpacks it only once.
            waiting[work.remote([kit()], _samples(case), wanted, known)] = rows, case
            while len(waiting) >= _WAITING_FOR_EACH * self.workers:
                yield arrived()
        while waiting:
            yield arrived()


@contextmanager
def connected(address: str | None) -> Iterator[Cluster | None]:
    """A connection that the caller already has is used, and left open."""
    if address is None:
        yield None
        return
    with blaming("--ray needs the extra `ray`", ImportError):
        import ray
    if is_ours := not ray.is_initialized():
        with blaming(f"cannot reach the Ray cluster '{address}'", ConnectionError, ValueError):
            ray.init(address, logging_level=logging.WARNING)
    try:
        yield Cluster(ray)
    finally:
        if is_ours:
            ray.shutdown()


def _kit_of(sheet: Scoresheet) -> _Kit:
    pairing = sheet.pairing
    cells = [  # a schema is a class made at run time, and only a config needs it
        replace(
            c,
            explainer=replace(c.explainer, schema=Schema),
            metric=replace(c.metric, schema=Schema),
        )
        for c in sheet.cells
    ]
    is_table = pairing.data.modality.name == "table"
    return _Kit(
        source=replace(pairing.source, preprocess=abs),
        survey=pairing.model.survey,
        key=pairing.model.key,
        modality=pairing.data.modality,
        seed=pairing.seed,
        gaps=pairing.data.gaps,
        cells=cells,
        whole_run=_samples(pairing.reference) if is_table else None,
        versions=versions(),
    )


def _samples(case: Case) -> Samples:
    return case.inputs.cpu(), case.targets.cpu(), each_given(case.given, Tensor.cpu)


def _stored_maps(case: Case, cells: list[Cell]) -> Blocks:
    """So that a new metric does not have its explainers run again."""
    blocks = []
    for explainer in {cell.explainer.label: cell.explainer for cell in cells}.values():
        what, keys = case.address(explainer.key, explainer.reads)
        for rows, values, cost in case.model.store.get(what, keys):
            blocks.append((what, Block(keys[rows], values, cost / len(rows))))
    return blocks


class _Bench:
    """A worker's model, kept between batches."""

    current: "_Bench | None" = None

    def __init__(self, reference: Any, example: Tensor) -> None:
        import ray

        self.reference, self.kit = reference, ray.get(reference)
        kit: _Kit = self.kit
        if apart := [f"{k} {v}" for k, v in versions().items() if kit.versions.get(k) != v]:
            raise InputError(f"it has other versions than the driver: {', '.join(apart)}")
        example = example.to(choose_device(None))
        self.model: Model = assembled(
            kit.source, kit.survey, kit.key, example, kit.modality, Meter(), Store()
        )
        self.whole_run = cache(lambda: self.case(*self.kit.whole_run))

    def case(self, *samples: Any) -> Case:
        kit = self.kit
        return new_case(
            self.model,
            kit.modality,
            *samples,
            seed=kit.seed,
            gaps=kit.gaps,
            reference=self.whole_run,
        )


def _work(kit: list[Any], samples: Samples, wanted: list[int], known: Blocks) -> tuple[Blocks, int]:
    if _Bench.current is None or _Bench.current.reference != kit[0]:
        _Bench.current = _Bench(kit[0], samples[0])
    bench = _Bench.current
    model, before = bench.model, bench.model.meter.rows
    for what, block in known:
        model.store.put(what, *block)
    with isolated(bench.kit.seed, model.device):
        case = bench.case(*samples)
        for at in wanted:
            score(case, bench.kit.cells[at])
    return model.store.commit()[len(known) :], model.meter.rows - before
