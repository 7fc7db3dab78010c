"""Paths through a fitted model's factors, and the samples along them."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from .._mapping.kinds import Kinds
from .._util.types import Floats


def traverse_each(model: Any, factors: Floats, steps: int) -> Floats:
    """``(d, steps, *sample shape)``: one factor moves in each row, and the others rest."""
    stops, centre = _stops_and_centre(model, factors, steps)
    codes = np.tile(centre, (len(centre), steps, 1))
    for factor, row in enumerate(codes):
        row[:, factor] = stops[:, factor]
    return _decode(model, codes)


def traverse_pair(model: Any, factors: Floats, steps: int, pair: Sequence[int]) -> Floats:
    """``(steps, steps, *sample shape)``: the first factor moves across, the second downwards."""
    stops, centre = _stops_and_centre(model, factors, steps)
    codes = np.tile(centre, (steps, steps, 1))
    codes[..., pair[0]], codes[..., pair[1]] = np.meshgrid(stops[:, pair[0]], stops[:, pair[1]])
    return _decode(model, codes)


def interpolate(model: Any, start: Floats, end: Floats, steps: int) -> Floats:
    """``(pairs, steps, *sample shape)``, on straight lines. Angles go the short way round."""
    kinds = _kinds(model, start.shape[1])
    way = kinds.canonical(end - start)
    codes = start[:, None] + np.linspace(0, 1, steps)[:, None] * way[:, None]
    return _decode(model, kinds.canonical(codes))


def _stops_and_centre(model: Any, factors: Floats, steps: int) -> tuple[Floats, Floats]:
    kinds = _kinds(model, factors.shape[1])
    stops = [kind.stops(values, steps) for kind, values in zip(kinds, factors.T, strict=True)]
    return np.column_stack(stops), np.median(factors, axis=0)


def _kinds(model: Any, d: int) -> Kinds:
    return Kinds.of(getattr(model, "periodic_", [False] * d))


def _decode(model: Any, codes: Floats) -> Floats:
    samples = np.asarray(model.inverse_transform(codes.reshape(-1, codes.shape[2])))
    return samples.reshape(*codes.shape[:2], *samples.shape[1:])
