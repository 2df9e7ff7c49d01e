"""The few inputs and maps that a run keeps for its reports."""

from collections.abc import Iterator

import numpy as np
import pandas as pd
from torch import Tensor

from xaudit.bench.case import Case
from xaudit.bench.cells import maps_of
from xaudit.bench.scoresheet import Scoresheet

EXAMPLES = 6
CONTESTED = 4


class Gallery:
    """Keeps examples of each outcome, and the samples on which the metrics disagree most."""

    def __init__(self, sheet: Scoresheet, keep_all_maps: bool) -> None:
        self._sheet, self._keep_all_maps = sheet, keep_all_maps
        samples = sheet.pairing.samples.iloc[sheet.questions[:, 0]]
        kinds = samples.assign(target=sheet.questions[:, 1]).groupby(
            ["target", "label", "prediction"], dropna=False
        )
        self._examples = np.argsort(kinds.cumcount().to_numpy(), kind="stable")[:EXAMPLES].tolist()
        self._contested: list[tuple[float, int]] = []
        self._kept: dict[int, list[tuple[str, str, np.ndarray]]] = {}
        self.maps: dict[str, np.ndarray] = {}

    def offer(self, rows: range, case: Case) -> None:
        discords = discord(self._sheet.oriented(rows))
        candidates = [(-share, row) for share, row in zip(discords, rows, strict=True) if share > 0]
        self._contested = sorted(self._contested + candidates)[:CONTESTED]
        wanted = {*self._examples, *(row for _, row in self._contested)}
        self._kept = {row: arrays for row, arrays in self._kept.items() if row in wanted}
        shown = wanted.intersection(rows)
        if not shown and not self._keep_all_maps:
            return
        maps = dict(self._maps(case))
        for row in shown:
            self._kept[row] = list(_arrays(case, maps, row - rows.start))
        for label, values in maps.items() if self._keep_all_maps else ():
            if label not in self.maps:
                self.maps[label] = np.empty((len(self._sheet.questions), *case.shape), np.float32)
            self.maps[label][rows] = values

    def table(self) -> pd.DataFrame:
        reasons = [("example", row) for row in self._examples]
        reasons += [("contested", row) for _, row in self._contested]
        arrays = pd.DataFrame(
            [
                (row, reason, kind, name, list(values.shape), values.ravel())
                for reason, row in reasons
                for kind, name, values in self._kept[row]
            ],
            columns=["row", "reason", "kind", "name", "shape", "values"],
        )
        keys = self._sheet.keys().iloc[arrays.pop("row")].reset_index(drop=True)
        return pd.concat([keys, arrays], axis=1)

    def _maps(self, case: Case) -> Iterator[tuple[str, np.ndarray]]:
        for label, explainer in self._sheet.explainers.items():
            if explainer.obstacle(case) is None:
                yield label, maps_of(case, explainer)[0]


def discord(scores: np.ndarray) -> np.ndarray:
    """For B×explainers×metrics scores, how often two metrics order two explainers oppositely."""
    first, second = np.triu_indices(scores.shape[1], 1)
    differences = scores[:, first] - scores[:, second]
    ahead, behind = (differences > 0).sum(2), (differences < 0).sum(2)
    decided = ahead + behind
    return (ahead * behind).sum(1) / np.maximum(1, (decided * (decided - 1) / 2).sum(1))


def _arrays(
    case: Case, maps: dict[str, np.ndarray], row: int
) -> Iterator[tuple[str, str, np.ndarray]]:
    def copied(values: Tensor) -> np.ndarray:
        return values.cpu().numpy().copy()

    yield "input", "", copied(case.modality.display(case.inputs[row : row + 1])[0])
    for name, masks in case.given.get("masks", {}).items():
        yield "mask", name, copied(masks[row])
    for label, values in maps.items():
        yield "map", label, values[row].copy()
