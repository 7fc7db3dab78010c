"""How faithfully factors map the data: with no folds, no tears and no distortion."""

from functools import cached_property

import numpy as np

from ... import _core
from ..._graph.neighbor_graph import NeighborGraph
from ..._mapping.interpolator import unwrapped
from ..._util.types import Bools, Floats, Ints
from .independence import modes
from .ranks import ranks, shortest_way

_PROBES = 1500
_REGIONS = 60
_NEIGHBORS = 16


class Geometry:
    """Factors in the data's units of length, but for angles, whose unit is given by `radii`."""

    def __init__(
        self, graph: NeighborGraph, factors: Floats, periodic: Bools, radii: Floats, seed: int
    ) -> None:
        self._graph, self._factors, self._periodic, self._radii = graph, factors, periodic, radii
        self._shuffled = np.random.default_rng(seed).permutation(len(graph)).astype(np.int32)
        self.ranks = ranks(factors)

    @cached_property
    def overlap(self) -> float:
        """The share of pairs with nearly the same factors that lie far apart in the data."""
        graph, n = self._graph, len(self._graph)
        probes = self._shuffled[:_PROBES]
        alike = self._nearest(self._factors, self._radii, probes, int(np.clip(n // 30, 2, 8)) + 1)[
            :, 1:
        ]
        values = graph.samples.values
        apart = np.linalg.norm(values[graph.ids[alike]] - values[graph.ids[probes], None], axis=2)
        radius = graph.distances[:, min(graph.k, max(n // 30, 4)) - 1]
        reach = np.maximum(radius[probes, None], radius[alike])
        # A pair at twice the reach cannot be put down to noise, and counts for more.
        return float(min(1, (apart > 1.5 * reach).mean() + 2 * (apart > 2 * reach).mean()))

    def roughness(self) -> float:
        """The typical step between neighbours in the roughest factor, as a share of its spread."""
        return float(np.sqrt(12 * (self._rank_steps**2).mean(axis=(0, 1)).max()))

    def tearing(self) -> float:
        """The share of points with a near neighbour at the far side of some factor."""
        steps = self._rank_steps
        return float(
            (steps > np.maximum(0.2, 5 * np.median(steps, axis=(0, 1)))).any(axis=(1, 2)).mean()
        )

    def shear(self) -> float:
        """The typical cosine of the angle between two factors' directions, for the worst pair."""
        metrics = self._metrics[0]
        lengths = np.sqrt(np.maximum(np.einsum("rii->ri", metrics), 1e-12))
        cosines = np.clip(metrics / lengths[:, :, None] / lengths[:, None], -1, 1)
        return float(np.sqrt(np.triu((cosines**2).mean(axis=0), 1).max()))

    def stretch(self) -> float:
        """How much a factor's scale changes with the other factors, as the spread of its log."""
        squared = np.einsum("rii->ri", self._metrics[0])
        scales = np.log(np.clip(squared, 0.05 * np.abs(squared).mean(axis=0) + 1e-300, None)) / 2
        spreads, places = [], self.ranks[self._shuffled[:_REGIONS]]
        for scale, place, is_angle in zip(scales.T, places.T, self._periodic, strict=True):
            own = np.column_stack([np.ones(len(place)), modes(place, is_angle)])
            spreads.append((scale - own @ np.linalg.lstsq(own, scale, rcond=None)[0]).std())
        return float(max(spreads))

    def misfit(self) -> float:
        """The share of a squared distance between neighbours that no local metric explains."""
        return self._metrics[1]

    @cached_property
    def _rank_steps(self) -> Floats:
        lists = self._graph.indices[:, :4]
        return np.abs(shortest_way(self.ranks[lists] - self.ranks[:, None], 1.0 * self._periodic))

    @cached_property
    def _metrics(self) -> tuple[Floats, float]:
        """In each of many regions, the G for which step' G step best gives squared distances."""
        graph, (n, d) = self._graph, self._factors.shape
        k = int(np.clip(n // 24, 2, min(_NEIGHBORS, graph.k)))
        steps = shortest_way(
            self._factors[graph.indices[:, :k]] - self._factors[:, None], 2 * np.pi * self._periodic
        )
        directions = steps * self._radii / np.maximum(graph.distances[:, :k, None], 1e-300)
        sizes = np.linalg.norm(directions, axis=2, keepdims=True)
        directions *= sizes <= 3 * np.median(sizes)  # A torn edge says nothing of the metric.
        rows, columns = np.triu_indices(d)
        products = (
            directions[..., rows] * directions[..., columns] * np.where(rows == columns, 1, 2)
        )

        turns = np.where(self._periodic, 2 * np.pi, 1)
        regions = self._nearest(
            self.ranks * turns, 1 / turns, self._shuffled[:_REGIONS], min(n, max(n // 16, 30))
        )
        metrics, misfits = np.empty((len(regions), d, d)), []
        for metric, region in zip(metrics, regions, strict=True):
            design = products[region].reshape(-1, len(rows))
            normal = design.T @ design
            entries = np.linalg.lstsq(normal, design.sum(axis=0), rcond=1e-10)[0]
            metric[rows, columns] = metric[columns, rows] = entries
            misfits.append(np.sqrt(((design @ entries - 1) ** 2).mean()))
        return metrics, float(np.median(misfits))

    def _nearest(self, coordinates: Floats, units: Floats, points: Ints, k: int) -> Ints:
        angle_units = units[self._periodic]
        rows = _core.Rows.dense(
            unwrapped(coordinates, self._periodic)
            * np.r_[units[~self._periodic], angle_units, angle_units]
        )
        return _core.nearest_neighbors(rows, rows.select(points), k, self._graph.threads)[1]
