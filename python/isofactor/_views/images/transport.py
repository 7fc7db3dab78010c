"""Quantiles of an object's mass along several directions: sliced optimal transport."""

from dataclasses import dataclass

import numpy as np

from ..._numerics.matrix import SampleMatrix
from ..._util import _core
from ..._util.beside import Beside
from ..._util.errors import InputError
from ..._util.messages import Cell, Setting
from ..._util.notices import Tally
from ..._util.subsets import random_subset
from ..._util.types import Floats
from ..view import FittedView, Shape
from .layout import ImageLayout

_DIRECTIONS, _LEVELS = 12, 16
# Each channel gets this share of the whole mass, so that its quantiles stay put as it fades.
_SHARING = 0.1
# The whole range of one channel counts as a shift by this share of the image's side.
_COLOUR_LENGTH = 0.25
# Mass begins at twice this quantile of the border's deviations: 3.3 sigma of Gaussian noise. It
# begins no lower than the second share of the contrast, since far specks weigh on the quantiles.
_NOISE_QUANTILE, _LEAST_NOISE = 0.9, 0.02
_SURVEYED_IMAGES, _SURVEYED_VALUES = 200, 1 << 22
_MOST_CONTRAST = 30  # Times the fitted one. Bytes are 255 times their floats.
_OUT_OF_RANGE = (
    "{rows} of the images lie far outside the range of values that the view was fitted on. Give "
    "all images in one unit, such as 0 to 255."
)
_PLAIN_ADVICE = "It needs an object on a plain ground, which reaches the border."


@dataclass(frozen=True)
class _Survey:
    """How some of the images differ from the medians of their borders."""

    ground: float
    contrast: float  # The largest difference in a typical image that has any.
    noise: float
    covered: float  # The share of all pixels that differ by more than the noise.

    @classmethod
    def of(cls, X: SampleMatrix, layout: ImageLayout, seed: int) -> "_Survey":
        count = int(np.clip(_SURVEYED_VALUES // X.width, 4, _SURVEYED_IMAGES))
        images = layout.images(X.dense_copy(random_subset(len(X), count, seed)))
        is_border = np.ones((layout.height, layout.width), bool)
        is_border[1:-1, 1:-1] = False
        grounds = np.median(images[:, is_border], axis=1)
        distances = np.abs(images - grounds[:, None, None]).max(axis=3)
        peaks = distances.max(axis=(1, 2))
        contrast = float(np.median(peaks[peaks > 0])) if peaks.any() else 0.0
        on_border = float(np.quantile(distances[:, is_border], _NOISE_QUANTILE))
        noise = max(2 * on_border, _LEAST_NOISE * contrast)
        return cls(float(np.median(grounds)), contrast, noise, float((distances > noise).mean()))


def has_plain_ground(X: SampleMatrix, most_noise: float, most_covered: float) -> bool:
    """`most_noise` is a share of the contrast, and `most_covered` of the pixels."""
    if (layout := ImageLayout.of(X.sample_shape)) is None:
        return False
    survey = _Survey.of(X, layout, 0)
    return survey.noise < most_noise * survey.contrast and survey.covered <= most_covered


@dataclass(frozen=True, eq=False)
class Transport(FittedView):
    """A row holds each channel's quantiles, then the colours of the object and of the ground."""

    name = "transport"
    description = "images described by where their object lies"

    ground: float
    contrast: float
    noise: float  # As a share of the contrast.
    is_named: bool = True

    @classmethod
    def fit(cls, X: SampleMatrix, beside: Beside) -> "Transport":
        survey = _Survey.of(X, ImageLayout.required(X.sample_shape, cls.name), beside.seed)
        if survey.noise >= survey.contrast:
            raise InputError(
                Setting("view", cls.name),
                f" finds nothing in the images that stands out from their borders. {_PLAIN_ADVICE}",
                " For photographs, try ",
                Setting("view", "dinov2"),
                ".",
            )
        return cls(survey.ground, survey.contrast, survey.noise / survey.contrast)

    def apply(self, X: SampleMatrix, beside: Beside) -> SampleMatrix:
        layout = ImageLayout.required(X.sample_shape, self.name)
        values, masses = np.empty((len(X), *self.output_shape(X.sample_shape))), np.empty(len(X))
        length, beyond = _COLOUR_LENGTH * np.sqrt(layout.height * layout.width), 0
        for rows, images in layout.blocks(X):
            beside.progress(f"transport of image {rows.start + 1:,} of {len(X):,}")
            scaled = np.clip((images - self.ground) / self.contrast, -1e30, 1e30)
            beyond += int((np.abs(scaled).max(axis=(1, 2, 3)) > _MOST_CONTRAST).sum())
            pixels = np.ascontiguousarray(scaled, np.float32)
            quantiles, grounds, colours, masses[rows] = _core.sliced_transport(
                pixels, _DIRECTIONS, _LEVELS, self.noise, _SHARING, beside.threads
            )
            quantiles = quantiles.reshape(len(pixels), -1)
            # A shift by one pixel then has the length 1.
            quantiles *= np.sqrt(2 / quantiles.shape[1])
            values[rows] = np.hstack([quantiles, length * colours, length * grounds])
        self._check_blanks(masses, beside)
        if beyond:
            beside.notices.append(Tally(_OUT_OF_RANGE, beyond))
        return SampleMatrix.flat(values)

    def output_shape(self, shape: Shape) -> Shape:
        return (ImageLayout.required(shape, self.name).channels * (_DIRECTIONS * _LEVELS + 2),)

    def is_sound(self, shape: Shape) -> bool:
        return ImageLayout.of(shape) is not None and self.contrast > 0 and 0 <= self.noise < 1

    def _check_blanks(self, masses: Floats, beside: Beside) -> None:
        if (blanks := np.flatnonzero(masses == 0)).size and self.is_named:
            raise InputError(
                Setting("view", self.name),
                " follows an object, but X holds an image with none",
                Cell(int(blanks[0]), is_first=True),
                ". Remove such images, or use another view.",
            )
        if blanks.size:
            wording = "{rows} of the images show no object, so their factors mean nothing."
            beside.notices.append(Tally(wording, len(blanks)))
