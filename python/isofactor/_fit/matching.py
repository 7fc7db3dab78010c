"""Pairs the factors of two fits by what they do to the features."""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
from scipy.optimize import linear_sum_assignment

from .._mapping.kinds import Kind, Kinds
from .._statistics.independence import DEGREE
from .._statistics.ranks import ranks
from .._util.types import Floats, Ints

# Factors match if their effects have this cosine, and this much more than in the other direction.
_LEAST_LIKENESS, _LEAST_LEAD = 0.5, 0.1
_TURNS = np.linspace(-np.pi, np.pi, 1440, endpoint=False)


@dataclass(frozen=True)
class Effects:
    """For each factor, the features' coefficients on its smooth functions."""

    kinds: Kinds
    coefficients: list[Floats]

    @classmethod
    def of(cls, points: Floats, factors: Floats, kinds: Kinds) -> "Effects":
        places = np.where(kinds.periodic, factors / (2 * np.pi), ranks(factors))
        modes = [kind.modes(place, DEGREE) for kind, place in zip(kinds, places.T, strict=True)]
        design = np.hstack([*modes, np.ones((len(points), 1))])
        # The cutoff drops functions that the rows hardly tell apart, as for a few levels.
        solved = np.linalg.lstsq(design, points, rcond=0.05)[0]
        return cls(kinds, np.split(solved[:-1], len(kinds)))


class _Pairing(NamedTuple):
    likeness: float  # The cosine between the two effects.
    lead: float  # Over the opposite direction.
    sign: float
    zero: float


@dataclass(frozen=True)
class Match:
    factors: Floats  # In the order and the directions of the reference, and from its zeros.
    kinds: Kinds
    order: Ints  # Which factor went where.
    unmatched: list[int]  # The factors that have no clear partner there.


def match(points: Floats, factors: Floats, kinds: Kinds, reference: Effects) -> Match:
    own = Effects.of(points, factors, kinds)
    table = [
        [
            _pair(wanted, found, kind) if kind is other else _Pairing(-len(kinds), 0, 1, 0)
            for found, other in zip(own.coefficients, kinds, strict=True)
        ]
        for wanted, kind in zip(reference.coefficients, reference.kinds, strict=True)
    ]
    pairings = np.array(table)
    rows, order = linear_sum_assignment(pairings[..., 0], maximize=True)
    likeness, lead, signs, zeros = pairings[rows, order].T
    is_clear = (likeness >= _LEAST_LIKENESS) & (lead >= _LEAST_LEAD)
    kinds = kinds.reordered(order)
    matched = kinds.canonical(factors[:, order] * signs - zeros)
    return Match(matched, kinds, order, np.flatnonzero(~is_clear).tolist())


def _pair(wanted: Floats, found: Floats, kind: Kind) -> _Pairing:
    size = np.linalg.norm(wanted) * np.linalg.norm(found) + 1e-300
    overlaps = _angle_overlaps(wanted, found) if kind.is_periodic else _open_overlaps(wanted, found)
    best = overlaps.max(axis=1) / size
    side = int(best.argmax())
    zero = _TURNS[overlaps[side].argmax()] if kind.is_periodic else 0.0
    return _Pairing(best[side], np.ptp(best), 1 - 2 * side, zero)


def _open_overlaps(wanted: Floats, found: Floats) -> Floats:
    """Forwards and reversed, which negates the polynomials of odd degree."""
    products = (wanted * found).sum(axis=1)
    return np.array([[products.sum()], [products[1::2].sum() - products[::2].sum()]])


def _angle_overlaps(wanted: Floats, found: Floats) -> Floats:
    """Forwards and reversed, at each zero."""
    half = len(wanted) // 2
    theirs, ours = (each[:half] + 1j * each[half:] for each in (wanted, found))
    waves = np.exp(-1j * np.outer(np.arange(1, half + 1), _TURNS))
    return np.array([(theirs.conj() * way).sum(axis=1) @ waves for way in (ours, ours.conj())]).real
