"""Smooth functions of the ranks of some factors, to regress on."""

from functools import cache
from heapq import heappop, heappush

import numpy as np

from .._mapping.kinds import Kinds
from .._util import _core
from .._util.types import Floats, Ints

# A term's prior variance falls by this for each further factor in it, so that sums come first.
_INTERACTION = 0.3
# An angle's first harmonic is so much faster than a line across an open factor.
_PITCH_OF_A_TURN = 1.5
# Fewer rows for each function would let it follow their noise.
ROWS_PER_FUNCTION = 6


@cache
def slowest_terms(kinds: Kinds, count: int, degree: int) -> tuple[Ints, Floats]:
    """The orders of the `count` slowest products of waves, and their prior variances."""

    def variance(orders: tuple[int, ...]) -> float:
        pitches = [
            (order + 1) // 2 * _PITCH_OF_A_TURN if kind.is_periodic else order
            for order, kind in zip(orders, kinds, strict=True)
            if order
        ]
        return float(np.prod(pitches) ** -2.0 * _INTERACTION ** (len(pitches) - 1))

    constant = (0,) * len(kinds)
    waiting, seen, found = [(0.0, constant)], {constant}, list[tuple[int, ...]]()
    while waiting and len(found) <= count:
        found.append(last := heappop(waiting)[1])
        for j, order in enumerate(last):
            if order < degree and (faster := (*last[:j], order + 1, *last[j + 1 :])) not in seen:
                seen.add(faster)
                heappush(waiting, (-variance(faster), faster))
    return np.array(found[1:], np.int32), np.array([variance(own) for own in found[1:]])


def smooth_functions(R: Floats, kinds: Kinds, count: int, degree: int = 8) -> Floats:
    return of_orders(R, kinds, slowest_terms(kinds, max(count, 1), degree)[0])


def additive_functions(R: Floats, kinds: Kinds, degree: int) -> Floats:
    """Of one factor at a time, factor by factor."""
    orders = np.kron(np.eye(len(kinds)), np.arange(1, max(degree, 1) + 1)[:, None])
    return of_orders(R, kinds, orders.astype(np.int32))


def of_orders(R: Floats, kinds: Kinds, orders: Ints) -> Floats:
    return _core.smooth_functions(np.ascontiguousarray(R), kinds.periods(), orders)


def orthonormal(columns: Floats) -> Floats:
    """A basis of the centred columns' span, which is narrower if a factor has only a few levels."""
    centred = columns - columns.mean(axis=0)
    squares, axes = np.linalg.eigh(centred.T @ centred)
    kept = squares > 1e-10 * squares.max(initial=0)
    return centred @ (axes[:, kept] / np.sqrt(squares[kept]))


def unexplained(values: Floats, functions: Floats) -> Floats:
    basis = orthonormal(functions)
    return values - values.mean(axis=0) - basis @ (basis.T @ values)
