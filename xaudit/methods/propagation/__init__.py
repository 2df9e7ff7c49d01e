"""Explainers that send something other than the gradient back through the network."""

from xaudit.methods.propagation import deeplift, guided, lrp

__all__ = ["deeplift", "guided", "lrp"]
