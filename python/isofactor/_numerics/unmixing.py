"""Whitening, and the rotation that makes white signals independent."""

import numpy as np

from .._util import _core
from .._util.subsets import random_subset
from .._util.types import Floats

ALGORITHMS = ("entropy", "fastica")
# More rows than this fix the rotation no better than the embedding itself is known.
_MOST_ROWS = 50_000
_FASTICA_STARTS = 3


def whitening(centred: Floats) -> tuple[Floats, Floats]:
    """The matrix that whitens the columns, and the spreads along their principal axes."""
    # The QR goes block by block, so that Ctrl-C is heard between the blocks.
    blocks = np.array_split(centred, len(centred) // _MOST_ROWS + 1)
    triangles = np.vstack([np.linalg.qr(block, mode="r") for block in blocks])
    _, singular, axes = np.linalg.svd(triangles, full_matrices=False)
    spreads = singular / np.sqrt(len(centred))
    return axes.T / np.maximum(spreads, 1e-14 * spreads[0] or 1), spreads


def whiten(Y: Floats) -> Floats:
    centred = Y - Y.mean(axis=0)
    return centred @ whitening(centred)[0]


def rotation(
    white: Floats, algorithm: str, seed: int, threads: int, gradients: Floats | None = None
) -> Floats:
    """The orthogonal R for which the columns of `white @ R` are most independent.

    Where the entropy leaves a pair's angle open, the mean products of the columns' `gradients`
    settle it, since the true factors of an isometric map have orthogonal gradients.
    """
    if white.shape[1] == 1:
        return np.eye(1)
    if algorithm == "fastica":
        return _fastica_rotation(white, seed)
    if len(white) > _MOST_ROWS:
        white = white[random_subset(len(white), _MOST_ROWS, seed)]
    return _core.least_entropy_rotation(np.ascontiguousarray(white.T), gradients, threads).T


def _fastica_rotation(white: Floats, seed: int) -> Floats:
    """A start that lands beside a saddle stops there, so the least Gaussian of a few is kept."""
    from sklearn.decomposition import FastICA  # Slow to import, and seldom used.

    def contrast(turn: Floats) -> float:
        sources = white @ turn
        log_cosh = np.logaddexp(sources, -sources).mean(axis=0) - np.log(2)
        return float(((log_cosh - 0.374567) ** 2).sum())  # A Gaussian's mean log cosh.

    fits = (
        FastICA(whiten=False, tol=1e-10, max_iter=2000, random_state=seed + start).fit(white)
        for start in range(_FASTICA_STARTS)
    )
    return max((fit.components_.T for fit in fits), key=contrast)


def skew_signs(centred: Floats) -> Floats:
    """The signs that put each column's longer tail on the positive side, whatever the row order."""
    return np.where((centred * centred * centred).sum(axis=0) < 0, -1.0, 1.0)
