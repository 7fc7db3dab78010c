"""Rows that are level already, and how well other rows lie on the surface that they sample."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from ..._util import _core
from ..._util.types import Bools, Floats, Ints

_NOISY = 0.3  # The thickness in patch radii: about 0.1 on clean surfaces.


def neighbours(rows: Floats, queries: Floats | None, k: int, threads: int) -> tuple[Floats, Ints]:
    asked = None if queries is None else _core.Rows.dense(np.ascontiguousarray(queries))
    k = min(k, len(rows) - (queries is None))
    return _core.nearest_neighbors(_core.Rows.dense(np.ascontiguousarray(rows)), asked, k, threads)


def slopes(rows: Floats) -> Floats:
    """A signature of the patch beside each row, which no offset or common gain changes."""
    leading = _core.flat_tangents(rows)[:, :, :8]
    upper = np.triu_indices(leading.shape[2])
    return (leading.transpose(0, 2, 1) @ leading)[:, upper[0], upper[1]]


@dataclass(frozen=True)
class Contact:
    """How some rows meet the reference. The core's surface.hpp defines the fields."""

    residuals: Floats
    misfits: Floats
    overhangs: Floats
    weights: Floats
    is_mutual: Bools
    is_near: Bools
    alignment: Floats

    @cached_property
    def misfit(self) -> float:
        """That of a typical row in the overlap."""
        return float(np.median(self.misfits[self.is_near])) if self.is_near.any() else np.inf

    @cached_property
    def inside(self) -> Floats:
        """From 1 for a row on the surface to 0 for one that is off it or beyond it."""
        return (self.is_near & self.is_mutual) / (1 + self.misfits**2)

    @cached_property
    def hovering(self) -> Floats:
        """Up to 1 for a row that is over the surface and not on it, as no true match leaves it."""
        return (self.is_near & (self.overhangs < 0.6)) * (1 - 1 / (1 + (self.misfits / 3) ** 4))

    @property
    def fits(self) -> Floats:
        return self.inside - 1.5 * self.hovering


@dataclass(frozen=True)
class Reference:
    centre: Floats
    axes: Floats
    scores: Floats
    threads: int

    @cached_property
    def surface(self) -> _core.Surface:
        return _core.Surface(self.scores)

    @cached_property
    def slopes(self) -> Floats:
        return slopes(self.scores)

    @property
    def is_noisy(self) -> bool:
        return self.surface.roughness > _NOISY
