"""Samples for a picture: as `inverse_transform` gives them, but never extrapolated."""

from typing import Any

import numpy as np
from scipy.optimize import nnls

from .._manifold import ManifoldEstimator
from .._mapping.fitted_map import FittedMap
from .._mapping.interpolator import Interpolator
from .._util.runtime import thread_count
from .._util.types import Floats, Ints

# How much a row's distance counts against it, and how firmly the weights sum to 1.
_DISTANCE_COST, _SUM_WEIGHT = 0.1, 1e3


def decode(model: Any, codes: Floats) -> Floats:
    """A model that mixes its training rows does so with no negative weight.

    Such a weight subtracts a row, which shows as its ghost, darker or brighter than any sample.
    """
    if isinstance(model, ManifoldEstimator):
        threads = thread_count(model.n_jobs)
        fitted = model._map.get(threads)
        if isinstance(fitted, FittedMap) and len(fitted.interpolators) == 1:
            points, weights = _convex_surround(fitted.interpolators[0], codes, threads)
            return model._views.undo(fitted.inverses[0].mix(points, weights))
    return np.asarray(model.inverse_transform(codes))


def _convex_surround(
    interpolator: Interpolator, codes: Floats, threads: int
) -> tuple[Ints, Floats]:
    points, kinds = interpolator.surround(codes, threads)[0], interpolator.kinds
    weights = [
        _convex_weights(kinds.euclidean(interpolator.coordinates[near]) - code)
        for near, code in zip(points, kinds.euclidean(codes), strict=True)
    ]
    return points, np.array(weights)


def _convex_weights(offsets: Floats) -> Floats:
    """Those that bring the mean offset nearest to 0, on near rows, since far ones blur the mix."""
    offsets = offsets / (np.abs(offsets).max() or 1.0)
    costs = np.diag(_DISTANCE_COST * np.square(offsets).sum(axis=1))
    system = np.vstack([offsets.T, costs, np.full(len(offsets), _SUM_WEIGHT)])
    weights = nnls(system, np.r_[np.zeros(len(system) - 1), _SUM_WEIGHT])[0]
    return weights / weights.sum()
