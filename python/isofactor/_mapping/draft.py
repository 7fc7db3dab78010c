"""From a fit's results, which refer to the user's array, to a map that stands alone."""

from dataclasses import dataclass, replace
from typing import Any, TypeAlias

import numpy as np

from .._numerics.matrix import SampleMatrix
from .._numerics.packing import Packed
from .._numerics.principal import Centred, require_axes_memory
from .._numerics.projection import Projection
from .._util.blas import serial_blas
from .._util.subsets import random_subset
from .._util.types import Ints
from .fitted_map import FittedMap, LeftOut
from .interpolator import Interpolator
from .inverse_map import ROWS_FOR_AXES, WIDEST_KEPT_WHOLE, InverseMap
from .kinds import Kinds
from .subspace_map import SubspaceMap

RowMap: TypeAlias = FittedMap | SubspaceMap

_FEWEST_AXES = 32
_AXES_PER_FACTOR = 12
_LARGEST_COPY_BYTES = 1 << 28


@dataclass(frozen=True)
class Draft:
    """Its interpolators' ids are rows of `samples`, which the user may still hold."""

    samples: SampleMatrix
    projection: Projection | None  # The one that the fit worked in, if any.
    interpolators: list[Interpolator]
    left_out: LeftOut | None
    packed: Packed | None = None  # What `pack_if_cheap` gave, if it was asked already.
    originals: SampleMatrix | None = None  # What the inverse map mixes, if not the samples.
    is_aligned: bool = False

    def over(self, samples: SampleMatrix) -> "Draft":
        """The same, with no reference left to the old samples."""
        interpolators = [
            replace(interpolator, samples=samples) for interpolator in self.interpolators
        ]
        left_out = self.left_out
        if left_out is not None:
            left_out = replace(
                left_out, interpolator=replace(left_out.interpolator, samples=samples)
            )
        return Draft(samples, self.projection, interpolators, left_out, is_aligned=self.is_aligned)

    @serial_blas()
    def finish(self, threads: int) -> FittedMap:
        projection = self.projection or self._find_projection(threads)

        def owned(interpolator: Interpolator) -> tuple[Interpolator, float]:
            if projection is None:
                points, residual = self.samples.dense_copy(interpolator.ids), 0.0
            else:
                projected, residuals = projection.apply(self.samples, threads, interpolator.ids)
                points, residual = projected.values, float(residuals.max())
            return Interpolator.over(
                points, interpolator.coordinates, interpolator.kinds, interpolator.k
            ), residual

        interpolators, residuals = zip(*map(owned, self.interpolators), strict=True)
        if projection is None and self.originals is None:
            inverses = [InverseMap(interpolator.samples.values) for interpolator in interpolators]
        else:
            shares = self.originals is None and len(interpolators) == 1
            first = (projection, interpolators[0].samples.values) if projection and shares else None
            inverses = [
                InverseMap.of(self.originals or self.samples, interpolator, threads, first)
                for interpolator in self.interpolators
            ]
        left_out = self.left_out and replace(
            self.left_out, interpolator=owned(self.left_out.interpolator)[0]
        )
        fitted_map = FittedMap(projection, max(residuals), list(interpolators), inverses, left_out)
        return replace(fitted_map, is_aligned=self.is_aligned)

    def _find_projection(self, threads: int) -> Projection | None:
        count = max(_FEWEST_AXES, _AXES_PER_FACTOR * len(self.interpolators[0].kinds))
        if self.samples.width <= max(WIDEST_KEPT_WHOLE, count):
            return None
        fitted: Ints = np.concatenate([interpolator.ids for interpolator in self.interpolators])
        ids = fitted[random_subset(len(fitted), ROWS_FOR_AXES, 0)]
        centred = Centred(self.samples, ids, threads)
        # Each piece spends an axis on where it lies.
        axes = centred.principal_axes(count + len(self.interpolators) - 1, seed=0, iterations=2)
        return Projection.onto(centred.mean, axes)


class LazyMap:
    """A fitted map, or a private copy of the rows that becomes one when it is first needed.

    Projecting wide rows can take longer than embedding them, and many fits are only wanted for
    their `embedding_`.
    """

    def __init__(self, content: RowMap | tuple[Draft, Packed]) -> None:
        self._content = content

    @classmethod
    def of(cls, fitted: Draft | RowMap, threads: int) -> "LazyMap":
        if not isinstance(fitted, Draft):
            return cls(fitted)
        if fitted.originals is not None:
            return cls(fitted.finish(threads))
        packed = fitted.packed or pack_if_cheap(fitted.samples, threads)
        if packed is None:
            return cls(fitted.finish(threads))
        return cls((fitted.over(packed.samples), packed))

    @property
    def is_aligned(self) -> bool:
        content = self._content[0] if isinstance(self._content, tuple) else self._content
        return not isinstance(content, SubspaceMap) and content.is_aligned

    @property
    def kinds(self) -> Kinds:
        """Of the largest piece."""
        content = self._content
        return content[0].interpolators[0].kinds if isinstance(content, tuple) else content.kinds[0]

    def get(self, threads: int) -> RowMap:
        # No lock: threads that race here compute the same map.
        content = self._content
        if isinstance(content, tuple):
            draft, packed = content
            content = self._content = draft.over(packed.unpacked()).finish(threads)
        return content

    def __reduce__(self) -> Any:
        return LazyMap, (self.get(1),)


def pack_if_cheap(samples: SampleMatrix, threads: int) -> Packed | None:
    """The copy that lets a model put off its projection, unless the projection is the cheaper."""
    if samples.width <= WIDEST_KEPT_WHOLE:
        return None
    require_axes_memory(samples.width, min(_FEWEST_AXES, len(samples)))
    return Packed.of(samples, threads, _LARGEST_COPY_BYTES)
