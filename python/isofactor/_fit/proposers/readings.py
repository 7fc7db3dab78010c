"""Factors from the coordinates of an embedding: by ICA, as rings, or as an angle and its radius."""

from collections.abc import Iterator
from dataclasses import replace
from itertools import combinations

import numpy as np

from ..._mapping.kinds import ANGLE, Kinds
from ..._numerics.unmixing import rotation, whiten
from ..._statistics.neighbors import LEVELS, gradient_products, has_a_gap
from ..._statistics.smooth import additive_functions, unexplained
from ..._util.types import Floats, Ints
from ..candidate import Candidate, Origin
from ..options import FitOptions

# A ring that was not declared must be hollow: its radius varies by at most this share of its mean.
HOLLOW = 0.3
# And closed: its widest gap is within so many times the gaps that levels would leave.
_CLOSED = 2.5
_RING_STEPS = 30


def unmixed(embedding: Floats, lists: Ints | None, options: FitOptions) -> Floats:
    assert options.ica is not None
    if embedding.shape[1] == 0:
        return embedding
    white = whiten(embedding)
    gradients = None if lists is None else gradient_products(white, lists)
    return white @ rotation(white, options.ica, options.seed, 1, gradients)


def coordinates_for(d: int, options: FitOptions) -> int:
    """An angle takes two."""
    return d + (d == 1 if options.n_angles is None else options.n_angles)


def readings(
    embedding: Floats, d: int, ids: Ints, origin: Origin, lists: Ints | None, options: FitOptions
) -> Iterator[Candidate]:
    """With the declared angles. If none are, a single factor may still be a ring."""
    count, width = options.n_angles or 0, embedding.shape[1]
    if width < d:
        return
    kinds = Kinds.leading_angles(count, d)
    if count == 0:
        yield Candidate(ids, unmixed(embedding[:, :d], lists, options), kinds, origin)
        if d > 1:
            yield Candidate(ids, embedding[:, :d].copy(), kinds, origin.varied("unturned"))
        if options.n_angles is None and d == 1 < width:
            yield from _undeclared_ring(embedding[:, :2], ids, origin.varied("ring"), lists)
        return
    if width > d:
        angles, left = _take_angles(embedding, count, d)
        factors = np.hstack([angles, unmixed(left, lists, options)])
        yield Candidate(ids, factors, kinds, origin.varied("ring"))
    scaled = (embedding - embedding.mean(axis=0))[:, :d] / embedding[:, :d].std(axis=0)
    for pair in combinations(range(d if count == 1 else 0), 2):
        plane = scaled[:, pair] @ np.array([1, 1j])
        factors = np.column_stack([np.angle(plane), np.abs(plane), np.delete(scaled, pair, axis=1)])
        yield Candidate(ids, factors, kinds, origin.varied("polar"))


def _undeclared_ring(
    plane: Floats, ids: Ints, origin: Origin, lists: Ints | None
) -> Iterator[Candidate]:
    ring, spread = roundest_plane(whiten(plane))
    angles = np.angle(ring)
    gaps = np.sort(np.diff(ascending := np.sort(angles), append=ascending[0] + 2 * np.pi))[-LEVELS:]
    is_closed = gaps[-1] < _CLOSED * gaps[0] and (lists is None or not has_a_gap(angles, lists))
    if spread < HOLLOW and is_closed:
        # No neighbours reach from one level to the next, so the score cannot see such a loop close.
        has_levels = bool(gaps[0] > 2 * np.pi / len(ids) ** 0.5)
        found = Candidate(ids, angles[:, None], Kinds([ANGLE]), origin)
        yield replace(found, is_proven=has_levels, is_to_scale=has_levels)


def roundest_plane(white: Floats) -> tuple[Floats, float]:
    """The points in the plane where the radius varies least, and by what share of its mean."""
    first, second = np.array(list(combinations(range(white.shape[1]), 2))).T
    planes = white[:, first] + 1j * white[:, second]
    for _ in range(_RING_STEPS if white.shape[1] > 2 else 0):
        weights = white.T @ (planes / (np.abs(planes) + 1e-300))
        # The nearest orthonormal pair, or a plane would collapse onto a factor with two levels.
        left, _, right = np.linalg.svd(np.stack([weights.real.T, weights.imag.T], 2), False)
        planes = white @ (left @ right @ np.array([1, 1j])).T
    spreads = np.abs(planes).std(axis=0) / (np.abs(planes).mean(axis=0) + 1e-300)
    return planes[:, spreads.argmin()], float(spreads.min())


def _take_angles(embedding: Floats, count: int, d: int) -> tuple[Floats, Floats]:
    """Angles one by one, each taking its harmonics with it; and the strongest of what is left."""
    left, angles = embedding - embedding.mean(axis=0), np.empty((len(embedding), count))
    for j in range(count):
        white = whiten(_leading(left, max(d + count - 2 * j, 2)))
        angles[:, j] = np.angle(roundest_plane(white)[0])
        left = unexplained(
            left, additive_functions(angles[:, [j]] / (2 * np.pi), Kinds([ANGLE]), 6)
        )
    return angles, _leading(left, d - count)


def _leading(centred: Floats, count: int) -> Floats:
    return centred @ np.linalg.eigh(centred.T @ centred)[1][:, ::-1][:, :count]
