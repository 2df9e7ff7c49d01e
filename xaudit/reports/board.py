"""The scores of one dataset under one model, arranged for comparison."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np
import pandas as pd

from xaudit.bench.manifest import PairingRecord
from xaudit.bench.run_folder import Run
from xaudit.reports.ranks import average_ranks
from xaudit.reports.statistics import Estimate, jackknife

QUESTION = ["sample", "target"]
BASELINE = "smooth_random"


@dataclass(frozen=True)
class Contest:
    """One metric's questions×explainers scores, with higher meaning better and NaN for undefined.

    An explainer without a single defined score takes no part.
    """

    scores: pd.DataFrame
    groups: np.ndarray
    floor: float | None  # the worst score that the metric can give

    @cached_property
    def filled(self) -> pd.DataFrame:
        """An undefined score counts as its sample's worst. Rows undefined for all stay NaN."""
        values, worst = self.scores.to_numpy(), self.scores.min(axis=1).to_numpy()
        filled = np.where(np.isnan(values), worst[:, None], values)
        return pd.DataFrame(filled, self.scores.index, self.scores.columns)

    @cached_property
    def floored(self) -> pd.DataFrame:
        """An undefined score counts as the worst possible. A claim of a win must survive this.

        The sample's worst would tie with some rival, which a true score may have fallen short of.
        """
        return self.scores.fillna(self.scores.min(axis=None) if self.floor is None else self.floor)

    @cached_property
    def standings(self) -> pd.Series:
        """Each explainer's rank, from 1. Between equals, the one with fewer gaps leads."""
        keys = pd.Series(zip(-self.filled.mean(), self.scores.isna().sum(), strict=True))
        return keys.rank(method="min").astype(int).set_axis(self.scores.columns)

    def among(self, labels: Sequence[str]) -> list[str]:
        return [label for label in labels if label in self.scores]

    def ranks(self, labels: Sequence[str]) -> np.ndarray:
        """Each sample's ranking of these explainers. Rows undefined for all of them are NaN."""
        if (key := tuple(labels)) not in self._ranks:
            values = self.scores[list(labels)].to_numpy()
            self._ranks[key] = np.where(
                np.isnan(values).all(1)[:, None], np.nan, average_ranks(values)
            )
        return self._ranks[key]

    def leads(self, first: Sequence[str], second: Sequence[str], floored: bool = False) -> Estimate:
        """How far each of `first` is ahead of its partner in `second`, sample by sample."""
        ahead = (self.floored if floored else self.filled)[list(first)].to_numpy()
        return jackknife(ahead - self.filled[list(second)].to_numpy(), self.groups)

    @cached_property
    def _ranks(self) -> dict[tuple[str, ...], np.ndarray]:
        return {}


class Board:
    def __init__(self, run: Run, record: PairingRecord) -> None:
        self.record, self._run = record, run
        self.seed, self.audited = run.manifest.config["seed"], run.manifest.config["audit"]
        self.name = {"dataset": record.dataset, "model": record.model}
        self.explainers, self.metrics = record.explainers, record.metrics
        self.scores = self._own(run.scores)
        questions = self.scores[QUESTION].drop_duplicates()
        self.samples = questions.merge(self._own(run.samples)).set_index(QUESTION)
        # A sample with no known patient stands alone.
        alone = "sample " + questions["sample"].astype(str).to_numpy(object)
        patients = ("patient " + self.samples["group"]).to_numpy(object, na_value=None)
        self.groups = pd.factorize(np.where(pd.isna(patients), alone, patients))[0]
        self.raw = self.by_metric(self.scores)
        self.contests = self.contests_of(self.scores)

    @cached_property
    def curves(self) -> pd.DataFrame:
        return self._own(self._run.curves)

    @cached_property
    def gallery(self) -> pd.DataFrame:
        return self._own(self._run.gallery)

    @cached_property
    def experiments(self) -> pd.DataFrame:
        return self._own(self._run.experiments)

    def with_role(self, *roles: str) -> list[str]:
        return [label for label, explainer in self.explainers.items() if explainer.role in roles]

    def labelled(self, name: str) -> str | None:
        """The label of the first explainer with this registry name."""
        return next((k for k, each in self.explainers.items() if each.name == name), None)

    def in_family(self, *families: str) -> list[str]:
        """The metrics of these families that have any score."""
        return [
            label
            for label, metric in self.metrics.items()
            if metric.family in families and not self.contests[label].scores.empty
        ]

    def sign(self, metric: str) -> int:
        return 1 if metric not in self.metrics or self.metrics[metric].higher_is_better else -1

    def by_metric(self, scores: pd.DataFrame) -> dict[str, pd.DataFrame]:
        """For each metric, a questions×explainers table."""
        return {
            str(metric): part.pivot(index=QUESTION, columns="explainer", values="score").reindex(
                index=self.samples.index, columns=list(self.explainers)
            )
            for metric, part in scores.groupby("metric", sort=False)
        }

    def contests_of(self, scores: pd.DataFrame) -> dict[str, Contest]:
        tables = self.raw if scores is self.scores else self.by_metric(scores)
        return {metric: self._contest(metric, table) for metric, table in tables.items()}

    def table(self, rows: object, columns: Sequence[str]) -> pd.DataFrame:
        """Rows under this board's dataset and model."""
        return pd.DataFrame(rows, columns=columns).assign(**self.name)[[*self.name, *columns]]

    def _contest(self, metric: str, scores: pd.DataFrame) -> Contest:
        low, high = self.metrics[metric].bounds if metric in self.metrics else (None, None)
        floor = low if self.sign(metric) > 0 else None if high is None else -high
        return Contest(scores.dropna(axis=1, how="all") * self.sign(metric), self.groups, floor)

    def _own(self, table: pd.DataFrame) -> pd.DataFrame:
        return table[
            (table["dataset"] == self.record.dataset) & (table["model"] == self.record.model)
        ]


def boards_of(run: Run) -> list[Board]:
    present = set(run.samples[["dataset", "model"]].drop_duplicates().itertuples(index=False))
    return [
        Board(run, each) for each in run.manifest.pairings if (each.dataset, each.model) in present
    ]
