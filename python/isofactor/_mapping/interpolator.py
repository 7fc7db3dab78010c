"""Maps between samples and coordinates, by local linear interpolation."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any

import numpy as np
from scipy import sparse

from .._numerics.matrix import SampleMatrix
from .._util import _core
from .._util.types import Floats, Ints
from .kinds import Kinds

_RIDGE = 1e-3
_REACHED = 11  # A point itself, and ten neighbours.
_SNAP = 0.02  # As a share of the neighbourhood's radius.
# A row lies on no piece that has none of its so many nearest points.
RIVAL_POINTS = 50


@dataclass(frozen=True)
class Interpolator:
    """The coordinates of one connected piece's points."""

    samples: SampleMatrix
    ids: Ints  # The rows that were embedded.
    coordinates: Floats
    kinds: Kinds
    k: int  # How many points an interpolation uses.

    @classmethod
    def over(cls, points: Floats, coordinates: Floats, kinds: Kinds, k: int) -> "Interpolator":
        """The interpolator over all these dense rows."""
        ids = np.arange(len(points), dtype=np.int32)
        return cls(SampleMatrix.flat(points), ids, coordinates, kinds, k)

    @property
    def rows(self) -> _core.Rows:
        return self.samples.rows(self.ids)

    @cached_property
    def reach(self) -> float:
        """A distance within which nine points in ten have ten neighbours."""
        some = self.samples.rows(self.ids[:: len(self.ids) // 1000 + 1])
        return float(np.quantile(self._distances(some, 1)[:, -1], 0.9))

    def remoteness(self, queries: _core.Rows, threads: int) -> Floats:
        """Each row's RMS distance to ten points. The nearest is skipped: it may be that row."""
        others = self._distances(queries, threads)[:, 1:]
        return np.sqrt(np.einsum("nk,nk->n", others, others) / others.shape[1])

    def place(
        self, queries: _core.Rows, threads: int, *, snap: bool = False
    ) -> tuple[Floats, Floats]:
        """Coordinates for new rows, and each one's distance to the nearest point.

        A point gets its own coordinates, which on noisy data its surroundings do not approach. With
        `snap` they do, so that rounding cannot move a result.
        """
        distances, indices, weights = self._weigh(self.rows, queries, threads)
        if snap:
            pull = np.exp(-((distances[:, :1] / (_SNAP * distances[:, -1:] + 1e-300)) ** 2))
            weights *= 1 - pull
            weights[:, :1] += pull
        placed = np.empty((len(indices), len(self.kinds)))
        for j, kind in enumerate(self.kinds):
            placed[:, j] = kind.interpolate(self.coordinates[:, j][indices], weights)
        return placed, distances[:, 0]

    def mix(self, queries: _core.Rows, threads: int) -> tuple[Floats, Floats]:
        """As `place`, in one step for many coordinates, none of which is an angle."""
        distances, indices, weights = self._weigh(self.rows, queries, threads)
        return np.einsum("nk,nkc->nc", weights, self.coordinates[indices]), distances[:, 0]

    def residuals(self, queries: Floats, threads: int) -> Floats:
        """The steps to new rows from the surface through the points, which must be dense."""
        asked = SampleMatrix.flat(queries).rows()
        _, indices, weights = self._weigh(self.rows, asked, threads)
        left = queries.astype(np.float64)
        for points, shares in zip(indices.T, weights.T, strict=True):
            left -= shares[:, None] * self.samples.values[self.ids[points]]
        return left

    def surround(self, coordinates: Floats, threads: int) -> tuple[Ints, Floats]:
        """The points nearest to new coordinates, and the weights that mix them into those."""
        known, wanted = (
            _core.Rows.dense(self.kinds.euclidean(Z)) for Z in (self.coordinates, coordinates)
        )
        return self._weigh(known, wanted, threads)[1:]

    def rescaled(self, centre: Floats, scale: Floats) -> "Interpolator":
        return replace(self, coordinates=(self.coordinates - centre) * scale)

    def _distances(self, queries: _core.Rows, threads: int) -> Floats:
        return _core.nearest_neighbors(self.rows, queries, min(_REACHED, len(self.ids)), threads)[0]

    def _weigh(
        self, rows: _core.Rows, queries: _core.Rows, threads: int
    ) -> tuple[Floats, Ints, Floats]:
        distances, indices = _core.nearest_neighbors(rows, queries, min(self.k, len(rows)), threads)
        weights = _core.barycentric_weights(rows, queries, distances, indices, _RIDGE, threads)
        return distances, indices, weights


def rows_near(
    pieces: list[Interpolator], queries: _core.Rows, k: int, threads: int
) -> Iterator[tuple[int, Ints]]:
    """Each piece's number, and the queries that have one of their k nearest points in it."""
    if len(pieces) == 1:
        yield 0, np.arange(len(queries), dtype=np.int32)
        return
    if all(own.samples is pieces[0].samples for own in pieces):
        points = pieces[0].samples.rows(np.concatenate([own.ids for own in pieces]))
    else:
        points = _core.Rows.dense(np.vstack([own.samples.dense_copy(own.ids) for own in pieces]))
    nearest = _core.nearest_neighbors(points, queries, min(k, len(points)), threads)[1]
    owners = np.repeat(np.arange(len(pieces)), [len(own.ids) for own in pieces])[nearest]
    pairs = owners.ravel(), np.indices(owners.shape)[0].ravel()
    listed = sparse.csr_array((np.ones(owners.size, bool), pairs))
    for number, rows in enumerate(np.split(listed.indices.astype(np.int32), listed.indptr[1:-1])):
        if len(rows):
            yield number, rows


def place_on_nearest(
    pieces: list[Interpolator], queries: _core.Rows, threads: int
) -> tuple[Floats, Ints, Floats]:
    """Coordinates for new rows on the piece that comes closest, its number, and how close."""
    if len(pieces) == 1:
        placed, gaps = pieces[0].place(queries, threads)
        return placed, np.zeros(len(queries), int), gaps
    return _placed(pieces, queries, rows_near(pieces, queries, 1, threads), threads)


def place_on_sheets(
    pieces: list[Interpolator], queries: SampleMatrix, threads: int
) -> tuple[Floats, Ints, Floats]:
    """The same by the closest surface. On close sheets, the nearest point may be on another."""
    least, piece = np.full(len(queries), np.inf), np.zeros(len(queries), int)
    for number, rows in rows_near(pieces, queries.rows(), RIVAL_POINTS, threads):
        off = np.linalg.norm(pieces[number].residuals(queries.values[rows], threads), axis=1)
        closer = off < least[rows]
        least[rows[closer]], piece[rows[closer]] = off[closer], number
    shares = ((own, np.flatnonzero(piece == own).astype(np.int32)) for own in np.unique(piece))
    return _placed(pieces, queries.rows(), shares, threads)


def _placed(
    pieces: list[Interpolator], queries: _core.Rows, shares: Iterator[Any], threads: int
) -> tuple[Floats, Ints, Floats]:
    n = len(queries)
    placed, piece, gaps = np.empty((n, len(pieces[0].kinds))), np.empty(n, int), np.empty(n)
    for number, rows in shares:
        piece[rows] = number
        placed[rows], gaps[rows] = pieces[number].place(queries.select(rows), threads)
    return placed, piece, gaps
