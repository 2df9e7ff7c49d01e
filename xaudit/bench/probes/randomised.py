"""The same samples under copies of the model whose last layers are random."""

import torch
from torch import nn

from xaudit.bench.case import Case, probe
from xaudit.bench.randomness import generator


@probe
def randomised(case: Case, depth: int | None = None) -> Case:
    """By default every layer. The draws stay, so that only the weights can move a map."""
    # The closure outlives the case, so it must not hold it.
    names, seed = case.model.survey.weighted[::-1][:depth], case.seed
    how = f"the last {len(names)} layers random, from seed {seed}"

    def alter(network: nn.Module) -> None:
        for layer in names:
            for name, weights in network.get_submodule(layer).named_parameters(recurse=False):
                # With the old mean and deviation, signals neither die out nor blow up.
                noise = generator(seed, layer, name).standard_normal(weights.shape, "float32")
                weights.copy_(weights.mean() + weights.std(correction=0) * torch.from_numpy(noise))

    return case.derive(how, model=case.model.altered(how, alter), fresh_draws=False)
