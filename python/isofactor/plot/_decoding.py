"""Samples for a picture: as `inverse_transform` gives them, but never extrapolated."""

from typing import Any

import numpy as np
from scipy.optimize import nnls

from .._disentangler import Disentangler
from .._explain.rows import Described
from .._manifold import ManifoldEstimator
from .._mapping.fitted_map import FittedMap
from .._mapping.interpolator import Interpolator
from .._mapping.inverse_map import RowMixer
from .._util.runtime import thread_count
from .._util.types import Floats, Ints

# How much a row's distance counts against it, and how firmly the weights sum to 1.
_DISTANCE_COST, _SUM_WEIGHT = 0.1, 1e3


def decode(model: Any, codes: Floats) -> Floats:
    """A model that mixes its training rows does so with no negative weight.

    Such a weight subtracts a row, which shows as its ghost, darker or brighter than any sample.
    The codes are along the last axis.
    """
    flat, mixer = codes.reshape(-1, codes.shape[-1]), None
    if isinstance(model, ManifoldEstimator):
        threads = thread_count(model.n_jobs)
        fitted = model._map.get(threads)
        if isinstance(fitted, FittedMap):  # The first piece is the largest.
            mixer = RowMixer(fitted.interpolators[0], fitted.inverses[0])
        else:
            mixer = fitted.mixer
    if mixer is None:
        samples = np.asarray(model.inverse_transform(flat))
    else:
        points, weights = _convex_surround(mixer.interpolator, flat, threads)
        samples = model._views.undo(mixer.inverse.mix(points, weights))
    return samples.reshape(*codes.shape[:-1], *samples.shape[1:])


def reconstruct(described: Described) -> Floats:
    """Each row from its factors, in its own piece."""
    model, codes, piece = described.model, described.codes, described.piece
    if not isinstance(model, Disentangler):
        return np.asarray(model.inverse_transform(codes))
    parts = [model.inverse_transform(codes[piece == k], piece=k) for k in np.unique(piece)]
    return np.concatenate(parts)[np.argsort(np.argsort(piece, kind="stable"))]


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
