"""An LSTM's forward pass for batches with few distinct words, such as one text's perturbations.

torch's own projects every token, padding too, and that is most of its work.
"""

from typing import Any

import torch
from torch import Tensor


def highest_states(vectors: Tensor, lengths: Tensor, lstm: Any, numbers: Tensor) -> Tensor:
    """B×states: each state's highest value over the words, which are B×T `numbers` of `vectors`."""
    projected = torch.addmm(lstm.bias_ih_l0 + lstm.bias_hh_l0, vectors, lstm.weight_ih_l0.T)
    lengths, order = lengths.sort(descending=True, stable=True)
    state, cell = vectors.new_zeros(2, len(lengths), lstm.hidden_size)
    highest, recurrent = state - 1, lstm.weight_hh_l0.T.contiguous()
    for step, words in enumerate(numbers[order].T):
        live = int((lengths > step).sum())  # the longest come first
        gates = projected.index_select(0, words[:live]).addmm_(state[:live], recurrent)
        gates[:, 2 * lstm.hidden_size : 3 * lstm.hidden_size] *= 2  # tanh(x) = 2σ(2x) − 1
        admit, keep, news, emit = gates.sigmoid_().chunk(4, 1)
        cell = (keep * cell[:live]).addcmul_(admit, news, value=2).sub_(admit)
        state = cell.tanh().mul_(emit)
        highest[:live].clamp_(min=state)
    return highest[order.argsort()]
