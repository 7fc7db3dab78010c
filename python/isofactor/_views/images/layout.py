"""Which axes of a sample are an image's rows, columns and channels."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

import numpy as np

from ..._numerics.matrix import SampleMatrix
from ..._util.errors import InputError
from ..._util.messages import Setting
from ..view import Shape

_MOST_CHANNELS = 4
_VALUES_AT_ONCE = 1 << 21


@dataclass(frozen=True)
class ImageLayout:
    height: int
    width: int
    channels: int = 1
    channel_axis: int | None = None  # 0 or 2, if a sample has one.

    @classmethod
    def of(cls, shape: Shape) -> "ImageLayout | None":
        """None if samples of this shape are no images."""
        if len(shape) == 2:
            return cls(shape[0], shape[1])
        if len(shape) == 3 and shape[2] <= _MOST_CHANNELS:
            return cls(shape[0], shape[1], shape[2], 2)
        if len(shape) == 3 and shape[0] <= _MOST_CHANNELS:
            return cls(shape[1], shape[2], shape[0], 0)
        return None

    @classmethod
    def required(cls, shape: Shape, view: str) -> "ImageLayout":
        if (layout := cls.of(shape)) is None:
            raise InputError(
                Setting("view", view),
                " needs images: an array of the shape (n, height, width), or with up to "
                f"{_MOST_CHANNELS} channels before or after those two. Each sample has the shape "
                f"{shape}. A table needs another view. In Python, flat images take "
                "X.reshape(len(X), height, width, -1).",
            )
        return layout

    @property
    def shape(self) -> Shape:
        sides = [self.height, self.width]
        if self.channel_axis is not None:
            sides.insert(self.channel_axis, self.channels)
        return tuple(sides)

    def images(self, rows: Any) -> Any:
        """Flat rows as (n, height, width, channels), in their own type."""
        if self.channel_axis == 0:
            return np.moveaxis(rows.reshape(-1, *self.shape), 1, 3)
        return rows.reshape(-1, self.height, self.width, self.channels)

    def rows(self, images: Any) -> Any:
        ordered = np.moveaxis(images, 3, 1) if self.channel_axis == 0 else images
        return ordered.reshape(len(images), -1)

    def blocks(self, X: SampleMatrix) -> Iterator[tuple[slice, Any]]:
        """A bounded number of pixels at a time, and which rows they are."""
        step = max(1, _VALUES_AT_ONCE // X.width)
        for start in range(0, len(X), step):
            rows = slice(start, start + step)
            yield rows, self.images(X.take(rows).dense("Reading rows as images"))
