"""The kinds of factor: open, an angle, or a category. All that differs between them is here."""

from collections.abc import Iterable
from itertools import zip_longest
from typing import ClassVar

import numpy as np
from numpy.polynomial.legendre import legvander

from .._util.angles import wrap
from .._util.types import Bools, Floats, Ints

# The very ends of an open factor's range hold few samples, and decode poorly.
_MARGIN = 0.02
# Classes lie so far apart, beside factors of unit variance, that no neighbours are of another.
_APART = 1e3


class Kind:
    """An open factor. Other kinds say where they differ."""

    is_periodic: ClassVar[bool] = False
    is_categorical: ClassVar[bool] = False

    def canonical(self, values: Floats) -> Floats:
        """The same values or steps, as they are written."""
        return values

    def difference(self, ends: Floats, starts: Floats) -> Floats:
        return self.canonical(ends - starts)

    def interpolate(self, values: Floats, weights: Floats) -> Floats:
        """The weighted mean of each row, whose first value lies near the result."""
        steps = self.difference(values, values[:, :1])
        return self.canonical(values[:, 0] + np.einsum("ij,ij->i", weights, steps))

    def standardise(self, mean: float, deviation: float, sign: float) -> tuple[float, float]:
        """The centre and the scale that bring values with these moments to the published form."""
        return mean, sign / max(deviation, 1e-300)

    def orientation(self, values: Floats) -> tuple[float, float]:
        """A zero and a direction that ignore the row order, where standardising sets none."""
        return 0.0, 1.0

    def modes(self, ranks: Floats, degree: int) -> Floats:
        """Orthonormal smooth functions of uniform ranks, without the constant."""
        return legvander(2 * ranks - 1, degree)[:, 1:] * np.sqrt(2 * np.arange(1, degree + 1) + 1)

    def stops(self, values: Floats, count: int) -> Floats:
        """Values that cover the factor. Quantiles, since it is known only up to a warp."""
        return np.quantile(values, np.linspace(_MARGIN, 1 - _MARGIN, count))


class _Angle(Kind):
    is_periodic = True

    def canonical(self, values: Floats) -> Floats:
        return wrap(values)

    def standardise(self, mean: float, deviation: float, sign: float) -> tuple[float, float]:
        return 0.0, 1.0

    def orientation(self, values: Floats) -> tuple[float, float]:
        zero = float(np.angle(np.exp(1j * values).sum()))
        return zero, 1.0 if np.sin(2 * (values - zero)).sum() >= 0 else -1.0

    def modes(self, ranks: Floats, degree: int) -> Floats:
        phases = 2 * np.pi * np.outer(ranks, np.arange(1, degree // 2 + 1))
        return np.sqrt(2) * np.hstack([np.cos(phases), np.sin(phases)])

    def stops(self, values: Floats, count: int) -> Floats:
        return np.linspace(-np.pi, np.pi, count, endpoint=False)


class _Category(Kind):
    """Classes in no order, numbered from 0."""

    is_categorical = True

    def interpolate(self, values: Floats, weights: Floats) -> Floats:
        votes = np.einsum("nij,nj->ni", values[:, :, None] == values[:, None], weights)
        return values[np.arange(len(values)), votes.argmax(axis=1)]

    def standardise(self, mean: float, deviation: float, sign: float) -> tuple[float, float]:
        return 0.0, 1.0

    def stops(self, values: Floats, count: int) -> Floats:
        classes = np.unique(values)
        return classes[np.arange(count) * len(classes) // count]


OPEN, ANGLE, CATEGORY = Kind(), _Angle(), _Category()


class Kinds(tuple[Kind, ...]):
    """The kind of each column of some factors."""

    @classmethod
    def of(cls, periodic: Iterable[bool], categorical: Iterable[bool] = ()) -> "Kinds":
        flags = zip_longest(periodic, categorical)
        return cls(CATEGORY if is_class else ANGLE if turns else OPEN for turns, is_class in flags)

    @classmethod
    def leading_angles(cls, count: int, d: int) -> "Kinds":
        return cls.of(j < count for j in range(d))

    @classmethod
    def all_open(cls, d: int) -> "Kinds":
        return cls.leading_angles(0, d)

    @classmethod
    def joined(cls, parts: Iterable["Kinds"]) -> "Kinds":
        return cls(kind for part in parts for kind in part)

    @classmethod
    def common(cls, pieces: Iterable["Kinds"]) -> "Kinds":
        """For rescaling pieces together: an angle in any of them must stay in radians."""
        return cls.of(*np.any([(own.periodic, own.categorical) for own in pieces], axis=0))

    @property
    def periodic(self) -> Bools:
        return np.array([kind.is_periodic for kind in self], bool)

    @property
    def categorical(self) -> Bools:
        return np.array([kind.is_categorical for kind in self], bool)

    @property
    def open(self) -> Ints:
        return np.flatnonzero([kind is OPEN for kind in self])

    @property
    def n_angles(self) -> int:
        return sum(kind.is_periodic for kind in self)

    def reordered(self, order: Iterable[int]) -> "Kinds":
        return Kinds(self[j] for j in order)

    def canonical(self, factors: Floats) -> Floats:
        return np.stack([kind.canonical(factors[..., j]) for j, kind in enumerate(self)], axis=-1)

    def orientation(self, factors: Floats) -> tuple[Floats, Floats]:
        zeros, signs = np.array(
            [kind.orientation(f) for kind, f in zip(self, factors.T, strict=True)]
        ).T
        return zeros, signs

    def periods(self, turn: float = 2 * np.pi) -> Floats:
        """As the core takes them, with 0 for an open factor."""
        return np.where(self.periodic, turn, 0.0)

    def euclidean(self, factors: Floats, units: Floats | None = None) -> Floats:
        """Coordinates in which each angle is a point on a circle; times each factor's unit."""
        periodic = self.periodic
        angles, factors = factors[:, periodic], factors * np.where(self.categorical, _APART, 1)
        points = np.hstack([factors[:, ~periodic], np.cos(angles), np.sin(angles)])
        if units is not None:
            points = points * np.r_[units[~periodic], units[periodic], units[periodic]]
        return np.ascontiguousarray(points)

    def __reduce__(self) -> tuple[object, tuple[list[bool], list[bool]]]:
        return Kinds.of, (self.periodic.tolist(), self.categorical.tolist())
