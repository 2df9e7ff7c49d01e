"""Metrics, one file for each family of criteria."""

from xaudit.metrics import (
    complexity,
    faithfulness,
    games,
    ground_truth,
    localisation,
    prediction_gaps,
    sensitivity,
    stability,
)

__all__ = [
    "complexity",
    "faithfulness",
    "games",
    "ground_truth",
    "localisation",
    "prediction_gaps",
    "sensitivity",
    "stability",
]
