"""Distinct points and their neighbours: what every embedding is computed from."""

from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from .._numerics.backend import Backend
from .._numerics.matrix import SampleMatrix
from .._util import _core
from .._util.types import Floats, Ints

_POINTS_FOR_SPREAD = 10_000


def patch_members(lists: Ints) -> Ints:
    """Each point, and then its neighbours."""
    return np.hstack([np.arange(len(lists))[:, None], lists], dtype=np.int32)


@dataclass(frozen=True)
class NeighborGraph:
    samples: SampleMatrix
    ids: Ints  # The row of `samples` behind each point.
    distances: Floats
    indices: Ints  # Of points, not of rows.
    backend: Backend
    is_given: bool = False  # Then the lists are the user's, and no search may replace them.

    @classmethod
    def search(cls, samples: SampleMatrix, ids: Ints, k: int, backend: Backend) -> "NeighborGraph":
        return cls(samples, ids, *backend.neighbors(samples, ids, k), backend)

    @classmethod
    def of(cls, samples: SampleMatrix, k: int, backend: Backend) -> "NeighborGraph":
        return cls.search(samples, np.arange(len(samples), dtype=np.int32), k, backend)

    def __len__(self) -> int:
        return len(self.ids)

    @property
    def k(self) -> int:
        return int(self.indices.shape[1])

    @property
    def threads(self) -> int:
        return self.backend.threads

    @cached_property
    def rows(self) -> _core.Rows:
        return self.samples.rows(self.ids)

    def nearest(self, k: int) -> "NeighborGraph":
        """The same points with shorter lists."""
        if k >= self.k:
            return self
        return replace(
            self, distances=self.distances[:, :k].copy(), indices=self.indices[:, :k].copy()
        )

    def subset(self, points: Ints) -> "NeighborGraph":
        """These points, in this order. Lists that lose a neighbour are searched again."""
        k = min(self.k, len(points) - 1)
        ids, chosen = self.ids[points], points.astype(np.int32, copy=False)
        distances, indices = _core.renumbered(self.distances, self.indices, chosen, k, self.threads)
        broken = np.unique(np.nonzero(indices < 0)[0])
        if len(broken):
            rows, queries = self.samples.rows(ids), self.samples.rows(ids[broken])
            lengths, lists = _core.nearest_neighbors(rows, queries, k + 1, self.threads)
            # Each finds itself first.
            distances[broken], indices[broken] = lengths[:, 1:], lists[:, 1:]
        return replace(self, ids=ids, distances=distances, indices=indices)

    def with_columns(self, columns: Floats, k: int) -> "NeighborGraph":
        """The same dense points, with more features and neighbours to match."""
        values = np.hstack([self.samples.values[self.ids], columns])
        return NeighborGraph.of(SampleMatrix.flat(values), k, self.backend)

    def typical_distance(self) -> float:
        """The root mean square distance between two of the points, which must be dense."""
        some = np.sort(self.ids)[:: len(self) // _POINTS_FOR_SPREAD + 1]
        return float(np.sqrt(2 * self.samples.values[some].var(axis=0, dtype=np.float64).sum()))

    def spacing(self) -> float:
        """The usual distance to the tenth neighbour, as a share of that between any two points.

        Where it is high, neighbours are hardly nearer than other points.
        """
        to_tenth = np.median(self.distances[:, min(self.k, 10) - 1])
        return float(to_tenth / self.typical_distance())

    def growth_dimension(self) -> float:
        """The dimension in which four times the neighbours lie as much further off as here."""
        near, far = np.median(self.distances[:, [2, 11]], axis=0)
        return float(np.log(4) / np.log(far / near)) if far > near else np.inf

    def pieces(self) -> Ints:
        return _core.connected_pieces(self.indices)

    def adjacency(self) -> _core.Matrix:
        return _core.symmetric_graph(self.distances, self.indices, self.threads)
