"""Lays groups that are shifted copies of one another on top of each other."""

from dataclasses import dataclass

import numpy as np

from ..._mapping.interpolator import Interpolator
from ..._mapping.kinds import Kinds
from ..._numerics.matrix import SampleMatrix
from ..._util.beside import Batches, Beside
from ..._util.subsets import random_subset
from ..._util.types import Floats
from ..._views.batches import Levels
from .. import settings


@dataclass(frozen=True)
class Overlay:
    """Groups on one surface, which can be fitted as one."""

    numbers: list[int]  # Of the groups, largest first.
    parts: list[Floats]  # The points of each, once moved.

    @property
    def points(self) -> Floats:
        return np.vstack(self.parts)

    def parted(self, values: Floats) -> dict[int, Floats]:
        """Each group's share of values that belong to `points`."""
        ends = np.cumsum([len(part) for part in self.parts])[:-1]
        return dict(zip(self.numbers, np.split(values, ends), strict=True))


def overlays(groups: list[Floats], seed: int, threads: int) -> list[Overlay]:
    """The largest group takes all that fit on it, then the largest of the rest, and so on."""
    waiting, found = list(range(len(groups))), []
    while waiting:
        first, *others = waiting
        surface = _Surface(groups[first], seed, threads)
        moved = {number: surface.laid_on(groups[number]) for number in others}
        fitting = {number: part for number, part in moved.items() if part is not None}
        found.append(Overlay([first, *fitting], [groups[first], *fitting.values()]))
        waiting = [number for number in others if number not in fitting]
    return found


class _Surface:
    def __init__(self, points: Floats, seed: int, threads: int) -> None:
        self._points, self._seed, self._threads = points, seed, threads
        shuffled = points[random_subset(len(points), settings.FIRST_SAMPLE, seed)]
        held_out, known = np.split(shuffled, [len(shuffled) // settings.ROWS_PER_HELD_OUT_ROW + 1])
        self._known = Interpolator.over(
            known, known[:, :0], Kinds(), settings.INTERPOLATED_NEIGHBORS
        )
        # On an exactly flat sheet, rounding would be the yardstick.
        floor = settings.THINNEST_SURFACE * np.sqrt(points.var(axis=0).sum())
        distances = np.linalg.norm(self._known.residuals(held_out, threads), axis=1)
        self._thickness = max(float(np.median(distances)), floor, 1e-300)

    def laid_on(self, group: Floats) -> Floats | None:
        """The group's points on this surface, or None if no shift puts them there."""
        centred = group - group.mean(axis=0) + self._points.mean(axis=0)
        moved, misfit = self._settled(centred)
        # The means match only if both groups cover the factors alike.
        if misfit > settings.SETTLED_MISFIT and len(self._points) >= settings.SMALLEST_GROUP:
            registered, less = self._settled(centred + self._registration(group))
            if less < misfit:
                moved, misfit = registered, less
        is_large = len(group) >= settings.ROWS_TO_STAND_ALONE
        most = settings.MISFIT_OF_A_COPY if is_large else settings.MISFIT_OF_A_SMALL_COPY
        return moved if misfit <= most else None

    def _registration(self, group: Floats) -> Floats:
        """Where the group's mean belongs, from this surface's, if both are levelled as batches."""
        n, both = len(self._points), SampleMatrix.flat(np.vstack([self._points, group]))
        batches = Batches.of(np.arange(len(both)) >= n, len(both))
        beside = Beside(self._threads, self._seed, batches=batches)
        own, other = np.split(Levels.fit(both, beside).apply(both, beside).values, [n])
        # Levelling also scales this surface's columns.
        spread = own.std(axis=0)
        gains = np.divide(self._points.std(axis=0), spread, np.ones(len(spread)), where=spread > 0)
        return (other.mean(axis=0) - own.mean(axis=0)) * gains

    def _settled(self, group: Floats) -> tuple[Floats, float]:
        """The group, shifted towards the surface while that helps; and its misfit there."""
        some = group[random_subset(len(group), settings.OVERLAY_PROBES, self._seed)]
        shift = best = np.zeros(group.shape[1])
        least = np.inf
        for _ in range(settings.SETTLING_STEPS):
            residuals = self._known.residuals(some + shift, self._threads)
            distances = np.linalg.norm(residuals, axis=1)
            if (usual := float(np.median(distances))) > (1 - settings.SETTLING_GAIN) * least:
                break
            best, least = shift, usual
            # Rows beyond the surface's edge would drag the rest along.
            shift = shift - residuals[distances <= settings.STRAY_RESIDUAL * usual].mean(axis=0)
        return group + best, least / self._thickness
