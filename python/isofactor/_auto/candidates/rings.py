"""Angles that need no closed loop in a graph: noise can fill a ring, and a gap can open it."""

from collections.abc import Iterator
from itertools import combinations

import numpy as np

from ..._mapping.kinds import Kinds
from ..._numerics.unmixing import whiten
from ..._util.types import Floats
from .. import settings
from ..statistics.merit import orthonormal, waves
from ..statistics.ranks import ranks


def roundest_plane(white: Floats) -> tuple[Floats, float]:
    """The angle in the plane where the radius varies least, and by what share of its mean."""
    if white.shape[1] == 1:
        return _closed(white)[:, 0], np.inf
    first, second = np.array(list(combinations(range(white.shape[1]), 2))).T
    planes = white[:, first] + 1j * white[:, second]
    for _ in range(settings.RING_STEPS if white.shape[1] > 2 else 0):
        weights = white.T @ np.exp(1j * np.angle(planes))
        # The nearest orthonormal pair, or a plane would collapse onto a factor with two levels.
        left, _, right = np.linalg.svd(np.stack([weights.real.T, weights.imag.T], 2), False)
        planes = white @ (left @ right @ np.array([1, 1j])).T
    spreads = np.abs(planes).std(axis=0) / np.abs(planes).mean(axis=0)
    return np.angle(planes[:, spreads.argmin()]), float(spreads.min())


def take_angles(embedding: Floats, count: int, d: int) -> tuple[Floats, Floats]:
    """Angles one by one, each taking its harmonics with it; and what is left, whitened."""
    left, angles = embedding - embedding.mean(axis=0), np.empty((len(embedding), count))
    for j in range(count):
        angles[:, j] = roundest_plane(_leading(left, d + count - 2 * j))[0]
        own = orthonormal(waves(angles[:, j] / (2 * np.pi), True, 2 * settings.RING_HARMONICS))
        left = left - own @ (own.T @ left)
    return angles, _leading(left, d - count) if d > count else left[:, :0]


def with_angles(factors: Floats, kinds: Kinds, count: int) -> Iterator[tuple[Floats, Kinds]]:
    """Each way to have so many angles: by cutting loops open, or by closing open factors."""
    closing = kinds.n_angles < count
    for chosen in combinations(
        np.flatnonzero(kinds.periodic != closing), abs(count - kinds.n_angles)
    ):
        values, periodic, changed = factors.copy(), kinds.periodic, list(chosen)
        periodic[changed] = closing
        if closing:
            values[:, changed] = _closed(factors[:, changed])
        yield values, Kinds.of(periodic)


def _closed(factors: Floats) -> Floats:
    return 2 * np.pi * ranks(factors) - np.pi


def _leading(centred: Floats, count: int) -> Floats:
    return whiten(centred @ np.linalg.eigh(centred.T @ centred)[1][:, : -count - 1 : -1])
