"""Images of one square that moves."""

from numbers import Real

import numpy as np
from scipy.ndimage import gaussian_filter1d

from .._util.checks import check_number
from .._util.types import Floats
from ._arguments import Dataset, Seed, check_counts


def make_shapes_xy(
    n: int, *, size: int = 32, side: float = 1 / 3, blur: float = 0.0, random_state: Seed = 0
) -> Dataset:
    """A white square on black, at two independent, uniform positions.

    Parameters
    ----------
    side : the square's side, as a share of ``size``.

    Returns
    -------
    X : float32, ``(n, size * size)``. ``X.reshape(n, size, size)`` gives grey images in [0, 1].
    Z : ``(n, 2)``, the position from top to bottom and from left to right.

    Examples
    --------
    >>> import isofactor as iso
    >>> X, Z = iso.datasets.make_shapes_xy(10)
    >>> X.reshape(10, 32, 32).shape, Z.shape
    ((10, 32, 32), (10, 2))
    """
    _check_square(n, size, side, blur)
    Z = np.random.default_rng(random_state).random((n, 2))
    rows, columns = (_square_profile(position, size, side, blur) for position in Z.T)
    return np.einsum("ni,nj->nij", rows, columns).reshape(n, -1), Z


def make_shapes_xc(
    n: int,
    *,
    size: int = 32,
    side: float = 0.5,
    travel: float = 0.5,
    blur: float = 0.0,
    random_state: Seed = 0,
) -> Dataset:
    """A square that slides along the diagonal and, independently, turns from red to green.

    The samples lie on a sheet that is much longer in position than in colour. With the defaults,
    Hessian eigenmaps recover both factors and Laplacian eigenmaps only the position.

    Parameters
    ----------
    side : the square's side, as a share of ``size``.
    travel : the share of the free diagonal that the square covers. More makes a thinner sheet.
    blur : standard deviation of a Gaussian blur, in pixels. Use 1 at ``size=64``, where sharp
        edges leave kinks in the sheet.

    Returns
    -------
    X : float32, ``(n, size * size * 3)``. ``X.reshape(n, size, size, 3)`` gives RGB in [0, 1].
    Z : ``(n, 2)``, the position and the colour.

    Examples
    --------
    >>> import isofactor as iso
    >>> X, Z = iso.datasets.make_shapes_xc(10, size=64, blur=1.0)
    >>> X.reshape(10, 64, 64, 3).shape, Z.shape
    ((10, 64, 64, 3), (10, 2))
    """
    _check_square(n, size, side, blur)
    check_number("travel", travel, 1, positive=True)
    Z = np.random.default_rng(random_state).random((n, 2))
    profile = _square_profile((1 - travel) / 2 + travel * Z[:, 0], size, side, blur)
    # A quarter circle keeps the brightness, so a move is as long in one colour as in another.
    hue = Z[:, 1] * (np.pi / 2)
    rgb = np.stack([np.cos(hue), np.sin(hue), np.zeros_like(hue)], axis=1, dtype=np.float32)
    return np.einsum("ni,nj,nc->nijc", profile, profile, rgb).reshape(n, -1), Z


def _square_profile(position: Floats, size: int, side: float, blur: float) -> Floats:
    """Brightness along one axis of a square whose position runs from 0 to 1 across the image.

    Each pixel gets the exact length that the square covers; whole pixels would make a staircase.
    """
    start = position[:, None] * size * (1 - side)
    profile = np.diff(np.clip(np.arange(size + 1), start, start + size * side), axis=1)
    if blur:
        profile = gaussian_filter1d(profile, blur, axis=1)
    return profile.astype(np.float32)


def _check_square(n: int, size: int, side: float, blur: float) -> None:
    check_counts(n=n, size=size)
    check_number("blur", blur)
    if not (isinstance(side, Real) and 0 < side < 1):
        raise ValueError(f"side must be above 0 and below 1, not {side!r}.")
    if side * size < 1:
        raise ValueError(
            f"The square must be at least one pixel wide, but side * size is {side * size:.3g}."
        )
