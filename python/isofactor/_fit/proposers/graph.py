"""The theorem's own fit: an embedding of the neighbour graph, and then ICA."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from functools import cached_property, partial
from typing import Any

import numpy as np
from scipy import sparse
from scipy.sparse.csgraph import minimum_spanning_tree

from ..._graph.bridges import bridged_edges
from ..._graph.embeddings import TOLERANCE, Tangents, geodesic_coordinates
from ..._graph.methods import GEODESIC, METHODS, check_neighbor_count
from ..._graph.neighbor_graph import NeighborGraph
from ..._mapping.kinds import Kinds
from ..._numerics.principal import Centred
from ..._numerics.spectrum import from_scipy, to_scipy
from ..._statistics.arc_length import by_arc_length
from ..._util.types import Floats, Ints
from ..candidate import Candidate, Origin, Task
from ..frame import Viewing
from ..options import FitOptions
from ..pool import Pool
from .isometric import most_isometric
from .readings import coordinates_for, readings, unmixed
from .straightening import without_bends

Plan = Iterable[tuple[str, int]]  # Methods, each with its k.

QUICK = (("geodesic", 8), ("geodesic", 16), ("lem", 12), ("ltsa", 12), ("ltsa", 25))
_FURTHER = (
    ("geodesic", 5),
    ("pruned", 7),
    ("pruned", 12),
    ("geodesic", 32),
    ("ltsa", 8),
    ("hlle", 12),
    ("ltsa", 50),
)
_NAMED_SIZES = (8, 12, 25, 50)
# Eigenvectors that are only mixed or averaged may be rough.
ROUGH = 1e-2
# An isometric mixture draws on so many eigenvectors for each factor. More suit thinner sheets.
_VECTORS_PER_FACTOR = 8


def quick(pool: Pool) -> Iterator[Task]:
    options, frame = pool.problem.options, pool.frame
    if not options.chooses:
        origin = Origin(frame.viewing, options.method.name, frame.prepared.k)  # type: ignore[union-attr]
        run = partial(_as_named, frame.prepared.pieces[0], pool.count, origin, options)
        yield Task(origin, (len(frame.order), pool.count), run)
        return
    embedder = Embedder.of(pool, pool.count)
    if options.method is None:
        yield embedder.task("pca", None)
    sample, d = pool.sample, embedder.d
    is_noise = options.method is None and sample.is_sparse and sample.is_diffuse(d)
    yield from embedder.tasks(QUICK[:1] if is_noise else _suited(QUICK, pool))


def further(pool: Pool) -> Iterator[Task]:
    """With more factors these patches cost much, and hold too few points."""
    if pool.problem.options.is_free and pool.count <= 3 and not pool.sample.is_diffuse(pool.count):
        yield from Embedder.of(pool, pool.count).tasks(_suited(_FURTHER, pool))


def _suited(plan: Plan, pool: Pool) -> Plan:
    """Eigenvectors cost most, and on a thick sheet one size of patch does as well as another."""
    is_thin = pool.sample.is_thin(pool.count)
    return [
        own for own in plan if is_thin or own[0] in (GEODESIC.name, "pruned") or own == QUICK[-1]
    ]


def fewer(pool: Pool) -> Iterator[Task]:
    """Patches can show fewer factors than were asked for; and in a sparse sample, one too many."""
    options, d = pool.problem.options, pool.count
    seen = min(pool.sample.dimension, d - options.counts_factors)
    is_possible = options.is_free and max(options.n_angles or 0, 1) <= seen < d
    if is_possible and not pool.sample.is_diffuse(seen):
        yield from Embedder.of(pool, seen).tasks(QUICK)


def straightened(pool: Pool) -> Iterator[Task]:
    if pool.problem.options.chooses and pool.leader is not None and pool.count > 1:
        frame, sample = pool.frame, pool.sample
        start = pool.consensus(pool.count).at(sample.ids, frame)
        origin = start.origin.varied("straightened")

        def run() -> Iterator[Candidate]:
            lengths, extents = by_arc_length(start.at(sample.ids, frame), start.kinds, sample.graph)
            if (factors := without_bends(lengths, start.kinds, extents)) is not None:
                yield Candidate(sample.ids, factors, start.kinds, origin)

        if start.subspaces is None and "straightened" not in start.origin.variant:
            yield Task(origin, (len(sample.ids), pool.count), run)


def connected(graph: NeighborGraph, k: int) -> NeighborGraph | None:
    """The graph at this k, or at as many more as hold it together."""
    near = graph.nearest(k)
    if near.pieces().max() == 0:
        return near
    return None if near.k == graph.k else connected(graph, k + k // 2 + 1)


@dataclass(frozen=True)
class Embedder:
    graph: NeighborGraph
    ids: Ints  # The rows behind its points.
    d: int
    viewing: Viewing
    options: FitOptions

    @classmethod
    def of(cls, pool: Pool, d: int) -> "Embedder":
        graph, ids = pool.for_a_task(pool.sample.graph), pool.sample.ids
        return cls(graph, ids, d, pool.frame.viewing, pool.problem.options)

    def tasks(self, plan: Plan) -> Iterator[Task]:
        """What the user fixed replaces that part of the plan."""
        options, graph = self.options, self.graph
        if options.method is not None:
            plan = [(options.method.name, k) for k in _NAMED_SIZES]
        if not options.chooses_k:
            plan = [(name, graph.k) for name, _ in plan]
        for name, k in plan:
            if name in (GEODESIC.name, "pruned"):  # These bridge their gaps at any k.
                yield self.task(name, min(k, graph.k))
            elif self.d >= (method := METHODS[name]).fewest_factors:
                fewest = method.fewest_neighbors(self.d)
                near = connected(graph, max(k, fewest + k // 2))
                if near is not None and near.k >= fewest:
                    yield self.task(name, near.k)

    def task(self, name: str, k: int | None) -> Task:
        origin = Origin(self.viewing, name, k)
        if name == "pruned":
            origin = Origin(self.viewing, GEODESIC.name, k, name)
        return Task(origin, (len(self.ids), self.d), partial(self._candidates, name, origin))

    def _candidates(self, name: str, origin: Origin) -> Iterator[Candidate]:
        d, seed, graph, options = self.d, self.options.seed, self.graph, self.options
        near = graph.nearest(origin.n_neighbors or graph.k)
        if name == "pca":
            centred = Centred(graph.samples, threads=graph.threads)
            scores = centred.times(centred.principal_axes(coordinates_for(d, options), seed))
            yield from readings(scores, d, self.ids, origin, graph.indices, options)
        elif name == GEODESIC.name:
            yield self._unmixed(geodesic_coordinates(graph, d, seed, self._edges(near)), origin)
        elif name == "pruned":
            yield from self._pruned(near, origin)
        elif not METHODS[name].fits_patches:
            yield self._unmixed(METHODS[name].embed(near, d, seed, ROUGH**2).vectors, origin)
        else:
            tangents = Tangents(near, d)
            count = max(min(_VECTORS_PER_FACTOR * d, len(near) // 3), d)
            vectors = tangents.null_space(METHODS[name].is_hessian, count, seed, ROUGH).vectors
            yield self._unmixed(vectors[:, :d], origin)
            mixture = most_isometric(tangents, vectors, [vectors[:, :d], self._unfolded])
            yield self._unmixed(mixture, origin.varied("isometric"))

    def _unmixed(self, embedding: Floats, origin: Origin) -> Candidate:
        factors = unmixed(embedding, self.graph.indices, self.options)
        return Candidate(self.ids, factors, Kinds.all_open(self.d), origin)

    @cached_property
    def _unfolded(self) -> Floats:
        edges = self._edges(self.graph.nearest(QUICK[0][1]))
        return geodesic_coordinates(self.graph, self.d, self.options.seed, edges)

    def _pruned(self, near: NeighborGraph, origin: Origin) -> Iterator[Candidate]:
        """Short cuts between folds are seldom mutual, but the mutual edges alone give jagged paths.

        So their embedding serves only to hold the folds apart while neighbours are sought again.
        """
        if not self.graph.is_given:
            seed = self.options.seed
            rough = geodesic_coordinates(self.graph, self.d, seed, self._edges(near, mutual=True))
            parted = near.with_columns(rough / 2, min(2 * near.k, self.graph.k))
            coordinates = geodesic_coordinates(parted, self.d, seed, bridged_edges(parted))
            yield self._unmixed(coordinates, origin)

    @cached_property
    def _spanning_tree(self) -> Any:
        lengths = to_scipy(bridged_edges(self.graph)).copy()
        lengths.data += 1e-12 * lengths.data.max()  # A stored zero would not count as an edge.
        tree = minimum_spanning_tree(lengths)
        return tree + tree.T

    def _edges(self, near: NeighborGraph, *, mutual: bool = False) -> Any:
        """The graph at a small k, held together by a spanning tree, which adds no short cuts."""
        if not mutual and near.pieces().max() == 0:
            return near.adjacency()
        n, entries = len(near), (near.distances.ravel(), near.indices.ravel())
        listed = sparse.csr_array((*entries, np.arange(n + 1) * near.k), (n, n), copy=True)
        both = listed.minimum(listed.T) if mutual else listed.maximum(listed.T)
        return from_scipy(both.maximum(self._spanning_tree))


def _as_named(piece: NeighborGraph, d: int, origin: Origin, options: FitOptions) -> list[Candidate]:
    """Exactly that method and ICA, on all the points."""
    assert options.method is not None
    check_neighbor_count(piece.k, options.method, d, len(piece))
    vectors = options.method.embed(piece, d, options.seed, TOLERANCE).vectors
    return [Candidate(piece.ids, unmixed(vectors, None, options), Kinds.all_open(d), origin)]
