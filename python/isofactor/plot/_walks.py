"""Paths through the region that a fitted model's factors cover, and the samples along them."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from .._mapping.kinds import Kinds
from .._util.types import Floats
from ._coverage import Coverage
from ._decoding import decode

_TRIALS_PER_STEP = 32


def traverse_each(model: Any, factors: Floats, steps: int) -> Floats:
    """``(d, steps, *sample shape)``: one factor moves in each row, and the others rest."""
    kinds = _kinds(model, factors.shape[1])
    coverage = Coverage(factors, kinds)
    centre = coverage.pulled_in(np.median(factors, axis=0))
    rows = []
    for j, kind in enumerate(kinds):
        line = np.tile(centre, (steps * _TRIALS_PER_STEP, 1))
        line[:, j] = kind.stops(factors[:, j], len(line))
        is_covered = coverage.holds(line)
        line = line[is_covered] if is_covered.any() else coverage.pulled_in(line)
        # The end of a whole turn would repeat its start.
        is_loop = kind.is_periodic and is_covered[0] and is_covered[-1]
        places = np.linspace(0, len(line) - (not is_loop), steps, endpoint=not is_loop)
        rows.append(line[places.astype(int)])
    return _decode(model, np.array(rows))


def traverse_pair(model: Any, factors: Floats, steps: int, pair: Sequence[int]) -> Floats:
    """``(steps, steps, *sample shape)``: the first factor moves across, the second downwards."""
    kinds = _kinds(model, factors.shape[1])
    coverage = Coverage(factors, kinds)
    codes = np.tile(coverage.pulled_in(np.median(factors, axis=0)), (steps, steps, 1))
    stops = [kinds[j].stops(factors[:, j], steps) for j in pair]
    codes[..., pair[0]], codes[..., pair[1]] = np.meshgrid(*stops)
    return _decode(model, coverage.pulled_in(codes))


def interpolate(
    model: Any, start: Floats, end: Floats, steps: int, factors: Floats | None
) -> Floats:
    """``(pairs, steps, *sample shape)``, on straight lines as far as `factors` cover those.

    Angles go the short way round.
    """
    kinds = _kinds(model, start.shape[1])
    way = kinds.canonical(end - start)
    codes = kinds.canonical(start[:, None] + np.linspace(0, 1, steps)[:, None] * way[:, None])
    if factors is not None:
        codes = Coverage(np.vstack([factors, start, end]), kinds).pulled_in(codes)
    return _decode(model, codes)


def _kinds(model: Any, d: int) -> Kinds:
    return Kinds.of(getattr(model, "periodic_", [False] * d))


def _decode(model: Any, codes: Floats) -> Floats:
    samples = decode(model, codes.reshape(-1, codes.shape[2]))
    return samples.reshape(*codes.shape[:2], *samples.shape[1:])
