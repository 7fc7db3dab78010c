"""The candidates whose factors are all open, with two ends."""

from collections.abc import Iterator
from functools import cached_property
from typing import Any

import numpy as np
from scipy import sparse
from scipy.sparse.csgraph import minimum_spanning_tree

from ..._graph.embeddings import Tangents, geodesic_coordinates
from ..._graph.methods import GEODESIC, METHODS, Method
from ..._graph.neighbor_graph import NeighborGraph
from ..._numerics.principal import Centred
from ..._numerics.spectrum import from_scipy, to_scipy
from .. import settings
from ..contest import Contest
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


class OpenCandidates:
    def __init__(self, contest: Contest) -> None:
        self._contest, self._graph = contest, contest.graph
        self._d, self._seed = contest.request.d, contest.request.seed

    def enter(self, plan: Round) -> None:
        graph = self._graph
        if plan.pca:
            centred = Centred(graph.samples, graph.ids, graph.threads)
            scores = centred.times(centred.principal_axes(self._d, self._seed))
            self._contest.unmix("pca", None, "", scores)
        for name, sizes in plan.sizes.items():
            if name in (GEODESIC.name, "pruned"):  # These bridge their gaps at any k.
                for k in sorted({min(size, graph.k) for size in sizes}):
                    self._contest.request.progress(f"{GEODESIC.name}, k={k}")
                    (self._enter_pruned if name == "pruned" else self._enter_geodesic)(k)
            elif self._d >= METHODS[name].fewest_factors:
                self._enter_method(METHODS[name], sizes, plan.vectors_per_factor)

    def _enter_method(
        self, method: Method, sizes: tuple[int, ...], vectors_per_factor: int
    ) -> None:
        for near in connected_graphs(self._graph, sizes, method.fewest_neighbors(self._d)):
            self._contest.request.progress(f"{method.name}, k={near.k}")
            if method.fits_patches:
                self._enter_null_space(method, near, vectors_per_factor)
            else:
                found = method.embed(near, self._d, self._seed, settings.CANDIDATE_TOLERANCE)
                self._contest.unmix(method.name, near.k, "", found.vectors)

    def _enter_geodesic(self, k: int) -> None:
        edges = self._bridged_edges(k, mutual=False)
        coordinates = geodesic_coordinates(self._graph, self._d, self._seed, edges)
        self._contest.unmix(GEODESIC.name, k, "", coordinates)

    def _enter_pruned(self, k: int) -> None:
        """Short cuts between folds are seldom mutual, but the mutual edges alone give jagged paths.

        So their embedding serves only to hold the folds apart while neighbours are sought again.
        """
        if self._graph.is_given:
            return
        edges = self._bridged_edges(k, mutual=True)
        rough = geodesic_coordinates(self._graph, self._d, self._seed, edges)
        parted = self._graph.with_columns(rough * settings.PRUNING_WEIGHT)
        if parted.pieces().max() > 0:
            return
        times, more = settings.AFTER_PRUNING
        for near in connected_graphs(parted, (times * k + more,)):
            coordinates = geodesic_coordinates(near, self._d, self._seed)
            self._contest.unmix(GEODESIC.name, k, "pruned", coordinates)

    def _enter_null_space(
        self, method: Method, near: NeighborGraph, vectors_per_factor: int
    ) -> None:
        contest, d, tangents = self._contest, self._d, Tangents(near, self._d)
        most = settings.MOST_VECTORS + settings.MOST_VECTORS_PER_FACTOR * d
        count = max(d, min(vectors_per_factor * d, most, len(near) // settings.POINTS_PER_VECTOR))
        tolerance = settings.SPARE_VECTOR_TOLERANCE
        vectors = tangents.null_space(method.is_hessian, count, self._seed, tolerance).vectors
        flat = [each for each in contest.candidates if each.kinds.n_angles == 0]
        geodesic = [each for each in flat[1:] if each.method == GEODESIC.name]  # These never fold.
        starts = [vectors[:, :d], *(each.factors for each in flat[:1] + geodesic[:1])]
        contest.unmix(method.name, near.k, "", vectors[:, :d])
        contest.unmix(method.name, near.k, "isometric", most_isometric(tangents, vectors, starts))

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
