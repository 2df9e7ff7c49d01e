"""Tiny models and data of each kind, on which plugins are put to the test."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd
import torch
from torch import Tensor, nn

from xaudit.bench.randomness import seeded_globals

_OF_EACH_SAMPLE = ("inputs", "masks", "truth", "labels", "groups", "targets")


@dataclass(frozen=True)
class Trial:
    name: str
    arguments: Mapping[str, Any]  # for `evaluate`
    other_model: Any = None  # the same but for its weights
    only_if_needed: bool = False  # for the plugins that apply to no trial before it

    def reversed(self) -> dict[str, Any]:
        """The same arguments, with the samples in the opposite order."""
        return {k: _reversed(v) if k in _OF_EACH_SAMPLE else v for k, v in self.arguments.items()}


def _reversed(values: Any) -> Any:
    if isinstance(values, Mapping):
        return {key: _reversed(each) for key, each in values.items()}
    if isinstance(values, Tensor):
        return values.flip(0)
    return values if isinstance(values, str) or not hasattr(values, "__len__") else values[::-1]


def usual_trials() -> list[Trial]:
    with seeded_globals(0):
        return [
            _images("colour images", lambda: _cnn(3, 3), (4, 3, 20, 26)),
            _images("grey images under one logit", lambda: _cnn(1, 1), (3, 1, 17, 11)),
            _table("a table", {"name": "mlp", "arguments": {"max_iter": 40}}),
            _texts(),
            _table("a table under trees", "xgboost", only_if_needed=True),
            _images("a vision transformer", _vit, (3, 3, 24, 32), only_if_needed=True),
        ]


def _images(
    name: str, build: Callable[[], nn.Module], shape: tuple[int, ...], **more: bool
) -> Trial:
    # Smooth blobs with fine noise, so that superpixels and shifts both mean something.
    coarse = torch.randn(*shape[:2], 4, 4, device="cpu")
    inputs = nn.functional.interpolate(coarse, shape[2:], mode="bicubic")
    inputs += 0.1 * torch.randn_like(inputs)
    masks = torch.rand_like(inputs[:, 0]) < 0.4
    model = build().eval()
    with torch.no_grad():  # so that the predicted classes differ
        [*model.parameters()][-1].sub_(model(inputs).mean(0))
    arguments = {"model": model, "inputs": inputs, "masks": masks, "truth": inputs}
    return Trial(name, arguments, build(), **more)


def _cnn(channels: int, outputs: int) -> nn.Module:
    norm, head = nn.BatchNorm2d(6), nn.Linear(32, outputs)
    norm.state_dict()["running_mean"].normal_(0, 0.2)
    norm.state_dict()["running_var"].uniform_(0.1, 0.4)
    head.weight.data.mul_(6)
    return nn.Sequential(
        *(nn.Conv2d(channels, 6, 3, padding=1), norm, nn.ReLU(inplace=True)),
        *(nn.Conv2d(6, 8, 3, stride=2, padding=1), nn.ReLU()),
        *(nn.AdaptiveAvgPool2d(2), nn.Flatten(), nn.Dropout(), head),
    )


def _vit() -> nn.Module:
    from timm.models.vision_transformer import VisionTransformer

    network = VisionTransformer((24, 32), 8, num_classes=3, embed_dim=16, depth=2, num_heads=2)
    for weight in network.parameters():
        weight.data += 0.2 * torch.randn_like(weight)
    return network


def mixed_rows(random: np.random.Generator, count: int) -> pd.DataFrame:
    """Numbers with gaps, whole numbers, text and truth values."""
    return pd.DataFrame(
        {
            "size": random.normal(10, 3, count).round(2),
            "age": random.integers(20, 90, count),
            "site": random.choice(["north", "south", "west"], count),
            "smoker": random.random(count) < 0.4,
            "dose": np.where(random.random(count) < 0.15, np.nan, random.random(count).round(2)),
        }
    )


def _table(name: str, model: object, count: int = 40, **more: bool) -> Trial:
    random = np.random.default_rng(0)
    rows = mixed_rows(random, count)
    risk = 0.4 * (rows["size"] - 10) + 1.5 * (rows["site"] == "south") - (rows["age"] > 55)
    truth = random.normal(size=rows.shape)
    known = {"labels": (risk > 0).to_numpy(), "masks": truth > -0.3, "truth": truth}
    return Trial(name, {"model": model, "inputs": rows} | known, **more)


def _texts() -> Trial:
    random, words = np.random.default_rng(0), ["good", "bad", "day", "सड़क", "a", "road", "👍"]
    lengths = [4, 5] * 12
    texts = [" ".join(random.choice(words, length)) for length in lengths]
    truth = [random.normal(size=length) for length in lengths]
    model = {"name": "bilstm", "dimensions": 6, "states": 4, "epochs": 2, "learning_rate": 0.05}
    known = {"labels": ["good" in text for text in texts], "masks": [t > -0.3 for t in truth]}
    return Trial("texts", {"model": model, "inputs": texts, "truth": truth} | known)
