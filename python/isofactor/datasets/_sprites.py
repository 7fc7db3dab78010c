"""White sprites on black that move, grow and turn, after dSprites."""

from collections.abc import Callable, Sequence
from typing import NamedTuple

import numpy as np

from .._util.checks import check_choice, check_number
from .._util.types import Floats
from ._arguments import Dataset, Seed
from ._canvas import Canvas, render

# Shares of the image's side. The largest sprite stays inside at every position and rotation.
_LARGEST_SIDE, _TRAVEL = 0.24, 0.5
_TURN = 2 * np.pi
_HIGHEST = {"scale": 1.0, "rotation": _TURN, "x": 1.0, "y": 1.0}


def _square(right: Floats, down: Floats) -> Floats:
    across, along = np.abs(right) - 0.5, np.abs(down) - 0.5
    return -np.hypot(across.clip(0), along.clip(0)) - np.maximum(across, along).clip(max=0)


def _ellipse(right: Floats, down: Floats) -> Floats:
    short = 1 / np.sqrt(_TURN)
    # Dividing by the slope gives the edge one width all round.
    angle = np.arctan2(down / short, right / (2 * short))
    slope = np.hypot(np.cos(angle) / (2 * short), np.sin(angle) / short)
    return (1 - np.hypot(right / (2 * short), down / short)) / slope


def _heart(right: Floats, down: Floats) -> Floats:
    """A square on its tip, with a disc on each of its upper sides."""
    area = 1 + np.pi / 4
    centroid = (np.pi / 16 + 1 / 12) / area
    u, v = ((side - down) * np.sqrt(area / 2) + centroid for side in (right, -right))
    discs = 0.5 - np.minimum(np.hypot(u - 0.5, v), np.hypot(u, v - 0.5))
    return np.maximum(_square(u, v), discs) / np.sqrt(area)


class _Shape(NamedTuple):
    depth: Callable[[Floats, Floats], Floats]
    """Of an outline of area 1 whose centroid is the origin, so that no factor moves another."""
    symmetry: int
    """How often it looks the same in one turn."""


_SHAPES = {"square": _Shape(_square, 4), "ellipse": _Shape(_ellipse, 2), "heart": _Shape(_heart, 1)}


def make_sprites(
    n: int,
    *,
    shapes: str | Sequence[str] = ("square", "ellipse", "heart"),
    scale: float | None = None,
    rotation: float | None = None,
    x: float | None = None,
    y: float | None = None,
    size: int = 64,
    blur: float = 0.5,
    random_state: Seed = 0,
) -> Dataset:
    """One sprite in each image, of any shape, scale, rotation and position, after dSprites.

    Parameters
    ----------
    shapes : one or several of "square", "ellipse" and "heart". All have the same area.
    scale, rotation, x, y : a number holds that factor at this value, and takes it out of ``Z``.

    Returns
    -------
    X : float32, ``(n, size * size)``. ``X.reshape(n, size, size)`` gives grey images in [0, 1].
    Z : those of shape, scale, rotation, x and y that vary, in this order. The shape is an index
        into `shapes`. The rotation is an angle from 0 to 2π, clockwise, over which the sprite
        first looks the same again: a heart turns by all of it, an ellipse by half and a square by
        a quarter. The others lie in [0, 1].

    References
    ----------
    Matthey, L., Higgins, I., Hassabis, D. and Lerchner, A. (2017). dSprites: Disentanglement
    testing sprites dataset. https://github.com/deepmind/dsprites-dataset

    Examples
    --------
    >>> import isofactor as iso
    >>> X, Z = iso.datasets.make_sprites(10)
    >>> X.reshape(10, 64, 64).shape, Z.shape
    ((10, 64, 64), (10, 5))
    >>> iso.datasets.make_sprites(10, shapes="heart", rotation=0)[1].shape  # Scale, x and y.
    (10, 3)
    """
    chosen = _chosen_shapes(shapes)
    given = zip(_HIGHEST.items(), (scale, rotation, x, y), strict=True)
    held = {name: check_number(name, at, high) for (name, high), at in given if at is not None}
    varies = [len(chosen) > 1, *(name not in held for name in _HIGHEST)]
    if not any(varies):
        raise ValueError("Nothing varies: give several shapes, or leave a factor at None.")

    def factors(shape: Floats, *shares: Floats) -> list[Floats]:
        """From uniform draws. All five are drawn, so holding one leaves the others as they were."""
        return [np.floor(shape * len(chosen))] + [
            np.full_like(share, held[name]) if name in held else share * highest
            for (name, highest), share in zip(_HIGHEST.items(), shares, strict=True)
        ]

    def draw(canvas: Canvas, *shares: Floats) -> Floats:
        return _draw(canvas, chosen, factors(*shares))

    X, draws = render(draw, n, len(varies), Canvas(size, blur), random_state, most=len(varies))
    return X, np.stack(factors(*draws.T), axis=1, dtype=np.float64).compress(varies, axis=1)


def _chosen_shapes(shapes: str | Sequence[str]) -> list[_Shape]:
    names = list(shapes) if isinstance(shapes, list | tuple | np.ndarray) else [shapes]
    chosen = [_SHAPES[check_choice("shapes", name, _SHAPES)] for name in names]
    if not chosen or len(set(chosen)) < len(chosen):
        raise ValueError(f"shapes must name at least one shape, and none twice, not {shapes!r}.")
    return chosen


def _draw(canvas: Canvas, shapes: list[_Shape], factors: list[Floats]) -> Floats:
    index, scale, rotation, x, y = factors
    side = _LARGEST_SIDE * (1 + scale) / 2
    offset = canvas.x - 0.5 - _TRAVEL * (x - 0.5) + 1j * (canvas.y - 0.5 - _TRAVEL * (y - 0.5))
    depth = np.empty(offset.shape)
    for number, shape in enumerate(shapes):
        rows = index.ravel() == number
        upright = offset[rows] * (np.exp(-1j * rotation[rows] / shape.symmetry) / side[rows])
        depth[rows] = shape.depth(upright.real, upright.imag) * side[rows]
    return canvas.fill(depth)
