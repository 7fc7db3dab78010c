"""White figures on black whose parts move independently."""

from functools import reduce

import numpy as np

from .._util.types import Floats
from ._arguments import Dataset, Seed
from ._canvas import Canvas, render

# The base (x, y), angle and greatest length of the index, ring, thumb, middle and little finger.
_FINGERS = (
    (0.39, 0.60, -0.22, 0.44),
    (0.62, 0.60, 0.25, 0.44),
    (0.37, 0.80, -0.85, 0.37),
    (0.505, 0.57, 0.0, 0.47),
    (0.69, 0.68, 0.62, 0.37),
)
_FINGER_TRAVEL = 0.2


def make_pivoting(n: int, *, size: int = 32, blur: float = 0.5, random_state: Seed = 0) -> Dataset:
    """Two arms that pivot about a hub, one above it and one below, each through 80 degrees.

    Returns
    -------
    X : float32, ``(n, size * size)``. ``X.reshape(n, size, size)`` gives grey images in [0, 1].
    Z : ``(n, 2)``, the angles of the upper and the lower arm, scaled to [0, 1].

    Examples
    --------
    >>> import isofactor as iso
    >>> X, Z = iso.datasets.make_pivoting(10)
    >>> X.reshape(10, 32, 32).shape, Z.shape
    ((10, 32, 32), (10, 2))
    """
    return render(_arms, n, 2, Canvas(size, blur), random_state, most=2)


def make_morphing(n: int, *, size: int = 32, blur: float = 0.5, random_state: Seed = 0) -> Dataset:
    """A blob whose boundary is a circle plus a wave of two lobes and a wave of three.

    ``X`` is as in `make_pivoting`. ``Z`` holds the two waves' signed heights, scaled to [0, 1].

    Examples
    --------
    >>> import isofactor as iso
    >>> X, Z = iso.datasets.make_morphing(10)
    >>> X.reshape(10, 32, 32).shape, Z.shape
    ((10, 32, 32), (10, 2))
    """
    return render(_blob, n, 2, Canvas(size, blur), random_state, most=2)


def make_fingers(
    n: int, *, n_factors: int = 2, size: int = 32, blur: float = 0.5, random_state: Seed = 0
) -> Dataset:
    """A hand whose fingers stretch out and draw in.

    ``Z`` holds the lengths of the first `n_factors` of the index finger, ring finger, thumb, middle
    finger and little finger. ``X`` is as in `make_pivoting`.

    Examples
    --------
    >>> import isofactor as iso
    >>> X, Z = iso.datasets.make_fingers(10, n_factors=5)
    >>> X.reshape(10, 32, 32).shape, Z.shape
    ((10, 32, 32), (10, 5))
    """
    return render(_hand, n, n_factors, Canvas(size, blur), random_state, most=len(_FINGERS))


def _arms(canvas: Canvas, upper: Floats, lower: Floats) -> Floats:
    sweep = np.radians(80)
    arms = [
        canvas.stroke(0.5, 0.5, rest + sweep * (turn - 0.5), 0.36, 0.07)
        for rest, turn in ((0, upper), (np.pi, lower))
    ]
    # The hub hides the pixels that both arms would reach.
    return _union(canvas, [canvas.ellipse(0.5, 0.5, 0.13, 0.13), *arms])


def _blob(canvas: Canvas, two_lobes: Floats, three_lobes: Floats) -> Floats:
    position = (canvas.x - 0.5) + 1j * (canvas.y - 0.5)
    angle = np.angle(position)
    # Neither wave, nor their product or squares, holds the other: so the map is an isometry.
    waves = (two_lobes - 0.5) * np.cos(2 * angle) + (three_lobes - 0.5) * np.sin(3 * angle)
    return canvas.fill(0.29 + 0.15 * waves - np.abs(position))


def _hand(canvas: Canvas, *stretches: Floats) -> Floats:
    fingers = [
        canvas.stroke(x, y, angle, length - _FINGER_TRAVEL * (1 - stretch), 0.048)
        for (x, y, angle, length), stretch in zip(_FINGERS, stretches, strict=True)
    ]
    palm, wrist = canvas.ellipse(0.53, 0.72, 0.21, 0.2), canvas.stroke(0.53, 1, 0, 0.15, 0.13)
    return _union(canvas, [palm, wrist, *fingers])


def _union(canvas: Canvas, parts: list[Floats]) -> Floats:
    # A product of what each part leaves uncovered, since a maximum would have kinks.
    return 1 - reduce(np.multiply, (canvas.fill(-depth) for depth in parts))
