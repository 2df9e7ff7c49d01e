"""Metrics, one file for each family of criteria."""

from xaudit.metrics import complexity, faithfulness, games, localisation, sensitivity, stability

__all__ = ["complexity", "faithfulness", "games", "localisation", "sensitivity", "stability"]
