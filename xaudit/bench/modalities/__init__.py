"""A modality knows what a feature is: how to remove features, group them and move them a little.

Explainers and metrics are written once, against these protocols.
"""

from dataclasses import dataclass
from typing import Protocol

from torch import Tensor

from xaudit.bench.randomness import Streams


class RandomMasks(Protocol):
    """Some masks for each sample of a batch, kept compact until a chunk of them is needed."""

    def build(self, samples: Tensor, variants: Tensor) -> Tensor:
        """n×features in [0, 1]: for each i, mask `variants[i]` of sample `samples[i]`."""

    def weighted_sum(self, weights: Tensor) -> Tensor:
        """B×features, from a weight for each sample and mask."""


@dataclass(frozen=True)
class Nudge:
    inputs: Tensor
    positions: Tensor  # B×F: where each original feature now lies, or −1 if it is gone


class Modality(Protocol):
    name: str
    blank_fill: str  # what stands in for a removed feature
    start_fill: str  # what insertion starts from

    def feature_shape(self, inputs: Tensor) -> tuple[int, ...]: ...

    def per_feature(self, values: Tensor) -> Tensor:
        """Sum values that are shaped like the inputs into one for each feature."""

    def filled(self, inputs: Tensor, fill: str) -> Tensor:
        """The inputs with every feature removed."""

    def blend(self, inputs: Tensor, filled: Tensor, presence: Tensor) -> Tensor:
        """The inputs where `presence` is 1, and their fill where it is 0."""

    def random_masks(
        self, random: Streams, shape: tuple[int, ...], count: int, cells: int, keep: float
    ) -> RandomMasks: ...

    def smooth_noise(self, random: Streams, shape: tuple[int, ...], cells: int) -> Tensor:
        """B×features of noise in which neighbouring features are alike."""

    def segments(self, inputs: Tensor, count: int) -> Tensor:
        """B×features: about `count` groups of like features, numbered from 0 without gaps."""

    def patches(self, inputs: Tensor, cells: int) -> Tensor:
        """The group of each feature in a regular grid that is the same for every sample."""

    def window(self, shape: tuple[int, ...]) -> int:
        """The side of an occlusion window, in features."""

    def nudge(self, inputs: Tensor, random: Streams) -> Nudge:
        """Nearby inputs that a person would take for the same."""

    def sketch(self, inputs: Tensor) -> Tensor:
        """B×D points that lie close together where the inputs look alike."""

    def display(self, inputs: Tensor) -> Tensor:
        """The inputs as a report shows them."""
