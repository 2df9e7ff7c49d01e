"""Random changes that make children's X-rays stand in for other builds, framings and machines."""

import torch
import torch.nn.functional as F
from torch import Tensor


def distorted(images: Tensor, masks: Tensor) -> tuple[Tensor, Tensor]:
    """Both are B×C×H×W in [0, 1]. Each image has its own strength, so some stay as they are."""
    strength = (1.4 * torch.rand(len(images), 1, 1, 1)).clamp(max=1)
    grid = _warp(images, strength)
    images = _exposed(images, masks, strength)
    moved = F.grid_sample(images, grid, padding_mode="border", align_corners=False)
    # Beyond the film lies more of the patient, or a black, grey or white frame.
    framed = _sometimes(0.6, images) & (grid.abs().amax(3) > 1)[:, None]
    moved = torch.where(framed, _between(-1, 1.2, images).clamp(0, 1), moved)
    moved = _cluttered(moved)
    moved += 0.04 * torch.rand_like(strength) ** 2 * torch.randn_like(moved)
    moved = torch.where(_sometimes(0.08, images), 1 - moved, moved)
    return moved.clamp(0, 1), F.grid_sample(masks, grid, align_corners=False)


def _warp(images: Tensor, strength: Tensor) -> Tensor:
    """Where each pixel samples: a zoom, stretch, turn, mirror and shift, and a smooth bend."""
    zoom, stretch, turn, across, down = (
        (strength * _between(*reach, images)).flatten()
        for reach in [(-0.2, 0.45), (-0.2, 0.15), (-0.25, 0.25), (-0.18, 0.18), (-0.2, 0.3)]
    )
    mirror = torch.where(_sometimes(0.5, images), -1, 1).flatten()
    wide, tall = mirror * (zoom - stretch).exp(), (zoom + stretch).exp()
    rows = [
        wide * turn.cos(),
        -tall * turn.sin(),
        across,
        wide * turn.sin(),
        tall * turn.cos(),
        down,
    ]
    grid = F.affine_grid(torch.stack(rows, 1).view(-1, 2, 3), list(images.shape), False)
    return grid + (0.06 * strength * _smooth(images, 2, 4)).permute(0, 2, 3, 1)


def _exposed(images: Tensor, masks: Tensor, strength: Tensor) -> Tensor:
    """Another sharpness, shading, window and gamma, and lungs that are darker or more opaque."""
    soft = _blurred(images, 4)
    images = images + strength * _between(-0.9, 1.2, images) * (images - soft)
    opacity = _between(-0.2, 0.1, images) + 0.1 * _smooth(images, 1, 6)
    images = images + strength * (opacity * _blurred(masks, 8) + 0.09 * _smooth(images, 1, 4))
    low, high = strength * _between(-0.3, 0.25, images), strength * _between(-0.2, 0.3, images)
    gamma = (strength * _between(-0.9, 0.9, images)).exp()
    return ((images - low) / (1 + high - low)).clamp(0, 1) ** gamma


def _cluttered(images: Tensor) -> Tensor:
    """Boxes in the place of labels, electrodes and pacemakers."""
    y, x = (torch.linspace(0, 1, side) for side in images.shape[2:])
    for _ in range(3):
        near = [
            (axis - _between(0, 1, images)).abs() < _between(0.005, 0.07, images)
            for axis in (y[:, None], x)
        ]
        shade = _between(-0.3, 2, images).clamp(0, 1)
        images = torch.where(near[0] & near[1] & _sometimes(0.25, images), shade, images)
    return images


def _between(low: float, high: float, like: Tensor) -> Tensor:
    return low + (high - low) * torch.rand(len(like), 1, 1, 1)


def _sometimes(chance: float, like: Tensor) -> Tensor:
    return _between(0, 1, like) < chance


def _smooth(like: Tensor, channels: int, cells: int) -> Tensor:
    coarse = torch.randn(len(like), channels, cells, cells)
    return F.interpolate(coarse, like.shape[2:], mode="bilinear", align_corners=True)


def _blurred(images: Tensor, reach: int) -> Tensor:
    return F.interpolate(F.avg_pool2d(images, reach), images.shape[2:], mode="bilinear")
