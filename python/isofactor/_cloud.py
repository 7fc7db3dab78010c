"""Distinct points and their neighbours: what every embedding is computed from."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from . import _core
from ._backend import Backend
from ._samples import Samples
from ._types import Floats, Ints


def patch_members(lists: Ints) -> Ints:
    """Each point, and then its neighbours."""
    members = np.empty((len(lists), lists.shape[1] + 1), np.int32)
    members[:, 0], members[:, 1:] = np.arange(len(lists)), lists
    return members


@dataclass(frozen=True)
class Cloud:
    samples: Samples
    ids: Ints  # The row of `samples` behind each point.
    distances: Floats
    indices: Ints  # Of points, not of rows.
    backend: Backend

    @classmethod
    def search(cls, samples: Samples, ids: Ints, k: int, backend: Backend) -> "Cloud":
        return cls(samples, ids, *backend.neighbors(samples, ids, k), backend)

    @classmethod
    def of(cls, samples: Samples, k: int, backend: Backend) -> "Cloud":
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

    def nearest(self, k: int) -> "Cloud":
        """The same points with shorter lists."""
        if k >= self.k:
            return self
        return Cloud(
            self.samples,
            self.ids,
            self.distances[:, :k].copy(),
            self.indices[:, :k].copy(),
            self.backend,
        )

    def subset(self, points: Ints) -> "Cloud":
        """These points, in this order. Lists that lose a neighbour are searched again."""
        k = min(self.k, len(points) - 1)
        ids, chosen = self.ids[points], points.astype(np.int32, copy=False)
        distances, indices = _core.renumbered(self.distances, self.indices, chosen, k, self.threads)
        broken = np.unique(np.nonzero(indices < 0)[0])
        if len(broken):
            rows, queries = self.samples.rows(ids), self.samples.rows(ids[broken])
            lengths, lists = _core.nearest_neighbors(rows, queries, k + 1, self.threads)
            distances[broken], indices[broken] = (
                lengths[:, 1:],
                lists[:, 1:],
            )  # Each finds itself first.
        return Cloud(self.samples, ids, distances, indices, self.backend)

    def with_columns(self, columns: Floats) -> "Cloud":
        """The same dense points, with more features and neighbours to match."""
        values = np.hstack([self.samples.values[self.ids], columns])
        return Cloud.of(Samples(values, values.shape[1:]), self.k, self.backend)

    def pieces(self) -> Ints:
        return _core.connected_pieces(self.indices)

    def graph(self) -> _core.Matrix:
        return _core.symmetric_graph(self.distances, self.indices, self.threads)
