"""How faithfully factors map the data: with no folds, no tears and no distortion."""

from functools import cached_property

import numpy as np

from ..._graph.neighbor_graph import NeighborGraph
from ..._mapping.kinds import Kinds
from ..._util import _core
from ..._util.subsets import random_subset
from ..._util.types import Floats, Ints
from .. import settings
from .ranks import ranks


class Geometry:
    """Factors in the data's units of length, but for angles, whose unit is given by `radii`."""

    def __init__(
        self, graph: NeighborGraph, factors: Floats, kinds: Kinds, radii: Floats, seed: int
    ) -> None:
        self._graph, self._factors, self._kinds, self._radii = graph, factors, kinds, radii
        self._shuffled = random_subset(len(graph), len(graph), seed)
        self.ranks = ranks(factors)

    @cached_property
    def overlap(self) -> float:
        """The share of pairs with nearly the same factors that lie far apart in the data."""
        graph, n = self._graph, len(self._graph)
        probes = self._shuffled[: settings.PROBES]
        few = n // settings.POINTS_PER_ALIKE
        count = int(np.clip(few, 2, settings.ALIKE_POINTS))
        alike = self._nearest(self._factors, self._radii, probes, count + 1)[:, 1:]
        apart = _core.listed_distances(graph.rows, probes, alike, graph.threads)
        radius = graph.distances[:, min(graph.k, max(few, settings.STEP_NEIGHBORS)) - 1]
        reach = np.maximum(radius[probes, None], radius[alike])
        beyond = (apart > settings.OVERLAP_REACH * reach).mean()
        far_beyond = (apart > settings.FAR_OVERLAP_REACH * reach).mean()
        return float(min(1, beyond + settings.FAR_OVERLAP_WEIGHT * far_beyond))

    def roughness(self) -> float:
        """The typical step between neighbours in the roughest factor, as a share of its spread."""
        return float(np.sqrt(12 * (self._rank_steps**2).mean(axis=(0, 1)).max()))

    def tearing(self) -> float:
        """The share of points with a near neighbour at the far side of some factor."""
        steps = self._rank_steps
        limit = np.maximum(settings.TEAR, settings.TEAR_IN_MEDIANS * np.median(steps, axis=(0, 1)))
        return float((steps > limit).any(axis=(1, 2)).mean())

    def shear(self) -> float:
        """The typical cosine of the angle between two factors' directions, for the worst pair."""
        metrics = self._metrics[0]
        lengths = np.sqrt(np.maximum(np.einsum("rii->ri", metrics), 1e-12))
        cosines = np.clip(metrics / lengths[:, :, None] / lengths[:, None], -1, 1)
        return float(np.sqrt(np.triu((cosines**2).mean(axis=0), 1).max()))

    def stretch(self) -> float:
        """How much a factor's scale changes with the other factors, as the spread of its log."""
        squared = np.einsum("rii->ri", self._metrics[0])
        scales = (
            np.log(
                np.clip(squared, settings.LEAST_SCALE * np.abs(squared).mean(axis=0) + 1e-300, None)
            )
            / 2
        )
        spreads, places = [], self.ranks[self._shuffled[: settings.REGIONS]]
        for scale, place, kind in zip(scales.T, places.T, self._kinds, strict=True):
            own = np.column_stack([np.ones(len(place)), kind.modes(place, settings.MODE_DEGREE)])
            spreads.append((scale - own @ np.linalg.lstsq(own, scale, rcond=None)[0]).std())
        return float(max(spreads))

    def misfit(self) -> float:
        """The share of a squared distance between neighbours that no local metric explains."""
        return self._metrics[1]

    @cached_property
    def _rank_steps(self) -> Floats:
        lists = self._graph.indices[:, : settings.STEP_NEIGHBORS]
        return np.abs(self._kinds.steps(self.ranks, lists, turn=1.0))

    @cached_property
    def _metrics(self) -> tuple[Floats, float]:
        """In each of many regions, the G for which step' G step best gives squared distances."""
        graph, (n, d) = self._graph, self._factors.shape
        k = int(
            np.clip(
                n // settings.POINTS_PER_SLOPE_NEIGHBOR, 2, min(settings.METRIC_NEIGHBORS, graph.k)
            )
        )
        turns = np.where(self._kinds.periodic, 2 * np.pi, 1)
        size = min(n, max(n // settings.POINTS_PER_REGION_POINT, settings.SMALLEST_REGION))
        regions = self._nearest(
            self.ranks * turns, 1 / turns, self._shuffled[: settings.REGIONS], size
        )
        steps = _core.Steps(self._factors, self._kinds.periods(), graph.indices, k)
        normal, sums = steps.metric_equations(
            self._radii, graph.distances, regions, settings.TORN_EDGE, graph.threads
        )
        entries = (np.linalg.pinv(normal, 1e-10, hermitian=True) @ sums[..., None])[..., 0]
        metrics, (rows, columns) = np.empty((len(regions), d, d)), np.triu_indices(d)
        metrics[:, rows, columns] = metrics[:, columns, rows] = entries
        # At the least squares solution, the residual is orthogonal to the fitted part.
        left = 1 - (entries * sums).sum(axis=1) / (size * k)
        return metrics, float(np.median(np.sqrt(np.maximum(left, 0))))

    def _nearest(self, coordinates: Floats, units: Floats, points: Ints, k: int) -> Ints:
        rows = _core.Rows.dense(self._kinds.euclidean(coordinates, units))
        return _core.nearest_neighbors(rows, rows.select(points), k, self._graph.threads)[1]
