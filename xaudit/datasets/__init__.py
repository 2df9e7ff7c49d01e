"""Readers of users' data, and the built-in synthetic sets."""

from xaudit.datasets import image_folder, phantoms

__all__ = ["image_folder", "phantoms"]
