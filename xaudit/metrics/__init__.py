"""Metrics, one file for each family of criteria."""

from xaudit.metrics import (  # noqa: F401
    across_models,
    across_samples,
    axioms,
    complexity,
    confidence,
    faithfulness,
    games,
    ground_truth,
    localisation,
    prediction_gaps,
    randomisation,
    road,
    sensitivity,
    stability,
)
