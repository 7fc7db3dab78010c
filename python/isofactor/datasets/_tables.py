"""Samples that are rows of a table."""

import numpy as np
from scipy.stats import ortho_group

from .._util.checks import check_number
from ._arguments import Dataset, Seed, check_counts

# Unequal widths give the factors unequal lengths in the data, as real programs have.
_RESPONSE_WIDTHS = (0.08, 0.25, 0.15, 0.12, 0.2)
_HARMONICS = 8


def make_gene_sets(
    n: int,
    *,
    n_factors: int = 2,
    genes_per_factor: int = 60,
    noise: float = 0.0,
    skewed: bool = False,
    random_state: Seed = 0,
) -> Dataset:
    """Expression levels of disjoint gene sets, each set driven by one factor.

    A gene's level is a bell curve of its factor, with height 1 and a random peak. The peaks crowd
    towards 0, so the samples are isometric only after a monotonic rescaling of each factor.

    Parameters
    ----------
    n_factors : number of factors, and of gene sets.
    genes_per_factor : genes in each set.
    skewed : draw the factors from Beta(2, 4) and not uniformly.

    Returns
    -------
    X : float32, ``(n, n_factors * genes_per_factor)``, with the sets in the order of the factors.
    Z : ``(n, n_factors)``.

    Examples
    --------
    >>> import isofactor as iso
    >>> X, Z = iso.datasets.make_gene_sets(100, n_factors=3, noise=0.1)
    >>> X.shape, Z.shape
    ((100, 180), (100, 3))
    """
    check_counts(n=n, n_factors=n_factors, genes_per_factor=genes_per_factor)
    check_number("noise", noise)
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


def make_many_curves(
    n: int, *, n_factors: int = 12, noise: float = 0.02, random_state: Seed = 0
) -> Dataset:
    """Each factor moves along a winding curve in a subspace of its own, and a rotation mixes all.

    A curve turns at a constant rate in each of eight planes, so the map is an exact isometry. The
    curves differ in length, and bend too far for any one direction to follow a factor.

    Parameters
    ----------
    n_factors : number of factors, and of curves.

    Returns
    -------
    X : float64, ``(n, 16 * n_factors)``.
    Z : ``(n, n_factors)``.

    Examples
    --------
    >>> import isofactor as iso
    >>> X, Z = iso.datasets.make_many_curves(100, n_factors=20)
    >>> X.shape, Z.shape
    ((100, 320), (100, 20))
    """
    check_counts(n=n, n_factors=n_factors)
    check_number("noise", noise)
    rng = np.random.default_rng(random_state)
    # Drawn before the samples, so that a seed gives the same curves at any n.
    fastest = rng.uniform(7, 14, (n_factors, 1))
    rates = fastest * (np.arange(_HARMONICS) + rng.random((n_factors, _HARMONICS))) / _HARMONICS
    rotation = ortho_group.rvs(2 * _HARMONICS * n_factors, random_state=rng)
    Z = rng.random((n, n_factors))
    planes = np.exp(1j * Z[:, :, None] * rates).reshape(n, -1)
    X = planes.view(np.float64) @ rotation
    return X + rng.normal(scale=noise, size=X.shape), Z


def make_swiss_roll(
    n: int, *, height: float = 21.0, noise: float = 0.0, random_state: Seed = 0
) -> Dataset:
    """A sheet about 89 long, rolled up one and a half times around the second axis.

    Parameters
    ----------
    height : the sheet's extent along the axis.

    Returns
    -------
    X : float64, ``(n, 3)``.
    Z : ``(n, 2)``, the angle around the axis and the position along it, each scaled to [0, 1].

    Examples
    --------
    >>> import isofactor as iso
    >>> X, Z = iso.datasets.make_swiss_roll(100, height=4)
    >>> X.shape, Z.shape
    ((100, 3), (100, 2))
    """
    check_counts(n=n)
    check_number("noise", noise)
    check_number("height", height, positive=True)
    rng = np.random.default_rng(random_state)
    Z = rng.random((n, 2))
    angle = 3 * np.pi * (Z[:, 0] + 0.5)
    spiral = angle * np.exp(1j * angle)
    X = np.column_stack([spiral.real, height * Z[:, 1], spiral.imag])
    if noise:
        X += rng.normal(scale=noise, size=X.shape)
    return X, Z
