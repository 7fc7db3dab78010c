"""Marks rows that look ordinary only because a view made up a value, or cut one off."""

import numpy as np

from .._mapping.draft import RowMap
from .._mapping.fitted_map import Placement
from .._mapping.kinds import Kinds
from .._numerics.matrix import SampleMatrix
from .._util.beside import Beside
from .._views.chain import ViewChain

# A move of a factor, in standard deviations, that counts as one unit of the score. A factor that is
# wholly made up moves by about 1.
_MOVE = 0.16
_ODD = 3  # In units of the score. Smaller doubts leave a row as it is.


def with_doubts(
    placed: Placement, samples: SampleMatrix, views: ViewChain, fitted_map: RowMap, beside: Beside
) -> Placement:
    """A row is odd if its other readings move a factor, or if all lie much further out."""
    n, threads, kinds = len(samples), beside.threads, Kinds.common(fitted_map.kinds)
    doubts = np.zeros(n)
    for at in [at for at, view in enumerate(views.views) if view.hides]:
        moves, falls, count = np.zeros((n, len(kinds) + kinds.n_angles)), np.full(n, np.inf), 0
        for viewed, reading in views.readings(at, samples, beside.silent()):
            differs = (reading.values != viewed.values).sum(axis=1) > 0
            falls[~differs], count = 0, count + 1
            if len(rows := np.flatnonzero(differs)):
                moved = kinds.euclidean(fitted_map.place(reading.take(rows), threads).coordinates)
                moves[rows] += np.abs(moved - kinds.euclidean(placed.coordinates[rows])) / _MOVE
            if len(rows := np.flatnonzero(falls > _ODD)):
                own, other = (fitted_map.score(X.take(rows), threads) for X in (viewed, reading))
                falls[rows] = np.minimum(falls[rows], own - other)
        if count:
            doubts = np.max([doubts, moves.max(axis=1) / count, falls], axis=0)
    is_odd, scores = doubts > _ODD, placed.scores
    if scores is not None:
        scores = np.where(is_odd, np.minimum(scores, -doubts), scores)
    return placed._replace(outliers=placed.outliers | is_odd, scores=scores)
