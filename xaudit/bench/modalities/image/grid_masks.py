"""RISE's masks: coarse random grids, upsampled and cropped at a random shift."""

from math import ceil

import torch
import torch.nn.functional as F
from torch import Tensor

from xaudit.bench.randomness import Streams


class GridMasks:
    """Bilinear upsampling is separable, so a mask is `down[y] @ grid @ across[x].T`.

    Only grids and shifts are kept, and a weighted sum of masks never builds one.
    """

    def __init__(
        self, random: Streams, shape: tuple[int, ...], count: int, cells: int, keep: float
    ) -> None:
        draws = random.uniform(f"{cells}×{cells} grids", count, cells * cells + 2)
        self._grids = (draws[..., 2:] < keep).unflatten(-1, (cells, cells)).float()
        self._down, self._across = (_upsampling(cells, side, draws.device) for side in shape)
        self._y = (draws[..., 0].double() * len(self._down)).long()
        self._x = (draws[..., 1].double() * len(self._across)).long()

    def build(self, samples: Tensor, variants: Tensor) -> Tensor:
        chosen = samples, variants
        return self._down[self._y[chosen]] @ self._grids[chosen] @ self._across[self._x[chosen]].mT

    def weighted_sum(self, weights: Tensor) -> Tensor:
        down, across = self._down.double(), self._across.double()
        samples = torch.arange(len(weights), device=weights.device)[:, None].expand_as(weights)
        by_shift = down.new_zeros(len(weights), len(down), len(across), *self._grids.shape[2:])
        weighted = weights[..., None, None] * self._grids.double()
        by_shift.index_put_((samples, self._y, self._x), weighted, accumulate=True)
        return torch.einsum(
            "bhxj,xwj->bhw", torch.einsum("yhi,byxij->bhxj", down, by_shift), across
        )


def _upsampling(cells: int, side: int, device: torch.device) -> Tensor:
    """shifts×side×cells: each cell's weight in each pixel, along one axis."""
    cell = ceil(side / cells)
    weights = F.interpolate(
        torch.eye(cells, device=device)[None], (cells + 1) * cell, mode="linear"
    )
    return weights[0].unfold(1, side, 1)[:, :cell].permute(1, 2, 0).contiguous()
