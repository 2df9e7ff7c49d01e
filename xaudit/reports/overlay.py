"""A map's colours over its image."""

import numpy as np

_BELOW, _ABOVE = np.array([[0x1F, 0x6F, 0xD0], [0xE0, 0x28, 0x18]]) / 255


def overlay(image: np.ndarray, values: np.ndarray) -> np.ndarray:
    """Red above the map's median and blue below it, fading out towards it."""
    centred = np.nan_to_num(values - np.median(values))
    scale = np.quantile(np.abs(centred), 0.995) or np.abs(centred).max() or 1
    strength = np.clip(centred / scale, -1, 1)
    opacity = 0.85 * np.abs(strength)[..., None]
    colour = np.where(strength[..., None] > 0, _ABOVE, _BELOW)
    return opacity * colour + (1 - opacity) * image.mean(2, keepdims=True)
