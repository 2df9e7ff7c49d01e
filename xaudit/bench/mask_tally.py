"""Running sums of a dataset's masks, region by region."""

from collections.abc import Mapping

import numpy as np
import torch
from torch import Tensor

from xaudit.bench.maths import all_finite, per_sample


class MaskTally:
    def __init__(self) -> None:
        self._sums: dict[str, Tensor] = {}
        self._areas: dict[str, list[Tensor]] = {}
        self._counts: dict[str, int] = {}

    def add(self, masks: Mapping[str, Tensor]) -> None:
        for region, batch in masks.items():
            areas = batch.flatten(1).sum(1).double() / batch[0].numel()
            self._areas.setdefault(region, []).append(areas)
            self._sums[region] = self._sums.get(region, 0) + batch.nansum(0)
            self._counts[region] = self._counts.get(region, 0) + int(areas.isfinite().sum())

    def areas(self) -> dict[str, np.ndarray]:
        """The share of each sample that its mask covers."""
        return {region: torch.cat(areas).numpy() for region, areas in self._areas.items()}

    def means_without(self, masks: Mapping[str, Tensor]) -> dict[str, Tensor]:
        """For each of these samples, the mean mask of all the others."""
        return {
            region: (self._sums[region] - own.nan_to_num())
            / (self._counts[region] - per_sample(all_finite(own).int(), own))
            for region, own in masks.items()
        }
