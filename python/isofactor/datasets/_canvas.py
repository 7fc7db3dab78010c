"""Draws shapes with soft edges, so that an image is a smooth function of its factors.

A shape is given by its depth at every pixel: the distance inside its outline, negative outside.
Positions and lengths are shares of the image's side, with y pointing down.
"""

from collections.abc import Callable
from typing import Any

import numpy as np
from scipy.special import ndtr

from .._util.checks import check_integer, check_number
from .._util.types import Floats
from ._arguments import Dataset, Seed, check_counts

_SMALLEST_SIZE, _LARGEST_SIZE = 8, 1 << 14
# Anti-aliasing: a narrower edge would change unevenly as it crosses a pixel.
_PIXEL_BLUR = 0.5
_BLOCK_PIXELS = 1 << 18


class Canvas:
    def __init__(self, size: int, blur: float) -> None:
        check_integer("size", size, _SMALLEST_SIZE, _LARGEST_SIZE)
        check_number("blur", blur)
        centres = (np.arange(size) + 0.5) / size
        self.x, self.y = centres[None, :], centres[:, None]
        self._edge = np.hypot(_PIXEL_BLUR, blur) / size

    def fill(self, depth: Floats) -> Floats:
        """How much of each pixel the shape covers."""
        return ndtr(depth / self._edge)

    def paint(self, image: Any, depth: Floats, colour: Any) -> Floats:
        """An RGB image with the shape laid over it."""
        return image + self.fill(depth)[..., None] * (np.asarray(colour) - image)

    def ellipse(self, x: Any, y: Any, half_width: float, half_height: float) -> Floats:
        radius = np.hypot((self.x - x) / half_width, (self.y - y) / half_height)
        return (1 - radius) * min(half_width, half_height)

    def stroke(self, x: Any, y: Any, angle: Any, length: Any, radius: float) -> Floats:
        """A line with round ends from (x, y), at an angle clockwise from straight up."""
        along = (self.x - x) * np.sin(angle) - (self.y - y) * np.cos(angle)
        across = (self.x - x) * np.cos(angle) + (self.y - y) * np.sin(angle)
        return radius - np.hypot(along - along.clip(0, length), across)


def render(
    draw: Callable[..., Floats], n: int, n_factors: int, canvas: Canvas, seed: Seed, *, most: int
) -> Dataset:
    """Call ``draw(canvas, *factors)`` with `most` arrays ``(rows, 1, 1)``; unused ones hold 1/2."""
    check_counts(n=n)
    check_integer("n_factors", n_factors, 1, most)
    Z = np.random.default_rng(seed).random((n, n_factors))
    factors = np.pad(Z, [(0, 0), (0, most - n_factors)], constant_values=0.5)
    step = max(1, _BLOCK_PIXELS // canvas.x.size**2)
    blocks = [
        draw(canvas, *factors[start : start + step].T[..., None, None]).astype(np.float32)
        for start in range(0, n, step)
    ]
    return np.concatenate(blocks).reshape(n, -1), Z
