"""Explainers: honest methods, controls that never see the model, and adversaries."""

from xaudit.methods import (
    adversaries,
    cams,
    controls,
    discrete_gradients,
    game_optimizer,
    gradients,
    kernel_shap,
    lime,
    occlusion,
    reliance,
    rise,
    rules,
    sweeps,
    tree_shap,
)

__all__ = [
    "adversaries",
    "cams",
    "controls",
    "discrete_gradients",
    "game_optimizer",
    "gradients",
    "kernel_shap",
    "lime",
    "occlusion",
    "reliance",
    "rise",
    "rules",
    "sweeps",
    "tree_shap",
]
