"""Explainers: honest methods, controls that never see the model, and adversaries."""

from xaudit.methods import (
    adversaries,
    cams,
    controls,
    game_optimizer,
    gradients,
    lime,
    occlusion,
    rise,
)

__all__ = [
    "adversaries",
    "cams",
    "controls",
    "game_optimizer",
    "gradients",
    "lime",
    "occlusion",
    "rise",
]
