"""Quick candidates that look past noise and repeats, at the price of fine detail."""

from collections.abc import Iterator
from dataclasses import dataclass, replace

import numpy as np

from ..._graph.bridges import bridged_edges
from ..._graph.embeddings import geodesic_coordinates
from ..._graph.methods import GEODESIC
from ..._graph.neighbor_graph import NeighborGraph
from ..._mapping.interpolator import Interpolator
from ..._mapping.kinds import Kinds
from ..._numerics.backend import Backend
from ..._numerics.clustering import cluster_centres
from ..._numerics.matrix import SampleMatrix
from ..._numerics.unmixing import rotation, whiten
from ..._util.types import Floats
from .. import settings
from ..request import Request
from ..statistics.scoring import gradient_products
from .rings import roundest_plane, take_angles


@dataclass(frozen=True, eq=False)
class Proposal:
    method: str
    n_neighbors: int | None
    variant: str
    factors: Floats
    kinds: Kinds


def wide_graph(points: Floats, backend: Backend) -> NeighborGraph:
    fitting = max(len(points) // settings.ROWS_PER_WIDE_NEIGHBOR, settings.NARROW_NEIGHBORS)
    k = min(fitting, settings.WIDE_NEIGHBORS, len(points) - 1)
    return NeighborGraph.of(SampleMatrix.flat(np.ascontiguousarray(points)), k, backend)


class CoarseCandidates:
    def __init__(self, graph: NeighborGraph, request: Request) -> None:
        """The graph is a `wide_graph` of principal components, strongest first."""
        self._graph, self._points, self._request = graph, graph.samples.values, request
        # An angle takes two coordinates.
        self._count = request.d + (request.d == 1 if request.n_angles is None else request.n_angles)

    def linear(self) -> Iterator[Proposal]:
        return self.read("pca", None, "", self._points[:, : self._count], self._graph)

    def quick(self) -> Iterator[Proposal]:
        yield from self.linear()
        yield from self._geodesic(self._graph, "wide")
        if len(self._points) < settings.ROWS_PER_CENTRE * settings.CENTRES:
            yield from self.narrow()
        else:
            yield from self._between_centres()

    def narrow(self) -> Iterator[Proposal]:
        return self._geodesic(self._graph.nearest(_narrow_k(len(self._points))), "narrow")

    def half_whitened(self) -> Iterator[Proposal]:
        """Weak components get more say in who is whose neighbour."""
        points = self._points[:, : max(settings.TARGETS, 2 * self._request.d)]
        points = points / np.sqrt(np.maximum(points.std(axis=0), 1e-300))
        return self._geodesic(wide_graph(points, self._graph.backend), "half-whitened")

    def _between_centres(self) -> Iterator[Proposal]:
        graph, seed = self._graph, self._request.seed
        centres = cluster_centres(
            self._points, settings.CENTRES, settings.LLOYD_STEPS, seed, graph.threads
        )
        near = NeighborGraph.of(SampleMatrix.flat(centres), _narrow_k(len(centres)), graph.backend)
        for found in self._geodesic(near, "centres"):
            known = Interpolator.over(
                centres, found.factors, found.kinds, settings.INTERPOLATED_NEIGHBORS
            )
            yield replace(found, factors=known.place(graph.rows, graph.threads)[0])

    def _geodesic(self, graph: NeighborGraph, variant: str) -> Iterator[Proposal]:
        embedding = geodesic_coordinates(
            graph, self._count, self._request.seed, bridged_edges(graph)
        )
        return self.read(GEODESIC.name, graph.k, variant, embedding, graph)

    def read(
        self, method: str, k: int | None, variant: str, embedding: Floats, graph: NeighborGraph
    ) -> Iterator[Proposal]:
        """With the declared angles. If none are, a single factor may still be a hollow ring."""
        request, counts = self._request, [self._request.n_angles or 0]
        may_be_a_ring = request.n_angles is None and request.d == 1
        if may_be_a_ring and roundest_plane(whiten(embedding[:, :2]))[1] < settings.HOLLOW:
            counts.append(1)
        for count in counts:
            angles, white = take_angles(embedding, count, request.d)
            if white.shape[1]:
                gradients = gradient_products(white, graph.indices)
                white = white @ rotation(white, request.ica, request.seed, graph.threads, gradients)
            named = f"{variant} ring".strip() if count else variant
            kinds = Kinds.leading_angles(count, request.d)
            yield Proposal(method, k, named, np.hstack([angles, white]), kinds)


def _narrow_k(n: int) -> int:
    fitting = max(n // settings.ROWS_PER_NARROW_NEIGHBOR, settings.FEWEST_NARROW_NEIGHBORS)
    return min(fitting, settings.NARROW_NEIGHBORS, n - 1)
