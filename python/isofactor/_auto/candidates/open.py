"""The candidates whose factors are all open, with two ends."""

from collections.abc import Iterator
from functools import cached_property, partial
from typing import Any, NamedTuple

import numpy as np
from scipy import sparse
from scipy.sparse.csgraph import minimum_spanning_tree

from ..._graph.embeddings import Tangents, geodesic_coordinates
from ..._graph.methods import GEODESIC, METHODS, Method
from ..._graph.neighbor_graph import NeighborGraph
from ..._numerics.principal import Centred
from ..._numerics.spectrum import from_scipy, to_scipy
from ..._util.types import Floats
from .. import settings
from ..contest import Candidate, Contest, Entry
from ..settings import Round
from .isometric import most_isometric


def connected_graphs(
    graph: NeighborGraph, sizes: tuple[int, ...], fewest: int = 2
) -> Iterator[NeighborGraph]:
    """The graph at each size, raised where that is too few to hold it together."""
    done = 0
    for size in sizes:
        near = graph.nearest(max(size, fewest))
        while near.k < graph.k and near.pieces().max() > 0:
            near = graph.nearest(int(near.k * settings.NEIGHBORHOOD_GROWTH) + 1)
        if near.k > done and near.k >= fewest:
            done = near.k
            yield near


class _Embedded(NamedTuple):
    candidates: list[Candidate]
    # Of a method that fits patches: their tangents, and the eigenvectors to mix.
    mixable: tuple[Tangents, Floats] | None = None


class OpenCandidates:
    def __init__(self, contest: Contest) -> None:
        self._contest, self._graph = contest, contest.for_entries
        self._d, self._seed = contest.request.d, contest.request.seed
        self._tangents: dict[int, Tangents] = {}  # By k. LTSA and Hessian eigenmaps share them.

    def enter(self, plan: Round) -> None:
        for candidates, mixable in self._contest.run(list(self._entries(plan))):
            if mixable is not None:
                candidates.append(self._isometric(candidates[0], *mixable))
            for candidate in candidates:
                self._contest.add(candidate)

    def _entries(self, plan: Round) -> Iterator[Entry[_Embedded]]:
        graph, d = self._graph, self._d
        if plan.pca:
            yield Entry("pca", None, self._principal)
        for name, sizes in plan.sizes.items():
            if name in (GEODESIC.name, "pruned"):  # These bridge their gaps at any k.
                find = self._pruned if name == "pruned" else self._geodesic
                for k in sorted({min(size, graph.k) for size in sizes}):
                    yield Entry(GEODESIC.name, k, partial(find, k))
            elif d >= (method := METHODS[name]).fewest_factors:
                for near in connected_graphs(graph, sizes, method.fewest_neighbors(d)):
                    yield Entry(name, near.k, partial(self._spectral, method, near, plan))

    def _principal(self) -> _Embedded:
        centred = Centred(self._graph.samples, self._graph.ids, self._graph.threads)
        scores = centred.times(centred.principal_axes(self._d, self._seed))
        return _Embedded([self._contest.unmixed("pca", None, "", scores)])

    def _geodesic(self, k: int) -> _Embedded:
        edges = self._bridged_edges(k, mutual=False)
        coordinates = geodesic_coordinates(self._graph, self._d, self._seed, edges)
        return _Embedded([self._contest.unmixed(GEODESIC.name, k, "", coordinates)])

    def _pruned(self, k: int) -> _Embedded:
        """Short cuts between folds are seldom mutual, but the mutual edges alone give jagged paths.

        So their embedding serves only to hold the folds apart while neighbours are sought again.
        """
        if self._graph.is_given:
            return _Embedded([])
        edges = self._bridged_edges(k, mutual=True)
        rough = geodesic_coordinates(self._graph, self._d, self._seed, edges)
        parted = self._graph.with_columns(rough * settings.PRUNING_WEIGHT)
        if parted.pieces().max() > 0:
            return _Embedded([])
        times, more = settings.AFTER_PRUNING
        near = next(connected_graphs(parted, (times * k + more,)))
        coordinates = geodesic_coordinates(near, self._d, self._seed)
        return _Embedded([self._contest.unmixed(GEODESIC.name, k, "pruned", coordinates)])

    def _spectral(self, method: Method, near: NeighborGraph, plan: Round) -> _Embedded:
        d, unmixed = self._d, partial(self._contest.unmixed, method.name, near.k, "")
        if not method.fits_patches:
            found = method.embed(near, d, self._seed, settings.CANDIDATE_TOLERANCE)
            return _Embedded([unmixed(found.vectors)])
        most = settings.MOST_VECTORS + settings.MOST_VECTORS_PER_FACTOR * d
        count = min(plan.vectors_per_factor * d, most, len(near) // settings.POINTS_PER_VECTOR)
        tangents = self._tangents.get(near.k) or Tangents(near, d)
        if len(near) <= settings.MOST_POINTS_SIDE_BY_SIDE:
            self._tangents[near.k] = tangents
        tolerance = settings.SPARE_VECTOR_TOLERANCE
        vectors = tangents.null_space(
            method.is_hessian, max(d, count), self._seed, tolerance
        ).vectors
        return _Embedded([unmixed(vectors[:, :d])], (tangents, vectors))

    def _isometric(self, plain: Candidate, tangents: Tangents, vectors: Floats) -> Candidate:
        """It starts from the best candidates so far, and so must wait for its turn."""
        flat = [each for each in self._contest.candidates if each.kinds.n_angles == 0]
        geodesic = [each for each in flat[1:] if each.method == GEODESIC.name]  # These never fold.
        starts = [vectors[:, : self._d], *(each.factors for each in flat[:1] + geodesic[:1])]
        mixture = most_isometric(tangents, vectors, starts)
        return self._contest.unmixed(plain.method, plain.n_neighbors, "isometric", mixture)

    @cached_property
    def _spanning_tree(self) -> Any:
        lengths = to_scipy(self._graph.adjacency()).copy()
        lengths.data += 1e-12 * lengths.data.max()  # A stored zero would not count as an edge.
        tree = minimum_spanning_tree(lengths)
        return tree + tree.T

    def _bridged_edges(self, k: int, mutual: bool) -> Any:
        """The graph at a small k, held together by a spanning tree, which adds no short cuts."""
        near = self._graph.nearest(k)
        if not mutual and near.pieces().max() == 0:
            return near.adjacency()
        n = len(near)
        listed = sparse.csr_array(
            (near.distances.ravel(), near.indices.ravel(), np.arange(n + 1) * k), (n, n), copy=True
        )
        both = listed.minimum(listed.T) if mutual else listed.maximum(listed.T)
        return from_scipy(both.maximum(self._spanning_tree))
