"""Paths through the region that a fitted model's factors cover."""

from collections.abc import Sequence
from typing import Any

import numpy as np
from scipy.spatial import KDTree

from .._explain.models import kinds_of
from .._mapping.kinds import Kinds
from .._util.subsets import random_subset
from .._util.types import Bools, Floats, Ints

_TRIALS_PER_STEP, _MOST_LEVELS, _ROWS_FOR_REACH = 32, 20, 1000
# A point is covered if a sample is as near as nine samples in ten are to their third neighbour.
_NEIGHBOR, _SHARE = 3, 0.9


def along_each(model: Any, factors: Floats, steps: int) -> Floats:
    """``(d, steps, d)``: one factor moves in each row, and the others rest."""
    coverage = _Coverage(factors, kinds := kinds_of(model, factors.shape[1]))
    centre = coverage.pulled_in(np.median(factors, axis=0))
    rows = []
    for j, kind in enumerate(kinds):
        line = np.tile(centre, (steps * _TRIALS_PER_STEP, 1))
        line[:, j] = kind.stops(factors[:, j], len(line))
        is_covered = coverage.holds(line)
        are_levels = len(np.unique(factors[:, j])) <= _MOST_LEVELS  # None may be passed over.
        line = line[is_covered] if is_covered.any() and not are_levels else coverage.pulled_in(line)
        # The end of a whole turn would repeat its start.
        is_loop = kind.is_periodic and is_covered[0] and is_covered[-1]
        places = np.linspace(0, len(line) - (not is_loop), steps, endpoint=not is_loop)
        rows.append(line[places.astype(int)])
    return np.array(rows)


def over_pair(model: Any, factors: Floats, steps: int, pair: Sequence[int]) -> Floats:
    """``(steps, steps, d)``: the first factor moves across, the second downwards."""
    coverage = _Coverage(factors, kinds := kinds_of(model, factors.shape[1]))
    codes = np.tile(coverage.pulled_in(np.median(factors, axis=0)), (steps, steps, 1))
    stops = [kinds[j].stops(factors[:, j], steps) for j in pair]
    codes[..., pair[0]], codes[..., pair[1]] = np.meshgrid(*stops)
    return coverage.pulled_in(codes)


def between(model: Any, start: Floats, end: Floats, steps: int, factors: Floats | None) -> Floats:
    """``(pairs, steps, d)``, on straight lines as far as `factors` cover those.

    Angles go the short way round, and a class changes halfway.
    """
    kinds = kinds_of(model, start.shape[1])
    way = kinds.canonical(end - start)
    codes = kinds.canonical(start[:, None] + np.linspace(0, 1, steps)[:, None] * way[:, None])
    ends = np.where(np.arange(steps)[:, None] < steps / 2, start[:, None], end[:, None])
    codes = np.where(kinds.categorical, ends, codes)
    if factors is None:
        return codes
    return _Coverage(np.vstack([factors, start, end]), kinds).pulled_in(codes)


class _Coverage:
    """The region that some samples' factors cover. Outside it, a decoder has to make things up."""

    def __init__(self, factors: Floats, kinds: Kinds) -> None:
        # Repeated rows would shrink the reach to 0.
        self._factors, self._kinds = np.unique(factors, axis=0), kinds
        spread = factors.std(axis=0)
        self._units = 1 / np.where(kinds.periodic | (spread == 0), 1, spread)
        self._tree = KDTree(kinds.euclidean(self._factors, self._units))
        some = self._tree.data[random_subset(self._tree.n, _ROWS_FOR_REACH, 0)]
        distances = self._tree.query(some, [min(_NEIGHBOR + 1, self._tree.n)])[0]
        self._reach = np.quantile(distances, _SHARE)

    def holds(self, codes: Floats) -> Bools:
        return self._nearest(codes)[0] <= self._reach

    def pulled_in(self, codes: Floats) -> Floats:
        """Codes that lie outside become those of the nearest sample."""
        flat = codes.reshape(-1, codes.shape[-1])
        distances, rows = self._nearest(flat)
        inside = np.where(distances[:, None] <= self._reach, flat, self._factors[rows])
        return inside.reshape(codes.shape)

    def _nearest(self, codes: Floats) -> tuple[Floats, Ints]:
        return self._tree.query(self._kinds.euclidean(codes, self._units))
