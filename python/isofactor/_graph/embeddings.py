"""The embeddings of one connected graph: the core's steps, each on the backend's device."""

from dataclasses import dataclass

from .._numerics.spectrum import Manifold, Spectrum
from .._util import _core
from .._util.errors import InputError
from .._util.subsets import random_subset
from .._util.types import Floats
from .neighbor_graph import NeighborGraph, patch_members

TOLERANCE = 1e-6


@dataclass(frozen=True)
class Embedding:
    """Coordinates for a graph's points, with what the method found on the way."""

    vectors: Floats
    eigenvalues: Floats | None = None
    solver: str | None = None
    sigma: float | None = None


class Tangents:
    """Each point's patch, in coordinates along its `d` principal axes."""

    def __init__(self, graph: NeighborGraph, d: int) -> None:
        self._backend, self._manifold = graph.backend, Manifold(graph.rows, d)
        self.members = patch_members(graph.indices)
        self.frames = graph.backend.frames(graph.samples, graph.ids, self.members, d)

    def null_space(self, hessian: bool, count: int, seed: int, tolerance: float) -> Spectrum:
        matrix = self.frames.penalty(hessian, self._backend.threads)
        return self._backend.spectrum(matrix, count, tolerance, seed, self._manifold)


def automatic_sigma(graph: NeighborGraph) -> float:
    return _core.median_radius(graph.distances)


def laplacian_spectrum(
    graph: NeighborGraph,
    count: int,
    seed: int,
    sigma: float | None = None,
    tolerance: float = TOLERANCE,
) -> Spectrum:
    matrix = _core.kernel_laplacian(graph.distances, graph.indices, sigma, graph.threads)
    if matrix is not None:
        found = graph.backend.spectrum(matrix, count, tolerance, seed)
        if sigma is None or found.values[0] > _core.LEAST_CONNECTIVITY:
            return found
    raise InputError(
        f"At sigma={sigma} the weights between some neighbours vanish and the graph falls apart. "
        f"Leave sigma unset, or try about {automatic_sigma(graph):.3g}."
    )


def geodesic_coordinates(
    graph: NeighborGraph, d: int, seed: int, edges: _core.Matrix | None = None
) -> Floats:
    """Landmark MDS (de Silva and Tenenbaum 2004) of path lengths, along `edges` if given."""
    chosen, unit = random_subset(len(graph), _core.LANDMARKS, seed), automatic_sigma(graph)
    edges, axes = edges or graph.adjacency(), min(d, len(chosen))
    return _core.landmark_coordinates(edges, chosen, axes, unit, graph.threads)


def tangent_embedding(
    graph: NeighborGraph, d: int, seed: int, tolerance: float, *, hessian: bool
) -> Embedding:
    found = Tangents(graph, d).null_space(hessian, d, seed, tolerance)
    solver = "iterative" if found.solver == "two-level" else found.solver
    return Embedding(found.vectors, found.values, solver)


def laplacian_embedding(
    graph: NeighborGraph, d: int, seed: int, tolerance: float, *, sigma: float | None = None
) -> Embedding:
    found = laplacian_spectrum(graph, d, seed, sigma, tolerance)
    return Embedding(found.vectors, found.values, found.solver, sigma or automatic_sigma(graph))


def geodesic_embedding(graph: NeighborGraph, d: int, seed: int, tolerance: float) -> Embedding:
    return Embedding(geodesic_coordinates(graph, d, seed))


def null_space_along_axes(embedding: Embedding, graph: NeighborGraph) -> Floats:
    """The same span, longest extent in the data first."""
    assert embedding.eigenvalues is not None
    return _core.null_space_along_axes(embedding.vectors, embedding.eigenvalues, graph.indices)


def along_principal_axes(embedding: Embedding, graph: NeighborGraph) -> Floats:
    """The axes of all the points, since those of the landmarks turn with the row order."""
    return _core.along_principal_axes(embedding.vectors)
