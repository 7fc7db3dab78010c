"""The region that some samples' factors cover. Outside it, any decoder has to make things up."""

import numpy as np
from scipy.spatial import KDTree

from .._mapping.kinds import Kinds
from .._util.subsets import random_subset
from .._util.types import Bools, Floats, Ints

# A point is covered if a sample is as near as nine samples in ten are to their third neighbour.
_NEIGHBOR, _SHARE = 3, 0.9
_ROWS_FOR_REACH = 1000


class Coverage:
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
