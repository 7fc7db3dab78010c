"""Images at a smaller size, so that nothing after them grows with the size that they came in."""

from dataclasses import dataclass, replace
from typing import Annotated, Any

import numpy as np
from scipy import sparse

from ..._numerics.matrix import SampleMatrix
from ..._util.beside import Beside
from ..._util.runtime import require_memory
from ..._util.types import Floats
from ..view import FittedView, Shape
from .layout import ImageLayout


@dataclass(frozen=True, eq=False)
class Thumbnails(FittedView):
    """Undone, they are enlarged again."""

    name = "thumbnails"
    can_undo = takes_integers = True

    sides: Annotated[Any, "int64 a"]  # The shape of the samples that come in.
    height: int
    width: int

    @classmethod
    def within(cls, images: ImageLayout, height: int, width: int) -> "Thumbnails":
        return cls(np.array(images.shape), min(images.height, height), min(images.width, width))

    @property
    def _large(self) -> ImageLayout:
        return ImageLayout.required(tuple(self.sides.tolist()), self.name)

    @property
    def _small(self) -> ImageLayout:
        return replace(self._large, height=self.height, width=self.width)

    def apply(self, X: SampleMatrix, beside: Beside) -> SampleMatrix:
        small = self._small
        width = small.height * small.width * small.channels
        require_memory(4.0 * len(X) * width, "Shrinking the images", "Use fewer images.")
        values = np.empty((len(X), width), np.float32)
        for rows, images in self._large.blocks(X):
            beside.progress(f"shrinking image {rows.start + 1:,} of {len(X):,}")
            values[rows] = small.rows(resampled(images, small.height, small.width))
        return SampleMatrix(values, small.shape)

    def undo(self, rows: Floats) -> Floats:
        large = self._large
        return large.rows(resampled(self._small.images(rows), large.height, large.width))

    def describe(self) -> str:
        return f"images shrunk to {self.width} x {self.height} pixels"

    def output_shape(self, shape: Shape) -> Shape:
        return self._small.shape

    def is_sound(self, shape: Shape) -> bool:
        if tuple(self.sides.tolist()) != shape or ImageLayout.of(shape) is None:
            return False
        return 0 < self.height <= self._large.height and 0 < self.width <= self._large.width


def resampled(images: Any, height: int, width: int) -> Floats:
    """Linear interpolation of (n, height, width, channels), averaging wherever it shrinks."""
    for axis, size in ((1, height), (2, width)):
        if images.shape[axis] != size:
            lines = np.moveaxis(images, axis, 0)
            mixed = _tent_filter(len(lines), size) @ lines.reshape(len(lines), -1)
            images = np.moveaxis(mixed.reshape(size, *lines.shape[1:]), 0, axis)
    return images


def _tent_filter(old: int, new: int) -> Any:
    centres, radius = (np.arange(new) + 0.5) * old / new - 0.5, max(old / new, 1)
    weights = np.maximum(1 - np.abs(np.arange(old) - centres[:, None]) / radius, 0)
    return sparse.csr_array((weights / weights.sum(axis=1, keepdims=True)).astype(np.float32))
