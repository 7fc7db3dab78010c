"""Synthetic samples with known factors.

Every generator returns ``(X, Z)``: one flat sample per row of ``X``, and the independent factors
that made it, each between 0 and 1, in the same row of ``Z``. ``random_state`` is a seed, a
``numpy.random.Generator``, or None for fresh samples.
"""

import math
from numbers import Integral, Real

import numpy as np
from numpy.typing import NDArray
from scipy.ndimage import gaussian_filter1d

__all__ = ["make_gene_sets", "make_shapes_xc", "make_shapes_xy", "make_swiss_roll"]

_Seed = int | np.random.Generator | None

# Unequal widths give the factors unequal lengths in the data, as real programs have.
_RESPONSE_WIDTHS = (0.08, 0.25, 0.15, 0.12, 0.2)


def make_shapes_xy(
    n: int, *, size: int = 32, side: float = 1 / 3, blur: float = 0.0, random_state: _Seed = 0
) -> tuple[NDArray[np.float32], NDArray[np.float64]]:
    """A white square on black, at two independent, uniform positions.

    Parameters
    ----------
    n : number of images.
    size : height and width of an image, in pixels.
    side : the square's side, as a share of ``size``.
    blur : standard deviation of a Gaussian blur, in pixels.
    random_state : seed.

    Returns
    -------
    X : float32, ``(n, size * size)``. ``X.reshape(n, size, size)`` gives grey images in [0, 1].
    Z : ``(n, 2)``, the position from top to bottom and from left to right.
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
    random_state: _Seed = 0,
) -> tuple[NDArray[np.float32], NDArray[np.float64]]:
    """A square that slides along the diagonal and, independently, turns from red to green.

    The samples lie on a sheet that is much longer in position than in colour. With the defaults,
    Hessian eigenmaps recover both factors and Laplacian eigenmaps only the position.

    Parameters
    ----------
    n : number of images.
    size : height and width of an image, in pixels.
    side : the square's side, as a share of ``size``.
    travel : the share of the free diagonal that the square covers. More makes a thinner sheet.
    blur : standard deviation of a Gaussian blur, in pixels. Use 1 at ``size=64``, where sharp
        edges leave kinks in the sheet.
    random_state : seed.

    Returns
    -------
    X : float32, ``(n, size * size * 3)``. ``X.reshape(n, size, size, 3)`` gives RGB in [0, 1].
    Z : ``(n, 2)``, the position and the colour.
    """
    _check_square(n, size, side, blur)
    if not (isinstance(travel, Real) and 0 < travel <= 1):
        raise ValueError(f"travel must be above 0 and at most 1, not {travel!r}.")
    Z = np.random.default_rng(random_state).random((n, 2))
    profile = _square_profile((1 - travel) / 2 + travel * Z[:, 0], size, side, blur)
    # A quarter circle keeps the brightness, so a move is as long in one colour as in another.
    hue = Z[:, 1] * (np.pi / 2)
    rgb = np.stack([np.cos(hue), np.sin(hue), np.zeros_like(hue)], axis=1, dtype=np.float32)
    return np.einsum("ni,nj,nc->nijc", profile, profile, rgb).reshape(n, -1), Z


def make_gene_sets(
    n: int,
    *,
    n_factors: int = 2,
    genes_per_factor: int = 60,
    noise: float = 0.0,
    skewed: bool = False,
    random_state: _Seed = 0,
) -> tuple[NDArray[np.float32], NDArray[np.float64]]:
    """Expression levels of disjoint gene sets, each set driven by one factor.

    A gene's level is a bell curve of its factor, with height 1 and a random peak. The peaks crowd
    towards 0, so the samples are isometric only after a monotonic rescaling of each factor.

    Parameters
    ----------
    n : number of cells.
    n_factors : number of factors, and of gene sets.
    genes_per_factor : genes in each set.
    noise : standard deviation of Gaussian noise added to every level.
    skewed : draw the factors from Beta(2, 4) and not uniformly.
    random_state : seed.

    Returns
    -------
    X : float32, ``(n, n_factors * genes_per_factor)``, with the sets in the order of the factors.
    Z : ``(n, n_factors)``.
    """
    _check_counts(n=n, n_factors=n_factors, genes_per_factor=genes_per_factor)
    _check_non_negative(noise=noise)
    rng = np.random.default_rng(random_state)
    Z = rng.beta(2, 4, (n, n_factors)) if skewed else rng.random((n, n_factors))
    peaks = rng.random((n_factors, genes_per_factor)) ** 1.5
    levels = np.empty((n, n_factors, genes_per_factor), dtype=np.float32)
    for factor, width in enumerate(np.resize(_RESPONSE_WIDTHS, n_factors)):
        offset = np.subtract.outer(Z[:, factor], peaks[factor])
        levels[:, factor] = np.exp(offset**2 / (-2 * width**2))
    if noise:
        levels += rng.normal(scale=noise, size=levels.shape)
    return levels.reshape(n, -1), Z


def make_swiss_roll(
    n: int, *, height: float = 21.0, noise: float = 0.0, random_state: _Seed = 0
) -> tuple[NDArray[np.float64], NDArray[np.float64]]:
    """A sheet about 89 long, rolled up one and a half times around the second axis.

    Parameters
    ----------
    n : number of points.
    height : the sheet's extent along the axis.
    noise : standard deviation of Gaussian noise added to every coordinate.
    random_state : seed.

    Returns
    -------
    X : float64, ``(n, 3)``.
    Z : ``(n, 2)``, the angle around the axis and the position along it, each scaled to [0, 1].
    """
    _check_counts(n=n)
    _check_non_negative(noise=noise)
    if not (isinstance(height, Real) and 0 < height < math.inf):
        raise ValueError(f"height must be a finite number above 0, not {height!r}.")
    rng = np.random.default_rng(random_state)
    Z = rng.random((n, 2))
    angle = 3 * np.pi * (Z[:, 0] + 0.5)
    spiral = angle * np.exp(1j * angle)
    X = np.column_stack([spiral.real, height * Z[:, 1], spiral.imag])
    if noise:
        X += rng.normal(scale=noise, size=X.shape)
    return X, Z


def _square_profile(
    position: NDArray[np.floating], size: int, side: float, blur: float
) -> NDArray[np.float32]:
    """Brightness along one axis of a square whose position runs from 0 to 1 across the image.

    Each pixel gets the exact length that the square covers; whole pixels would make a staircase.
    """
    start = position[:, None] * size * (1 - side)
    profile = np.diff(np.clip(np.arange(size + 1), start, start + size * side), axis=1)
    if blur:
        profile = gaussian_filter1d(profile, blur, axis=1)
    return profile.astype(np.float32)


def _check_square(n: int, size: int, side: float, blur: float) -> None:
    _check_counts(n=n, size=size)
    _check_non_negative(blur=blur)
    if not (isinstance(side, Real) and 0 < side < 1):
        raise ValueError(f"side must be above 0 and below 1, not {side!r}.")
    if side * size < 1:
        raise ValueError(
            f"The square must be at least one pixel wide, but side * size is {side * size:.3g}."
        )


def _check_counts(**counts: object) -> None:
    for name, value in counts.items():
        if isinstance(value, bool) or not isinstance(value, Integral) or value < 1:
            raise ValueError(f"{name} must be an integer of at least 1, not {value!r}.")


def _check_non_negative(**amounts: object) -> None:
    for name, value in amounts.items():
        if not (isinstance(value, Real) and 0 <= float(value) < math.inf):
            raise ValueError(f"{name} must be a finite number of at least 0, not {value!r}.")
