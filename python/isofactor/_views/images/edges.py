"""Outlines, whatever the colours on their two sides."""

from dataclasses import dataclass
from typing import Any

import numpy as np

from ..._numerics.matrix import SampleMatrix
from ..._util.beside import Beside
from ..._util.subsets import random_subset
from ..._util.types import Floats
from ..view import FittedView, Shape
from .layout import ImageLayout

# A step of this share of the range from one pixel to the next is an outline, and shading is less.
_STEP = 0.03
# Outlines are blurred by this share of the image's side, so that near ones overlap.
_BLUR = 1 / 32
_SURVEYED_IMAGES = 50


@dataclass(frozen=True, eq=False)
class Edges(FittedView):
    """The size of the gradient, saturated and blurred."""

    name = "edges"
    description = "images described by their outlines"

    span: float  # Of the pixels' values.

    @classmethod
    def fit(cls, X: SampleMatrix, beside: Beside) -> "Edges":
        ImageLayout.required(X.sample_shape, cls.name)
        some = X.dense_copy(random_subset(len(X), _SURVEYED_IMAGES, beside.seed))
        return cls(float(np.median(np.ptp(some, axis=1)) or np.ptp(some) or 1))

    def apply(self, X: SampleMatrix, beside: Beside) -> SampleMatrix:
        layout, shape = ImageLayout.required(X.sample_shape, self.name), X.sample_shape
        values = np.empty((len(X), np.prod(self.output_shape(shape))), np.float32)
        for rows, images in layout.blocks(X):
            values[rows] = self._rows(images, layout)
        return SampleMatrix(values, self.output_shape(shape))

    def output_shape(self, shape: Shape) -> Shape:
        layout = ImageLayout.required(shape, self.name)
        return layout.height, layout.width

    def is_sound(self, shape: Shape) -> bool:
        return ImageLayout.of(shape) is not None and self.span > 0

    def _rows(self, images: Any, layout: ImageLayout) -> Floats:
        planes = np.moveaxis(images, 3, 0).astype(np.float32, order="C") / np.float32(self.span)
        squares = np.zeros(planes.shape[1:], np.float32)
        for plane in planes:
            squares[:, 1:-1] += np.square(plane[:, 2:] - plane[:, :-2])
            squares[..., 1:-1] += np.square(plane[..., 2:] - plane[..., :-2])
        outlines, width = np.tanh(np.sqrt(squares) / (2 * _STEP)), _BLUR * min(squares.shape[1:])
        down, across = (_blurring(size, width) for size in squares.shape[1:])
        return (down @ outlines @ across.T).reshape(len(images), -1)


@dataclass(frozen=True, eq=False)
class Outlined(Edges):
    """A row holds the pixels and then the outlines, so that each factor can come from either."""

    name = "outlined"
    description = "images described by their colours and their outlines"

    def output_shape(self, shape: Shape) -> Shape:
        return (int(np.prod(shape) + np.prod(super().output_shape(shape))),)

    def _rows(self, images: Any, layout: ImageLayout) -> Floats:
        return np.hstack([layout.rows(images) / self.span, super()._rows(images, layout)])


def _blurring(size: int, width: float) -> Floats:
    weights = np.exp(-((np.subtract.outer(np.arange(size), np.arange(size)) / width) ** 2) / 2)
    weights[weights < 1e-6] = 0  # Subnormal numbers are slow.
    return (weights / weights.sum(axis=1, keepdims=True)).astype(np.float32)
