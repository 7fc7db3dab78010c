"""A cheap look at whether a trusted fit has left much unexplained in another view."""

import numpy as np

from .._mapping.interpolator import Interpolator
from .._numerics.matrix import SampleMatrix
from .._numerics.projection import ordinary_rows
from .._util import _core
from .._util.beside import Beside
from .._util.subsets import random_subset
from .._views.catalogue import ALTERNATIVES, applies
from . import settings


def leaves_little(samples: SampleMatrix, found: Interpolator, seed: int) -> bool:
    """Whether rows with like factors are, in each view, nearly as close as neighbours are."""
    points = random_subset(len(found.ids), settings.GATE_ROWS, seed)
    columns = random_subset(samples.width, settings.GATE_COLUMNS, seed)
    ids = found.ids[points]
    part = (
        samples.values[ids][:, columns].toarray()
        if samples.is_sparse
        else samples.values[np.ix_(ids, columns)]
    )
    ordinary = ordinary_rows(SampleMatrix.flat(part), np.arange(len(part)), 1)
    some, points = SampleMatrix.flat(part[ordinary].astype(np.float64)), points[ordinary]

    k = min(settings.GATE_NEIGHBORS, len(points) - 1)
    places = _core.Rows.dense(found.kinds.euclidean(found.coordinates[points]))
    alike = _core.nearest_neighbors(places, None, k, 1)[1]
    for name in settings.GATE_VIEWS:
        if applies(name, some, len(found.kinds) + settings.SPARE_COLUMNS):
            view = ALTERNATIVES[name].fit(some, Beside())
            assert view is not None
            rows = view.apply(some, Beside()).values
            rows -= rows.mean(axis=0)
            by_factors = ((rows[alike] - rows[:, None]) ** 2).sum(axis=2).mean(axis=1)
            by_distance = (
                _core.nearest_neighbors(_core.Rows.dense(rows), None, k, 1)[0] ** 2
            ).mean(axis=1)
            between_any = 2 * np.median((rows**2).sum(axis=1))
            if np.median(by_factors - by_distance) > settings.MOST_UNEXPLAINED * between_any:
                return False
    return True
