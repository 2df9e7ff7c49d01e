"""A modality knows what a feature is: how to remove features, group them and move them a little.

Explainers and metrics are written once, against these protocols.
"""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any, Protocol

import numpy as np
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
    key: str  # covers any data of its own, such as background rows
    many: bool  # whether samples are so many and small that no step may loop over them
    aligned: bool  # whether a position means the same in every sample
    feature_names: Sequence[str]  # if they have any
    choices: Mapping[str, Sequence[str]]  # the values that apply, for settings such as `fill`
    blank_fill: str  # what stands in for a removed feature
    start_fill: str  # what insertion starts from
    baseline_fill: str  # where a single path starts
    background_fill: str  # where sampled paths start

    def chunk(self, inputs: Tensor) -> int:
        """Rows for one model call."""

    def feature_shape(self, inputs: Tensor) -> tuple[int, ...]: ...

    def per_feature(self, values: Tensor) -> Tensor:
        """Sum values that are shaped like the inputs into one for each feature."""

    def fills(self, inputs: Tensor, fill: Any) -> Tensor:
        """B×K×…: K ways to remove every feature. The first size is 1 if all samples share them."""

    def blend(self, inputs: Tensor, filled: Tensor, presence: Tensor) -> Tensor:
        """The inputs where `presence` is 1, and their fill where it is 0. All three broadcast."""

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

    def jitter(self, inputs: Tensor, random: Streams, stream: str, radius: float) -> Tensor:
        """The inputs with uniform noise of up to `radius` times their range."""

    def distance(self, first: Tensor, second: Tensor) -> Tensor:
        """B, in float64."""

    def sketch(self, inputs: Tensor) -> Tensor:
        """B×D points that lie close together where the inputs look alike."""

    def partner(self, example: Tensor) -> Tensor:
        """Another valid input of the same shape as this one."""

    def shown(self, inputs: Tensor) -> np.ndarray:
        """The inputs as a report shows them: pictures in [0, 1], or a text for each feature."""
