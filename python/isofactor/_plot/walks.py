"""Paths through a fitted model's factors, and the samples along them."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from .._util.types import Bools, Floats

# The very ends of a factor's range hold few samples, and decode poorly.
_MARGIN = 0.02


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
    periodic = _periodic(model, start.shape[1])
    way = np.where(periodic, _wrapped(end - start), end - start)
    codes = start[:, None] + np.linspace(0, 1, steps)[:, None] * way[:, None]
    return _decode(model, np.where(periodic, _wrapped(codes), codes))


def _stops_and_centre(model: Any, factors: Floats, steps: int) -> tuple[Floats, Floats]:
    periodic = _periodic(model, factors.shape[1])
    # Quantiles, since a factor is known only up to a monotonic warp.
    stops = np.quantile(factors, np.linspace(_MARGIN, 1 - _MARGIN, steps), axis=0)
    stops[:, periodic] = np.linspace(-np.pi, np.pi, steps, endpoint=False)[:, None]
    return stops, np.median(factors, axis=0)


def _periodic(model: Any, d: int) -> Bools:
    return np.asarray(getattr(model, "periodic_", np.zeros(d, bool)))


def _wrapped(angles: Floats) -> Floats:
    return (angles + np.pi) % (2 * np.pi) - np.pi


def _decode(model: Any, codes: Floats) -> Floats:
    samples = np.asarray(model.inverse_transform(codes.reshape(-1, codes.shape[2])))
    return samples.reshape(*codes.shape[:2], *samples.shape[1:])
