"""The candidates whose factors are all open, with two ends."""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np
from scipy import sparse
from scipy.sparse.csgraph import minimum_spanning_tree

from ..._graph.embeddings import (
    Tangents,
    fewest_neighbors,
    geodesic_coordinates,
    laplacian_spectrum,
)
from ..._graph.neighbor_graph import NeighborGraph
from ..._numerics.principal import Centred
from ..._numerics.spectrum import from_scipy, to_scipy
from ..contest import Contest
from .isometric import most_isometric

# The spare eigenvectors only span a space to search in, so they need not be sharp.
_TOLERANCE = 1e-2
_MOST_HESSIAN_FACTORS = 3


@dataclass(frozen=True)
class Round:
    """The neighbourhood sizes to try with each method."""

    pca: bool = False
    geodesic: tuple[int, ...] = ()
    pruned: tuple[int, ...] = ()
    lem: tuple[int, ...] = ()
    ltsa: tuple[int, ...] = ()
    hlle: tuple[int, ...] = ()
    loops: tuple[int, ...] = ()
    tour: bool = False
    vectors_per_factor: int = 6  # How many eigenvectors an isometric mixture draws on.


def rounds(method: str, k: int | None, d: int) -> list[Round]:
    """A quick round, and one for when that leaves doubt. `method` may be "auto", and `k` None."""
    if k is not None:
        one = (k,)
        return [Round(pca=True, geodesic=one, lem=one, ltsa=one, hlle=one, loops=one)]
    if method == "auto":
        hessian = (12, 25) if d <= _MOST_HESSIAN_FACTORS else ()
        return [
            Round(
                pca=True,
                geodesic=(8, 16),
                ltsa=(12, 25),
                lem=(12,),
                loops=(12, 25) if d == 1 else (12,),
                tour=True,
            ),
            Round(
                geodesic=(5, 12, 32),
                pruned=(7, 12),
                lem=(8,),
                ltsa=(8, 16, 50) if hessian else (),
                hlle=hessian,
                loops=() if d == 1 else (7, 25),
                vectors_per_factor=11,
            ),
        ]
    fewest = fewest_neighbors(method, d)
    sizes = tuple(
        max(size, fewest + spare) for size, spare in ((8, 2), (12, 6), (25, 12), (50, 24))
    )
    if method == "geodesic":
        return [Round(geodesic=(5, 8, 12, 20, 32), pruned=(7, 12))]
    if method == "lem":
        return [Round(lem=(5, 8, 12, 20, 32))]
    return [Round(hlle=sizes) if method == "hlle" else Round(ltsa=sizes)]


def connected_graphs(
    graph: NeighborGraph, sizes: tuple[int, ...], fewest: int = 2
) -> Iterator[NeighborGraph]:
    """The graph at each size, raised where that is too few to hold it together."""
    done = 0
    for size in sizes:
        near = graph.nearest(max(size, fewest))
        while near.k < graph.k and near.pieces().max() > 0:
            near = graph.nearest(near.k * 3 // 2 + 1)
        if near.k > done and near.k >= fewest:
            done = near.k
            yield near


class OpenCandidates:
    def __init__(self, contest: Contest) -> None:
        self._contest, self._graph, self._d, self._seed = (
            contest,
            contest.graph,
            contest.d,
            contest.seed,
        )

    def enter(self, plan: Round) -> Iterator[str]:
        """Runs a round, and names each step before taking it."""
        contest, graph, d, seed = self._contest, self._graph, self._d, self._seed
        if plan.pca:
            centred = Centred(graph.samples, graph.ids, graph.threads)
            contest.unmix("pca", None, "", centred.times(centred.principal_axes(d, seed)))
        for k in sorted({min(size, graph.k) for size in plan.geodesic}):
            yield f"geodesic, k={k}"
            edges = self._bridged_edges(k, mutual=False)
            contest.unmix("geodesic", k, "", geodesic_coordinates(graph, d, seed, edges))
        for k in sorted({min(size, graph.k) for size in plan.pruned}):
            yield f"geodesic, k={k}"
            self._enter_pruned(k)
        for near in connected_graphs(graph, plan.lem):
            yield f"lem, k={near.k}"
            contest.unmix(
                "lem", near.k, "", laplacian_spectrum(near, d, seed, tolerance=1e-4).vectors
            )
        for method, sizes in (("ltsa", plan.ltsa), ("hlle", plan.hlle if d > 1 else ())):
            for near in connected_graphs(graph, sizes, fewest_neighbors(method, d)):
                yield f"{method}, k={near.k}"
                self._enter_null_space(method, near, plan.vectors_per_factor)

    def _enter_pruned(self, k: int) -> None:
        """Short cuts between folds are seldom mutual, but the mutual edges alone give jagged paths.

        So their embedding serves only to hold the folds apart while neighbours are sought again.
        """
        rough = geodesic_coordinates(
            self._graph, self._d, self._seed, self._bridged_edges(k, mutual=True)
        )
        parted = self._graph.with_columns(rough / 2)
        for near in connected_graphs(parted, (2 * k + 4,) if parted.pieces().max() == 0 else ()):
            self._contest.unmix(
                "geodesic", k, "pruned", geodesic_coordinates(near, self._d, self._seed)
            )

    def _enter_null_space(self, method: str, near: NeighborGraph, vectors_per_factor: int) -> None:
        contest, d = self._contest, self._d
        tangents = Tangents(near, d)
        count = max(d, min(vectors_per_factor * d, 18 + 2 * d, len(near) // 3))
        vectors = tangents.null_space(method, count, self._seed, _TOLERANCE).vectors
        flat = [entry for entry in contest.entries if not entry.periodic.any()]
        geodesic = [entry for entry in flat[1:] if entry.method == "geodesic"]  # These never fold.
        starts = [vectors[:, :d], *(entry.factors for entry in flat[:1] + geodesic[:1])]
        contest.unmix(method, near.k, "", vectors[:, :d])
        contest.unmix(method, near.k, "isometric", most_isometric(tangents, vectors, starts))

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
