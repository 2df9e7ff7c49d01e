"""Loaders of models, and Lightning training."""

from xaudit.models import loaders, small_cnn

__all__ = ["loaders", "small_cnn"]
