"""Coordinates in which the steps of a recording are the same everywhere and in all directions.

Where the factors move independently, those are locally isometric to them however they were mixed
(Singer and Coifman 2008), and so the ordinary search can find them.
"""

from dataclasses import replace
from itertools import combinations, combinations_with_replacement

import numpy as np
from scipy import sparse
from scipy.optimize import minimize

from ..._graph.bridges import bridged_edges
from ..._graph.embeddings import geodesic_coordinates
from ..._graph.neighbor_graph import NeighborGraph
from ..._numerics.backend import Backend
from ..._numerics.matrix import SampleMatrix
from ..._util import _core
from ..._util.types import Floats, Ints
from ..space import LEADING

# The metric at a row comes from the steps of so many neighbours, and ranks three times as many.
_POOLED = 25
# Steps are made white in so many regions, by so many iterations.
_REGIONS, _ITERATIONS = 1200, 40
# The last rotation is sought among so many angles, by as many quantiles.
_TURNS = 60


def graph_by_steps(points: Floats, steps: Floats, d: int, backend: Backend) -> NeighborGraph:
    """Neighbours in the steps' metric. Each pass pools steps over the last one's neighbours."""
    axes = np.linalg.eigh(np.atleast_2d(np.cov(points.T)))[1][:, : -LEADING - 1 : -1]
    points, steps = points @ axes, (steps @ axes).reshape(len(points), -1)
    graph = NeighborGraph.of(SampleMatrix.flat(points), 3 * _POOLED, backend)
    for _ in range(2):
        lengths = _core.step_distances(points, steps, graph.indices, _POOLED, d, backend.threads)
        order = np.argsort(lengths, axis=1, kind="stable")
        lists = np.take_along_axis(graph.indices, order, 1)
        graph = replace(graph, distances=np.take_along_axis(lengths, order, 1), indices=lists)
    return graph


def flattened(graph: NeighborGraph, d: int, seed: int) -> Floats:
    """Points with that graph's distances, and room for each factor to be a loop."""
    near = graph.nearest(_POOLED // 2)
    return geodesic_coordinates(near, 2 * d + 1, seed, bridged_edges(near))


def evened(factors: Floats, later: Floats, spans: Floats, lists: Ints) -> Floats:
    """Open factors, bent until their steps are white in every region, and then unmixed.

    Paths go round the holes that a recording leaves, which bends an embedding; steps do not. The
    loss is the likelihood of the steps: the mean over regions of tr C - log det C.
    """
    n, d = factors.shape
    mean, spread = factors.mean(axis=0), factors.std(axis=0)
    here, there = (_cubics((own - mean) / spread) for own in (factors, later))
    steps = (there - here) / np.sqrt(spans)[:, None]
    variances, axes = np.linalg.eigh(steps.T @ steps / n)
    whitening = axes / np.sqrt(np.maximum(variances, 1e-12 * variances[-1]))
    steps, basis = steps @ whitening, (here - here.mean(axis=0)) @ whitening
    members = lists[:: n // _REGIONS + 1, :_POOLED]
    starts = np.arange(len(members) + 1) * members.shape[1]
    shares = np.full(members.size, 1 / members.shape[1])
    pooling = sparse.csr_array((shares, members.ravel(), starts), (len(members), n))

    def loss(weights: Floats) -> tuple[float, Floats]:
        s = steps @ weights.reshape(-1, d)
        C = (pooling @ (s[:, :, None] * s[:, None]).reshape(n, -1)).reshape(-1, d, d)
        C += 1e-3 * np.eye(d)
        pull = pooling.T @ (np.eye(d) - np.linalg.inv(C)).reshape(len(C), -1)
        slope = steps.T @ np.einsum("nab,nb->na", pull.reshape(n, d, d), s)
        return (np.einsum("rii->r", C) - np.linalg.slogdet(C)[1]).mean(), 2 * slope.ravel() / len(C)

    start = np.linalg.lstsq(basis, factors - mean, rcond=None)[0]
    start /= np.linalg.norm(start, axis=0)
    options = {"maxiter": _ITERATIONS}
    weights = minimize(loss, start.ravel(), jac=True, method="L-BFGS-B", options=options).x
    left, _, right = np.linalg.svd(weights.reshape(-1, d), full_matrices=False)
    return _narrowest_turn(basis @ left @ right)


def _cubics(values: Floats) -> Floats:
    columns = range(values.shape[-1])
    terms = (own for degree in (1, 2, 3) for own in combinations_with_replacement(columns, degree))
    return np.stack([values[..., list(own)].prod(axis=-1) for own in terms], axis=-1)


def _narrowest_turn(values: Floats) -> Floats:
    """ICA with no whitening, since a short recording leaves factors correlated by chance.

    White steps fix all but a rotation. The least Rényi entropy of order 1/2 finds the edges of
    bounded factors whatever lumps lie between, and parts Gaussian ones that differ in speed.
    """
    angles = np.linspace(-np.pi / 4, np.pi / 4, _TURNS, endpoint=False)[:, None]
    cosines, sines = np.cos(angles), np.sin(angles)
    marks = np.linspace(0, len(values) - 1, _TURNS).astype(int)

    def entropies(turned: Floats) -> Floats:
        return np.log(np.sqrt(np.diff(np.sort(turned)[:, marks])).sum(axis=1))

    for _ in range(values.shape[1]):
        for pair in map(list, combinations(range(values.shape[1]), 2)):
            a, b = values[:, pair].T
            best = np.argmin(
                entropies(cosines * a + sines * b) + entropies(cosines * b - sines * a)
            )
            cosine, sine = cosines[best, 0], sines[best, 0]
            values[:, pair] = values[:, pair] @ np.array([[cosine, -sine], [sine, cosine]])
    return values
