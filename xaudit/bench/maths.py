"""Arithmetic on B×N tensors, row by row."""

import torch
from torch import Tensor


def per_sample(values: Tensor, like: Tensor) -> Tensor:
    """Shape one value for each sample so that it broadcasts against `like`."""
    return values.view(-1, *[1] * (like.ndim - 1))


def value_range(values: Tensor) -> Tensor:
    low, high = values.flatten(1).aminmax(dim=1)
    return per_sample(high - low, values)


def median(values: Tensor) -> Tensor:
    """B×1. Torch's median is the lower of two middle values; this is their mean."""
    return (values.median(1, keepdim=True).values - (-values).median(1, keepdim=True).values) / 2


def standardised(values: Tensor) -> Tensor:
    """Zero mean and unit deviation, in float64. A flat row becomes NaN."""
    # Subtracting one of its own values makes a flat row exactly zero, where its mean might not.
    shifted = values.double() - values[:, :1]
    centred = shifted - shifted.mean(1, keepdim=True)
    return centred / centred.square().mean(1, keepdim=True).sqrt()


def pearson(first: Tensor, second: Tensor) -> Tensor:
    return (standardised(first) * standardised(second)).mean(1).clamp(-1, 1)


def spearman(first: Tensor, second: Tensor, within: Tensor | None = None) -> Tensor:
    """Correlation of average ranks, over the entries that `within` marks."""
    within = torch.ones_like(first, dtype=torch.bool) if within is None else within
    return pearson(_centred_ranks(first, within), _centred_ranks(second, within))


def _centred_ranks(values: Tensor, within: Tensor) -> Tensor:
    """Twice the average ranks less their mean, and zero outside `within`."""
    ascending, order = values.masked_fill(~within, torch.inf).sort(1)
    below = torch.searchsorted(ascending, ascending)
    up_to = torch.searchsorted(ascending, ascending, right=True)
    ranks = torch.empty_like(order).scatter_(1, order, below + up_to)
    return (ranks - within.sum(1, keepdim=True)) * within


def places(values: Tensor, shuffle: Tensor) -> Tensor:
    """Each entry's place when sorted highest first, from 0. Ties fall in the order of `shuffle`."""
    order = shuffle.gather(
        1, values.gather(1, shuffle).argsort(dim=1, descending=True, stable=True)
    )
    counting = torch.arange(order.shape[1], device=order.device).expand_as(order)
    return torch.empty_like(order).scatter_(1, order, counting)


def top_count(share: float, total: Tensor) -> Tensor:
    """How many of `total` make up `share`: the nearest whole number, and at least one."""
    return (share * total.double()).round().clamp(min=1).long()
