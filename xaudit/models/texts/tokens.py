"""What networks on tokens share."""

from dataclasses import replace

import numpy as np
import torch
import torch.nn.functional as F
from torch import Tensor

from xaudit.bench.model.staged import Embedded, Staged
from xaudit.bench.sources import Dataset


class OnTokens(Staged):
    def stand_in(self, own: Embedded, others: Tensor) -> Tensor:
        """Our words' tokens give way to theirs in turn, and to zeros once they run out.

        Markers and punctuation belong to no word, so they stay.
        """
        assert own.owners is not None
        theirs = self.embed(others[:, : own.points.shape[1] + 1])
        assert theirs.owners is not None
        are_words, ours = theirs.owners >= 0, own.owners >= 0
        turn = (ours.cumsum(1) - 1).clamp(min=0)
        places = (~are_words).byte().argsort(dim=1, stable=True)
        places = places.gather(1, turn.clamp(max=places.shape[1] - 1))
        places = places.masked_fill(turn >= are_words.sum(1, keepdim=True), theirs.points.shape[1])
        rows = torch.arange(len(others), device=others.device)[:, None]
        return torch.where(
            ours[..., None], F.pad(theirs.points, (0, 0, 0, 1))[rows, places], own.points
        )


def with_cuts(data: Dataset, read: np.ndarray, limit: int) -> Dataset:
    """Say which texts lose words to a model's limit. `read` counts the words that it reads."""
    assert data.sizes is not None
    if not (cut := data.sizes - read).any():
        return data
    note = (
        f"The model reads {limit} tokens, so {np.count_nonzero(cut)} of {len(cut)} texts lose "
        f"their last words, {cut.sum():,} in all. The samples' `words_cut` has each count."
    )
    return replace(data, samples=data.samples.assign(words_cut=cut), notes=[*data.notes, note])
