"""All the rows in one view, and samples of them."""

from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import NamedTuple

import numpy as np

from .._graph.cleaning import without_repeats
from .._graph.neighbor_graph import NeighborGraph
from .._numerics.matrix import SampleMatrix
from .._numerics.principal import Centred
from .._numerics.projection import find_projection
from .._statistics.dimension import local_dimension
from .._util import _core
from .._util.subsets import random_subset
from .._util.types import Floats, Ints
from .._views.chain import ViewChain
from .options import FitOptions
from .prepare import Prepared, widest_neighborhood

# Rows that are no more than so many times a sample's size are taken whole.
SLACK = 1.5
# The tenth neighbour is then nearly as far as any row, by this share of the typical distance.
_SPARSE = 0.45
# The share of a patch's variance that may lie off its plane, in so many patches of so many rows.
_THIN, _PATCHES, _PATCH = 0.15, 120, 12


class Viewing(NamedTuple):
    """What stands for "auto" at the end of the views."""

    name: str = "raw"
    is_smoothed: bool = False  # In time.
    span: int = 0  # If set, the rows up to so many steps before and after stand for each row.


@dataclass(frozen=True)
class Sample:
    ids: Ints  # In random order. Those of a smaller sample come first.
    graph: NeighborGraph  # Its points are these rows, dense and without their noise.

    @property
    def points(self) -> Floats:
        return self.graph.samples.values

    @cached_property
    def dimension(self) -> int:
        return local_dimension(without_repeats(self.graph, _PATCH // 2))

    @cached_property
    def is_sparse(self) -> bool:
        return self.graph.spacing() > _SPARSE

    def is_thin(self, d: int) -> bool:
        """Whether small patches lie close to d dimensions, as the theorem asks."""
        lists = self.graph.indices[:_PATCHES, :_PATCH].copy()
        variances = _core.patch_variances(self.graph.rows, lists, self.graph.threads) + 1e-300
        return bool(np.median(variances[:, d:].sum(axis=1) / variances.sum(axis=1)) < _THIN)

    def is_diffuse(self, d: int) -> bool:
        """Whether neighbourhoods grow as in far more than d dimensions: noise then picks them."""
        return self.graph.k >= 12 and self.graph.growth_dimension() > 2 * (min(d, 5) + 1)


@dataclass(frozen=True)
class Frame:
    viewing: Viewing
    views: ViewChain
    notices: list[str]  # They reach the user only if this view is kept.
    prepared: Prepared
    options: FitOptions
    _samples: dict[int, Sample] = field(default_factory=dict)

    @cached_property
    def order(self) -> Ints:
        """The fitted rows, shuffled in a way that does not depend on the order they came in."""
        ids, working = np.sort(self.prepared.fitted_ids), self.prepared.working
        centred = Centred(working, ids, self.prepared.pieces[0].threads)
        radii = centred.project(np.zeros((working.width, 1)))[1].astype(np.float32)
        shuffle = random_subset(len(ids), len(ids), self.options.seed)
        return ids[np.argsort(radii, kind="stable")[shuffle]]

    def first(self, size: int) -> Ints:
        return self.order if len(self.order) <= SLACK * size else self.order[:size]

    def sample(self, size: int) -> Sample:
        # A sample's neighbours would not be among those that were given.
        is_given = self.prepared.pieces[0].is_given and self.options.chooses
        ids = self.order if is_given else self.first(size)
        if len(ids) not in self._samples:
            self._samples[len(ids)] = Sample(ids, self._graph(ids))
        return self._samples[len(ids)]

    def points(self, ids: Ints) -> Floats:
        """A fit with everything named has left wide rows as they were."""
        prepared, working = self.prepared, self.prepared.working
        if working.is_sparse or not self.options.chooses:
            threads = prepared.pieces[0].threads
            if onto := find_projection(working, ids, prepared.d, self.options.seed, threads):
                return onto.apply(working, threads, ids)[0].values
        return working.dense_copy(ids).astype(np.float64)

    def rows(self, ids: Ints, for_views: bool) -> SampleMatrix:
        """For a fit within this one. Only other views need the columns as they were."""
        is_projected = self.prepared.projection is not None and not for_views
        return (self.prepared.working if is_projected else self.prepared.samples).take(ids)

    def _graph(self, ids: Ints) -> NeighborGraph:
        piece, points = self.prepared.pieces[0], SampleMatrix.flat(self.points(ids))
        is_fixed = self.options.chooses and not self.options.chooses_k
        k = min(piece.k, len(ids) - 1) if is_fixed else widest_neighborhood(len(ids))
        is_whole = self.options.chooses and len(ids) == len(self.order) == len(piece)
        if is_whole and (piece.is_given or piece.k >= k):
            lists = piece.subset(positions(ids, piece.ids))
            return replace(lists, samples=points, ids=np.arange(len(ids), dtype=np.int32))
        return NeighborGraph.of(points, k, piece.backend)


def positions(ids: Ints, among: Ints) -> Ints:
    """Where each row stands in `among`, or -1."""
    places = np.full(max(ids.max(), among.max()) + 1, -1, np.int32)
    places[among] = np.arange(len(among))
    return places[ids]
