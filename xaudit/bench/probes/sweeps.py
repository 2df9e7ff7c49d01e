"""A table's rows with one feature at a time moved over its whole range."""

from typing import NamedTuple

import torch
from torch import Tensor

from xaudit.bench.case import Case, probe
from xaudit.bench.modalities.table import Tables


class Sweeps(NamedTuple):
    grid: Tensor  # F×G values of each feature, padded with NaN
    probability: Tensor  # B×F×G of the target, NaN where the grid is
    prediction: Tensor  # B×F×G, as the probability


def tables(case: Case) -> Tables:
    assert isinstance(case.modality, Tables)
    return case.modality


@probe
@torch.no_grad()
def sweeps(case: Case, points: int) -> Sweeps:
    grid, model = value_grid(tables(case), points).to(case.inputs.device), case.model
    found = case.inputs.new_full((2, len(case), *grid.shape), torch.nan)
    wanted = grid.isfinite().expand(len(case), -1, -1).nonzero()
    for part in wanted.split(model.chunk) if len(wanted) else ():
        samples, features, places = part.T
        inputs = case.inputs[samples].scatter_(1, features[:, None], grid[features, places, None])
        logits = model.logits(inputs)
        probability = model.probabilities(logits).gather(1, case.targets[samples, None])[:, 0]
        found[:, samples, features, places] = torch.stack([probability, model.decide(logits)])
    return Sweeps(grid, *found)


def value_grid(table: Tables, points: int) -> Tensor:
    """Equal steps from the least to the greatest value; or the commonest categories."""
    table.fills(table.rows, "background")  # it is undefined without one
    grid = torch.full((len(table.low), points), torch.nan, dtype=torch.float64, device="cpu")
    shares = torch.linspace(0, 1, points, dtype=torch.float64, device="cpu")
    for at, known in enumerate(table.population.T):
        values = table.low[at] + table.span[at] * shares
        values = values.round() if table.whole[at] else values
        if table.discrete[at]:
            values, counts = known[known.isfinite()].unique(return_counts=True)
            values = values[counts.argsort(descending=True, stable=True)[:points]]
        values = values[values.isfinite()].unique()
        grid[at, : len(values)] = values
    return grid
