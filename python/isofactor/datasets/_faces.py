"""A drawn face whose expression or colours vary."""

import numpy as np

from .._util.types import Floats
from ._arguments import Dataset, Seed
from ._canvas import Canvas, render

_SKY, _SKIN, _WHITE, _INK = (0.72, 0.84, 0.93), (0.98, 0.8, 0.62), (1, 1, 1), (0.1, 0.08, 0.1)
_BROWN, _BLUE, _RED = (0.36, 0.2, 0.1), (0.1, 0.25, 0.5), (0.42, 0.02, 0.08)
_EYES_X, _EYES_Y, _MOUTH_Y = (0.33, 0.67), 0.5, 0.79


def make_cartoon_face(
    n: int, *, n_factors: int = 3, size: int = 32, blur: float = 0.5, random_state: Seed = 0
) -> Dataset:
    """A cartoon face that raises its brows, lowers its lids and parts its lips.

    Parameters
    ----------
    n_factors : how many of the brows, the lids and the lips move, in that order.

    Returns
    -------
    X : float32, ``(n, size * size * 3)``. ``X.reshape(n, size, size, 3)`` gives RGB in [0, 1].
    Z : ``(n, n_factors)``.

    Examples
    --------
    >>> import isofactor as iso
    >>> X, Z = iso.datasets.make_cartoon_face(10)
    >>> X.reshape(10, 32, 32, 3).shape, Z.shape
    ((10, 32, 32, 3), (10, 3))
    """
    return render(_expression, n, n_factors, Canvas(size, blur), random_state, most=3)


def make_face_colours(
    n: int, *, n_factors: int = 3, size: int = 32, blur: float = 0.5, random_state: Seed = 0
) -> Dataset:
    """A still face whose hair, eyes and mouth change colour, in that order of factors.

    The parts differ in area and their colours change at uneven speeds, so the samples are isometric
    only after a monotonic rescaling of each factor. The arguments and the results are as in
    `make_cartoon_face`.

    Examples
    --------
    >>> import isofactor as iso
    >>> X, Z = iso.datasets.make_face_colours(10, n_factors=2)
    >>> X.reshape(10, 32, 32, 3).shape, Z.shape
    ((10, 32, 32, 3), (10, 2))
    """
    return render(_colouring, n, n_factors, Canvas(size, blur), random_state, most=3)


def _expression(canvas: Canvas, brows: Floats, lids: Floats, lips: Floats) -> Floats:
    image = _head(canvas, _BROWN)
    for x in _EYES_X:
        eye = _eye(canvas, image, x, _BLUE)
        below_lid = canvas.fill(canvas.y - (_EYES_Y - 0.05 + 0.095 * lids))
        image = image + below_lid[..., None] * (eye - image)
    for x in _EYES_X:
        brow = canvas.stroke(x - 0.07, 0.315 - 0.065 * brows, np.pi / 2, 0.14, 0.02)
        image = canvas.paint(image, brow, _BROWN)
    opening = 0.022 + 0.06 * lips
    smile = _MOUTH_Y - 1.2 * (canvas.x - 0.5) ** 2
    mouth = canvas.fill(opening - np.abs(canvas.y - smile)) * canvas.fill(
        0.15 - np.abs(canvas.x - 0.5)
    )
    return image + mouth[..., None] * (_RED - image)


def _colouring(canvas: Canvas, hair: Floats, eyes: Floats, mouth: Floats) -> Floats:
    image = _head(canvas, _along(hair, (0.2, 0.12, 0.08), (0.6, 0.15, 0.05), (0.7, 0.5, 0.2)))
    iris = _along(eyes, (0.1, 0.3, 1.0), (0.0, 1.0, 0.3), (0.6, 0.25, 0.0))
    for x in _EYES_X:
        image = _eye(canvas, image, x, iris)
    lipstick = _along(mouth, (0.9, 0.45, 0.15), (0.9, 0.0, 0.15), (0.4, 0.1, 0.6))
    return canvas.paint(image, canvas.ellipse(0.5, _MOUTH_Y, 0.17, 0.07), lipstick)


def _head(canvas: Canvas, hair: object) -> Floats:
    image = canvas.paint(np.array(_SKY), canvas.ellipse(0.5, 0.42, 0.46, 0.41), hair)
    return canvas.paint(image, canvas.ellipse(0.5, 0.56, 0.39, 0.42), _SKIN)


def _eye(canvas: Canvas, image: Floats, x: float, iris: object) -> Floats:
    image = canvas.paint(image, canvas.ellipse(x, _EYES_Y, 0.125, 0.1), _WHITE)
    image = canvas.paint(image, canvas.ellipse(x, _EYES_Y, 0.085, 0.09), iris)
    return canvas.paint(image, canvas.ellipse(x, _EYES_Y, 0.02, 0.02), _INK)


def _along(factor: Floats, *colours: tuple[float, float, float]) -> Floats:
    """The colour on a quadratic Bézier curve, which bends and changes its speed."""
    t = factor[..., None]
    start, bend, end = np.array(colours)
    return (1 - t) ** 2 * start + 2 * t * (1 - t) * bend + t**2 * end
