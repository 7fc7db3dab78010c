"""Which samples are drawn as pictures, which way round, and how bright."""

from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray
from PIL import Image

from .._util.types import Floats

Pixels = NDArray[np.uint8]

_MOST_COLOURS, _ROWS_FOR_RANGE = 4, 500


def channels_last(images: Any) -> Any:
    """The last three axes are an image's. PyTorch puts the channels before the rows."""
    first, second, last = images.shape[-3:]
    are_first = last > _MOST_COLOURS and (first <= _MOST_COLOURS or first < second == last)
    return np.moveaxis(images, -3, -1) if are_first else images


def are_images(shape: tuple[int, ...]) -> bool:
    """Whether samples of this shape are."""
    shape = channels_last(np.broadcast_to(0, shape)).shape if len(shape) == 3 else shape
    return len(shape) in (2, 3) and min(shape[:2]) >= 4


def visible(image: Any) -> Any:
    """Grey or RGB. Other numbers of channels have no agreed colours, and are averaged."""
    image = channels_last(image) if image.ndim == 3 else image
    if image.ndim == 3 and image.shape[2] != 3:
        return image.mean(axis=2, dtype=np.float64)
    return image.astype(np.float64)


@dataclass(frozen=True)
class Images:
    """Images on one scale of brightness, so that a factor that is brightness shows."""

    samples: NDArray[Any]
    black: float
    white: float

    @classmethod
    def scaled(cls, samples: NDArray[Any], inliers: NDArray[np.integer]) -> "Images":
        samples = channels_last(samples) if samples.ndim == 4 else samples
        rows = np.random.default_rng(0).permutation(inliers)[:_ROWS_FOR_RANGE]
        images = (visible(samples[row]) for row in rows)
        ranges = np.array([(image.min(), image.max()) for image in images])
        return cls(samples, float(ranges.min()), float(ranges.max()))

    def size(self, longest: int) -> tuple[int, int]:
        """Width and height, shrunk to `longest` but never enlarged."""
        height, width = self.samples.shape[1:3]
        shrink = min(1, longest / max(height, width))
        return max(1, round(width * shrink)), max(1, round(height * shrink))

    def picture(self, row: int, size: tuple[int, int]) -> Pixels:
        span = self.white - self.black or 1.0
        return resized((visible(self.samples[row]) - self.black) / span, size)


def resized(brightness: Floats, size: tuple[int, int]) -> Pixels:
    pixels = np.rint(255 * brightness.clip(0, 1)).astype(np.uint8)
    if pixels.shape[1::-1] == size:
        return pixels
    return np.asarray(Image.fromarray(pixels).resize(size, Image.Resampling.LANCZOS))


def mosaic(images: Any) -> Floats:
    """One picture in colour, of ``(rows, columns, H, W[, C])`` from 0 to 1, with white between."""
    pixels = images.reshape(*images.shape[:4], -1).clip(0, 1)
    if pixels.shape[4] not in (3, 4):
        pixels = pixels.mean(axis=4, keepdims=True).repeat(3, axis=4)
    framed = np.pad(pixels, [(0, 0), (0, 0), (1, 1), (1, 1), (0, 0)], constant_values=1)
    return np.vstack([np.hstack(list(row)) for row in framed])
