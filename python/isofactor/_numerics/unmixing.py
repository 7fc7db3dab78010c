"""Whitening, and the rotation that makes white signals independent.

Two searches complement each other. Turning each pair to its least spacing entropy has no saddle to
stop at and uses sharp edges, but it is slow for many sources, noisy near the Gaussian, and misled
by tied values. The fixed-point iteration has none of those faults, but looks only nearby.
"""

import numpy as np

from .._util import _core
from .._util.subsets import random_subset
from .._util.types import Floats
from .fixed_point import CHANCE, CLEAR_GAIN, entropies, iterated_rotation

ALGORITHMS = ("entropy", "fastica")
# More rows than this fix the rotation no better than the embedding itself is known.
_MOST_ROWS = 50_000
_FASTICA_STARTS = 3
MOST_SOURCES_BY_PAIRS = 8
_LIGHT_TAILS = 3.5  # A kurtosis; a Gaussian has 3.
_SAME_SOURCE = 0.9995  # A correlation.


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
    settle it, since the true factors of an isometric map have orthogonal gradients. Heavy tails
    overrule them: they fix the angle well although they change the entropy little.
    """
    if white.shape[1] == 1:
        return np.eye(1)
    if algorithm == "fastica":
        return _fastica_rotation(white, seed)
    if len(white) > _MOST_ROWS:
        white = white[random_subset(len(white), _MOST_ROWS, seed)]
    d = white.shape[1]
    if gradients is None and d > MOST_SOURCES_BY_PAIRS:
        return iterated_rotation(white, [np.eye(d)], threads)

    by_pairs = _core.least_entropy_rotation(np.ascontiguousarray(white.T), gradients, threads).T
    # Mixed heavy tails come in pairs. One alone is more often a fault of the embedding.
    if gradients is not None and (_kurtosis(white @ by_pairs) > _LIGHT_TAILS).sum() < 2:
        return by_pairs
    iterated = iterated_rotation(white, [by_pairs, np.eye(d)], threads)
    if np.abs(by_pairs.T @ iterated).max(axis=1).min() > _SAME_SOURCE:
        return by_pairs
    gain = (entropies(white, by_pairs, threads) - entropies(white, iterated, threads)).sum()
    # A close call goes to the gradients if there are any, and else to the less noisy estimate.
    by_chance = CHANCE * d * (d - 1) / 4 / len(white)
    return iterated if gain > (-CLEAR_GAIN if gradients is None else by_chance) else by_pairs


def _kurtosis(white: Floats) -> Floats:
    squares = white * white
    return (squares * squares).mean(axis=0)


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
