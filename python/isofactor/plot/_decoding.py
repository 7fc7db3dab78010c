"""Samples for a picture: as `inverse_transform` gives them, but never extrapolated."""

from typing import Any

import numpy as np
from scipy.optimize import nnls

from .._explain.rows import Described
from .._manifold import ManifoldEstimator
from .._mapping.fitted_map import FittedMap
from .._mapping.inverse_map import RowMixer
from .._model import by_piece
from .._util.runtime import thread_count
from .._util.types import Floats

# How much a row's distance counts against it, and how firmly the weights sum to 1.
_DISTANCE_COST, _SUM_WEIGHT = 0.1, 1e3


def decode(model: Any, codes: Floats) -> Floats:
    """The codes are along the last axis. They are in the largest piece, unless they say which."""
    flat = codes.reshape(-1, codes.shape[-1])
    piece = np.zeros(len(flat), int)
    if getattr(model, "_pieces_are_a_factor", False):
        piece = model._pieces_at(flat)
    samples = by_piece(lambda own, k: _without_ghosts(model, own, k), flat, piece)
    return samples.reshape(*codes.shape[:-1], *samples.shape[1:])


def reconstruct(described: Described) -> Floats:
    """Each row from its factors, in its own piece."""
    if isinstance(model := described.model, ManifoldEstimator):
        return by_piece(model._lift, described.codes, described.piece)
    return np.asarray(model.inverse_transform(described.codes))


def _without_ghosts(model: Any, codes: Floats, piece: int) -> Floats:
    """A model that mixes its training rows does so with no negative weight.

    Such a weight subtracts a row, which shows as its ghost, darker or brighter than any sample.
    """
    mixer = None
    if isinstance(model, ManifoldEstimator):
        fitted = model._map.get(threads := thread_count(model.n_jobs))
        if isinstance(fitted, FittedMap):
            mixer = RowMixer(fitted.interpolators[piece], fitted.inverses[piece])
        else:
            mixer = fitted.mixer
    if mixer is None:
        return np.asarray(model.inverse_transform(codes))
    known, places = mixer.interpolator.coordinates, mixer.interpolator.kinds.euclidean
    points = mixer.interpolator.surround(codes, threads)[0]
    each = zip(points, places(codes), strict=True)
    weights = np.array([_convex_weights(places(known[near]) - code) for near, code in each])
    return model._views.undo(mixer.inverse.mix(points, weights))


def _convex_weights(offsets: Floats) -> Floats:
    """Those that bring the mean offset nearest to 0, on near rows, since far ones blur the mix."""
    offsets = offsets / (np.abs(offsets).max() or 1.0)
    costs = np.diag(_DISTANCE_COST * np.square(offsets).sum(axis=1))
    system = np.vstack([offsets.T, costs, np.full(len(offsets), _SUM_WEIGHT)])
    weights = nnls(system, np.r_[np.zeros(len(system) - 1), _SUM_WEIGHT])[0]
    return weights / weights.sum()
