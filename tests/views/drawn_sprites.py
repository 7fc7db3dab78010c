"""Small images of one soft object, for the tests of the image views."""

import numpy as np


def discs(x, y, radius, height=32, width=32):
    """Centres are in pixels from the middle of the image."""
    rows, columns = np.ogrid[:height, :width]
    x, y, radius = (np.reshape(each, (-1, 1, 1)) for each in np.broadcast_arrays(x, y, radius))
    away = np.hypot(columns - (width - 1) / 2 - x, rows - (height - 1) / 2 - y)
    return np.clip(radius + 0.5 - away, 0, 1)


def wandering_discs(n, seed=0, **sides):
    """Large discs that hardly leave each other, and their x and y."""
    Z = np.random.default_rng(seed).uniform(-1, 1, (n, 2)) * [7, 4]
    return discs(*Z.T, 7, **sides), Z
