"""Paths through the region that a fitted model's factors cover."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from .._explain.models import kinds_of
from .._util.types import Floats
from ._coverage import Coverage

_TRIALS_PER_STEP, _MOST_LEVELS = 32, 20


def along_each(model: Any, factors: Floats, steps: int) -> Floats:
    """``(d, steps, d)``: one factor moves in each row, and the others rest."""
    coverage = Coverage(factors, kinds := kinds_of(model, factors.shape[1]))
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
    coverage = Coverage(factors, kinds := kinds_of(model, factors.shape[1]))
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
    return Coverage(np.vstack([factors, start, end]), kinds).pulled_in(codes)
