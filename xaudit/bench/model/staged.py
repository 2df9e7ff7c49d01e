"""Networks whose gradients are taken after a first stage, such as an embedding or an encoder."""

from collections.abc import Callable
from typing import Any, NamedTuple

from torch import Tensor, nn


class Embedded(NamedTuple):
    points: Tensor  # B×T×…, in which the rest of the network is differentiable
    owners: Tensor | None = None  # B×T: each position's feature, or −1; None if points are inputs
    extras: tuple[Tensor, ...] = ()  # what else the rest needs, a row for each sample

    def rows(self, chosen: Tensor) -> "Embedded":
        owners = None if self.owners is None else self.owners[chosen]
        return Embedded(self.points[chosen], owners, tuple(each[chosen] for each in self.extras))


class Staged(nn.Module):
    def embed(self, inputs: Tensor) -> Embedded:
        raise NotImplementedError

    def finish(self, points: Tensor, *extras: Tensor) -> Any:
        raise NotImplementedError

    def stand_in(self, own: Embedded, others: Tensor) -> Tensor:
        """The points of other inputs, in the shape of `own`."""
        return self.embed(others).points

    def forward(self, inputs: Tensor) -> Any:
        embedded = self.embed(inputs)
        return self.finish(embedded.points, *embedded.extras)


def embedded(network: object, inputs: Tensor) -> Embedded:
    return network.embed(inputs) if isinstance(network, Staged) else Embedded(inputs)


def from_points(network: Any, extras: tuple[Tensor, ...]) -> Callable[[Tensor], Any]:
    if isinstance(network, Staged):
        return lambda points: network.finish(points, *extras)
    return network
