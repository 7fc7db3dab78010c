"""Arrays as pictures inside the page."""

from base64 import b64encode
from dataclasses import dataclass
from io import BytesIO
from typing import Any

import numpy as np
from numpy.typing import NDArray
from PIL import Image

from .._util.types import Floats
from ..plot._images import visible

Pixels = NDArray[np.uint8]

_ROWS_FOR_RANGE = 500
_BLUE_TO_RED = np.array(
    [[33, 102, 172], [146, 197, 222], [247, 247, 247], [244, 165, 130], [178, 24, 43]]
)


@dataclass(frozen=True)
class Images:
    """Images on one scale of brightness, so that a factor that is brightness shows."""

    samples: NDArray[Any]
    black: float
    white: float

    @classmethod
    def scaled(cls, samples: NDArray[Any], inliers: NDArray[np.integer]) -> "Images":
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


def diverging(values: Floats) -> Pixels:
    """Blue for -1, through white, to red for 1."""
    stops = np.linspace(-1, 1, len(_BLUE_TO_RED))
    return np.dstack([np.interp(values, stops, part) for part in _BLUE_TO_RED.T]).astype(np.uint8)


def data_url(pixels: Pixels, kind: str) -> str:
    file = BytesIO()
    options = {"quality": 88, "subsampling": 0} if kind == "jpeg" else {}
    Image.fromarray(pixels).save(file, kind, **options)
    return f"data:image/{kind};base64,{b64encode(file.getvalue()).decode()}"
