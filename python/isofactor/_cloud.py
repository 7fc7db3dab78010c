"""Distinct points and their neighbours: what every embedding is computed from."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from . import _core
from ._samples import Samples
from ._types import Floats, Ints


def patches_around(centres: Ints, lists: Ints, points: int, threads: int) -> _core.Patches:
    members = np.empty((len(centres), lists.shape[1] + 1), np.int32)
    members[:, 0], members[:, 1:] = centres, lists
    return _core.Patches(members, points, threads)


@dataclass(frozen=True)
class Cloud:
    samples: Samples
    ids: Ints  # The row of `samples` behind each point.
    distances: Floats
    indices: Ints  # Of points, not of rows.
    threads: int

    @classmethod
    def search(cls, samples: Samples, ids: Ints, k: int, threads: int) -> "Cloud":
        return cls(
            samples, ids, *_core.nearest_neighbors(samples.rows(ids), None, k, threads), threads
        )

    @classmethod
    def of(cls, samples: Samples, k: int, threads: int) -> "Cloud":
        return cls.search(samples, np.arange(len(samples), dtype=np.int32), k, threads)

    def __len__(self) -> int:
        return len(self.ids)

    @property
    def k(self) -> int:
        return int(self.indices.shape[1])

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
            self.threads,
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
        return Cloud(self.samples, ids, distances, indices, self.threads)

    def with_columns(self, columns: Floats) -> "Cloud":
        """The same dense points, with more features and neighbours to match."""
        values = np.hstack([self.samples.values[self.ids], columns])
        return Cloud.of(Samples(values, values.shape[1:]), self.k, self.threads)

    def pieces(self) -> Ints:
        return _core.connected_pieces(self.indices)

    def patches(self) -> _core.Patches:
        return patches_around(np.arange(len(self)), self.indices, len(self), self.threads)

    def graph(self) -> _core.Matrix:
        return _core.symmetric_graph(self.distances, self.indices, self.threads)
