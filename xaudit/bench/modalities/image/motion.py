"""The small changes between two takes of one image: exposure, position and framing."""

import torch
import torch.nn.functional as F
from torch import Tensor

from xaudit.bench.maths import per_sample, value_range
from xaudit.bench.modalities import Nudge
from xaudit.bench.randomness import Streams

REACH = 0.02  # of the range for intensity, and of the side for a translation or crop


def nudge(images: Tensor, random: Streams) -> Nudge:
    """Shift each image's intensity, and either translate or crop it."""
    draws = random.uniform("nudge", 5).double()
    brighten, crops, depth = 2 * draws[:, 0] - 1, draws[:, 1] < 0.5, draws[:, 2]
    zoom = torch.where(crops, 1 - REACH * depth, 1)[:, None]
    height, width = images.shape[2:]
    from_y, to_y = _move(height, zoom, crops[:, None], draws[:, 3:4])
    from_x, to_x = _move(width, zoom, crops[:, None], draws[:, 4:5])

    grid = torch.stack(torch.broadcast_tensors(from_x[:, None], from_y[:, :, None]), dim=-1)
    moved = F.grid_sample(images, grid.float(), padding_mode="border", align_corners=False)
    moved += REACH * per_sample(brighten.float(), images) * value_range(images)

    kept = (to_y[:, :, None] >= 0) & (to_x[:, None] >= 0)
    positions = torch.where(kept, to_y[:, :, None] * width + to_x[:, None], -1)
    return Nudge(moved, positions.flatten(1))


def _move(side: int, zoom: Tensor, crops: Tensor, draw: Tensor) -> tuple[Tensor, Tensor]:
    """Along one axis: where each new pixel samples, in [−1, 1], and where each old one lands."""
    whole = int(REACH * side)
    # Whole pixels, where the image is large enough: resampling would blur it.
    shift = (draw * (2 * whole + 1)).floor() - whole if whole else (2 * draw - 1) * REACH * side
    start = torch.where(crops, draw * (1 - zoom) * side, shift)
    centres = torch.arange(side, device=draw.device) + 0.5
    # The nearest pixel, since interpolating a map would break its ties.
    lands = ((centres - start) / zoom).floor().long()
    inside = (lands >= 0) & (lands < side)
    return 2 * (start + zoom * centres) / side - 1, torch.where(inside, lands, -1)
