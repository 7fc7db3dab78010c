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
from ..._mapping.kinds import Kinds
from ..._numerics.backend import Backend
from ..._numerics.matrix import SampleMatrix
from ..._util import _core
from ..._util.types import Floats, Ints
from .. import settings
from ..statistics.independence import modes
from ..statistics.merit import orthonormal
from ..statistics.ranks import ranks


def graph_by_steps(points: Floats, steps: Floats, d: int, backend: Backend) -> NeighborGraph:
    """Neighbours in the steps' metric. Each pass pools steps over the last one's neighbours."""
    axes = np.linalg.eigh(np.atleast_2d(np.cov(points.T)))[1][:, : -settings.METRIC_AXES - 1 : -1]
    points, steps = points @ axes, (steps @ axes).reshape(len(points), -1)
    graph = NeighborGraph.of(SampleMatrix.flat(points), settings.METRIC_CANDIDATES, backend)
    for _ in range(settings.METRIC_PASSES):
        lengths = _core.step_distances(
            points, steps, graph.indices, settings.POOLED_STEPS, d, backend.threads
        )
        order = np.argsort(lengths, axis=1, kind="stable")
        lists = np.take_along_axis(graph.indices, order, 1)
        graph = replace(graph, distances=np.take_along_axis(lengths, order, 1), indices=lists)
    return graph


def flattened(graph: NeighborGraph, d: int, seed: int) -> Floats:
    """Points with that graph's distances, and room for each factor to be a loop."""
    near = graph.nearest(settings.METRIC_GRAPH_NEIGHBORS)
    return geodesic_coordinates(near, 2 * d + 1, seed, bridged_edges(near))


def evened(factors: Floats, others: Floats, spans: Floats, lists: Ints) -> Floats:
    """Open factors, bent until their steps are white in every region, and then unmixed.

    Paths go round the holes that a recording leaves, which bends an embedding; steps do not. The
    loss is the likelihood of the steps: the mean over regions of tr C - log det C.
    """
    n, d = factors.shape
    mean, spread = factors.mean(axis=0), factors.std(axis=0)
    here, there = (_cubics((own - mean) / spread) for own in (factors, others))
    steps = ((there - here[:, None]) / np.sqrt(spans)[..., None])[:, 1]
    variances, axes = np.linalg.eigh(steps.T @ steps / n)
    whitening = axes / np.sqrt(np.maximum(variances, 1e-12 * variances[-1]))
    steps, basis = steps @ whitening, (here - here.mean(axis=0)) @ whitening
    members = lists[:: n // settings.EVENED_REGIONS + 1, : settings.POOLED_STEPS]
    starts = np.arange(len(members) + 1) * members.shape[1]
    shares = np.full(members.size, 1 / members.shape[1])
    pooling = sparse.csr_array((shares, members.ravel(), starts), (len(members), n))

    def loss(weights: Floats) -> tuple[float, Floats]:
        s = steps @ weights.reshape(-1, d)
        C = (pooling @ (s[:, :, None] * s[:, None]).reshape(n, -1)).reshape(-1, d, d)
        C += settings.EVENED_RIDGE * np.eye(d)
        pull = pooling.T @ (np.eye(d) - np.linalg.inv(C)).reshape(len(C), -1)
        slope = steps.T @ np.einsum("nab,nb->na", pull.reshape(n, d, d), s)
        return (np.einsum("rii->r", C) - np.linalg.slogdet(C)[1]).mean(), 2 * slope.ravel() / len(C)

    start = np.linalg.lstsq(basis, factors - mean, rcond=None)[0]
    start /= np.linalg.norm(start, axis=0)
    options = {"maxiter": settings.EVENED_ITERATIONS}
    weights = minimize(loss, start.ravel(), jac=True, method="L-BFGS-B", options=options).x
    left, _, right = np.linalg.svd(weights.reshape(-1, d), full_matrices=False)
    return _narrowest_turn(basis @ left @ right)


def step_dependence(factors: Floats, steps: Floats, kinds: Kinds) -> float:
    """How far the steps of one factor follow those of another, or its value, for the worst pair."""
    R, (n, d) = ranks(factors), factors.shape
    each = [modes(column, kind) for column, kind in zip(R.T, kinds, strict=True)]
    # Each factor's own warp scales its steps, which is no fault.
    sizes = ranks(np.abs(steps)) - 0.5
    for j, own in enumerate(map(orthonormal, each)):
        sizes[:, j] -= own @ (own.T @ sizes[:, j])
    places = np.column_stack([np.full(n, n**-0.5), orthonormal(np.hstack(each))])

    def explained(values: Floats, basis: Floats) -> float:
        return float(((basis.T @ values) ** 2).sum() / (values @ values or 1) - basis.shape[1] / n)

    signed = np.sign(steps) * (sizes + 0.5)
    found = [explained(signed[:, a] * signed[:, b], places) for a, b in combinations(range(d), 2)]
    return float(np.sqrt(max(0, *found, *(explained(own, places) for own in sizes.T))))


def _cubics(values: Floats) -> Floats:
    columns = range(values.shape[-1])
    terms = (own for degree in (1, 2, 3) for own in combinations_with_replacement(columns, degree))
    return np.stack([values[..., list(own)].prod(axis=-1) for own in terms], axis=-1)


def _narrowest_turn(values: Floats) -> Floats:
    """ICA with no whitening, since a short recording leaves factors correlated by chance.

    White steps fix all but a rotation. The least Rényi entropy of order 1/2 finds the edges of
    bounded factors whatever lumps lie between, and parts Gaussian ones that differ in speed.
    """
    angles = np.radians(np.arange(-45, 45, settings.TURN_DEGREES))[:, None]
    cosines, sines = np.cos(angles), np.sin(angles)
    some = slice(None, None, len(values) // settings.TURN_ROWS + 1)
    marks = np.linspace(0, len(values[some]) - 1, settings.TURN_QUANTILES).astype(int)

    def entropies(turned: Floats) -> Floats:
        return np.log(np.sqrt(np.diff(np.sort(turned)[:, marks])).sum(axis=1))

    for _ in range(settings.TURN_SWEEPS):
        for pair in map(list, combinations(range(values.shape[1]), 2)):
            a, b = values[some, pair].T
            best = np.argmin(
                entropies(cosines * a + sines * b) + entropies(cosines * b - sines * a)
            )
            cosine, sine = cosines[best, 0], sines[best, 0]
            values[:, pair] = values[:, pair] @ np.array([[cosine, -sine], [sine, cosine]])
    return values
