"""The embeddings of one connected graph."""

from dataclasses import dataclass

import numpy as np

from .._numerics.spectrum import Manifold, Spectrum
from .._numerics.unmixing import whiten
from .._util import _core
from .._util.errors import InputError
from .._util.subsets import random_subset
from .._util.types import Floats
from .neighbor_graph import NeighborGraph, patch_members

TOLERANCE = 1e-6
_NULL_EIGENVALUE = 1e-12
_POINTS_FOR_GRADIENTS = 20_000
# With the automatic width no edge weighs less, or a sparse region would count as a separate piece.
_LIGHTEST_EDGE = 1e-6
_LANDMARKS = 200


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
        # Without this mass, a point that few patches hold would get an eigenvector to itself.
        mass = matrix.diagonal()
        mass = np.maximum(mass, 1e-12 * (mass.mean() or 1))
        return self._backend.spectrum(matrix, mass, count, tolerance, seed, self._manifold)


def automatic_sigma(graph: NeighborGraph) -> float:
    return float(np.median(graph.distances[:, -1]))


def laplacian_spectrum(
    graph: NeighborGraph,
    count: int,
    seed: int,
    sigma: float | None = None,
    tolerance: float = TOLERANCE,
) -> Spectrum:
    floor = _LIGHTEST_EDGE if sigma is None else 0.0
    matrix = _core.heat_laplacian(
        graph.adjacency(), sigma or automatic_sigma(graph), floor, graph.threads
    )
    degree = matrix.diagonal()
    if degree.min() > 1e-100:
        found = graph.backend.spectrum(matrix, degree, count, tolerance, seed)
        if sigma is None or found.values[0] > 1e-13:
            return found
    raise InputError(
        f"At sigma={sigma} the weights between some neighbours vanish and the graph falls apart. "
        f"Leave sigma unset, or try about {automatic_sigma(graph):.3g}."
    )


def geodesic_coordinates(
    graph: NeighborGraph, d: int, seed: int, edges: _core.Matrix | None = None
) -> Floats:
    """Landmark MDS (de Silva and Tenenbaum 2004) of path lengths, along `edges` if given."""
    chosen = random_subset(len(graph), _LANDMARKS, seed)
    unit = automatic_sigma(graph)
    squared = _core.shortest_paths(edges or graph.adjacency(), chosen, unit, graph.threads)
    squared *= squared
    among = squared[:, chosen].astype(np.float64)
    means = among.mean(axis=1)
    values, vectors = np.linalg.eigh(-0.5 * (among - means - means[:, None] + means.mean()))
    values, vectors = values[: -d - 1 : -1], vectors[:, : -d - 1 : -1]
    weights = -0.5 * unit * vectors / np.sqrt(np.maximum(values, 1e-12 * values[0]))
    parts = np.array_split(squared, len(graph) // 4096 + 1, axis=1)
    return np.vstack([(part.T - means) @ weights for part in parts])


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
    """The same span, longest extent in the data first.

    On flat data every mixture is an eigenvector, and rounding would pick one. These have orthogonal
    gradients, whatever the order of the rows and the orientation of the data.
    """
    assert embedding.eigenvalues is not None
    vectors, count = embedding.vectors, int((embedding.eigenvalues < _NULL_EIGENVALUE).sum())
    if count > 1:
        white, stride = whiten(vectors[:, :count]), len(graph) // _POINTS_FOR_GRADIENTS + 1
        steps = (white[graph.indices[::stride]] - white[::stride, None]).reshape(-1, count)
        vectors[:, :count] = white @ np.linalg.eigh(steps.T @ steps)[1]
    return vectors


def along_principal_axes(embedding: Embedding, graph: NeighborGraph) -> Floats:
    """The axes of all the points, since those of the landmarks turn with the row order."""
    centred = embedding.vectors - embedding.vectors.mean(axis=0)
    return centred @ np.linalg.eigh(centred.T @ centred)[1][:, ::-1]
