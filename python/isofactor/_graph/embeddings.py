"""The embeddings of one connected graph."""

import numpy as np

from .. import _core
from .._numerics.spectrum import Spectrum
from .._util.checks import MOST_NEIGHBORS, check_integer
from .._util.runtime import require_memory
from .._util.types import Floats
from .neighbor_graph import NeighborGraph, patch_members

_TOLERANCE = 1e-6
# With the automatic width no edge weighs less, or a sparse region would count as a separate piece.
_LIGHTEST_EDGE = 1e-6
_LANDMARKS = 200


def fewest_neighbors(method: str, d: int) -> int:
    """A patch must have more points than the polynomials that are fitted to it."""
    return {"hlle": d * (d + 3) // 2 + 1, "ltsa": d + 1}.get(method, 2)


def check_method_suits(method: str, d: int) -> None:
    if method == "hlle" and d == 1:
        raise ValueError(
            "Hessian eigenmaps cannot find a single factor: neighbouring points share their "
            "patches, which leaves about half of all functions unpenalised. Use LTSA "
            '(method="ltsa").'
        )


def check_neighbor_count(k: object, method: str, d: int, n: int) -> int:
    """`n` counts distinct rows."""
    low, high = fewest_neighbors(method, d), min(n - 1, MOST_NEIGHBORS)
    if high < low:
        raise ValueError(
            f"X has {n} distinct rows, which is too few: {d} factor(s) need n_neighbors of at "
            f"least {low}, and so at least {low + 1} rows."
        )
    k = check_integer("n_neighbors", k, low, high, f" for {d} factor(s) and {n} distinct rows")
    if method in ("hlle", "ltsa"):
        require_patch_memory(n, k, d)
    else:
        require_memory(80.0 * n * k, f"A graph of {n:,} rows and {k} neighbours")
    return k


def require_patch_memory(n: int, k: int, d: int) -> None:
    # A point shares a patch with about 2^d k others. Each pair takes an index and two values.
    pairs = min(n, k * min(1.7**d, k))
    per_point = 20 * pairs + 8 * k * (3 + d * (d + 3) / 2)
    require_memory(n * per_point, f"Fitting {d} factor(s) to {n:,} rows with {k} neighbours")


class Tangents:
    """Each point's patch, in coordinates along its `d` principal axes."""

    def __init__(self, graph: NeighborGraph, d: int) -> None:
        self._backend = graph.backend
        self.members = patch_members(graph.indices)
        self.frames = graph.backend.frames(graph.samples, graph.ids, self.members, d)

    def null_space(
        self, method: str, count: int, seed: int, tolerance: float = _TOLERANCE
    ) -> Spectrum:
        matrix = self.frames.penalty(method == "hlle", self._backend.threads)
        # Without this mass, a point that few patches hold would get an eigenvector to itself.
        mass = matrix.diagonal()
        mass = np.maximum(mass, 1e-12 * (mass.mean() or 1))
        return self._backend.spectrum(matrix, mass, count, tolerance, seed)


def automatic_sigma(graph: NeighborGraph) -> float:
    return float(np.median(graph.distances[:, -1]))


def laplacian_spectrum(
    graph: NeighborGraph,
    count: int,
    seed: int,
    sigma: float | None = None,
    tolerance: float = _TOLERANCE,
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
    raise ValueError(
        f"At sigma={sigma} the weights between some neighbours vanish and the graph falls apart. "
        f"Leave sigma unset, or try about {automatic_sigma(graph):.3g}."
    )


def geodesic_coordinates(
    graph: NeighborGraph, d: int, seed: int, edges: _core.Matrix | None = None
) -> Floats:
    """Landmark MDS (de Silva and Tenenbaum 2004) of path lengths, along `edges` if given."""
    chosen = np.random.default_rng(seed).permutation(len(graph))[:_LANDMARKS].astype(np.int32)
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


def embed(graph: NeighborGraph, method: str, d: int, seed: int) -> Floats:
    if method == "geodesic":
        return geodesic_coordinates(graph, d, seed)
    if method == "lem":
        return laplacian_spectrum(graph, d, seed).vectors
    return Tangents(graph, d).null_space(method, d, seed).vectors
