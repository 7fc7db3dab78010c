"""Factors, and whatever is compared with them, as named columns."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any

import numpy as np

from .._model import FactorModel
from .._util.types import Bools, Floats, Ints
from .variance import explained_share

_ROWS_PER_BIN, _FEWEST_BINS, _MOST_BINS = 15, 3, 30


def factor_name(index: int) -> str:
    return f"factor_{index + 1}"


def feature_name(index: int) -> str:
    """For a feature that has none."""
    return f"feature {index + 1}"


def factor_verdicts(model: FactorModel) -> list[str]:
    """A factor with no verdict of its own has that of the whole fit."""
    own, d = model.diagnostics_.factors, model.n_components_
    return [*own, *[model.diagnostics_.verdict] * d][:d]


@dataclass(frozen=True)
class Column:
    """Numbers, angles, dates or categories. NaN stands for a missing value."""

    name: str
    values: Floats
    levels: Sequence[str] = ()  # Of categories, whose values count them from 0.
    periodic: bool = False
    # Then they are seconds since 1970, on the clock of the zone that the name gives, if any.
    are_dates: bool = False
    is_told: bool = True  # Whether most rows are in categories that may be named.
    doubt: str = ""  # A factor's verdict, unless it is trusted.

    @property
    def present(self) -> Bools:
        return ~np.isnan(self.values)

    @property
    def kind(self) -> str:
        if self.levels:
            return f"{len(self.levels)} classes"
        return "angle" if self.periodic else "continuous"

    @property
    def label(self) -> str:
        return self.name + " (radians)" * self.periodic

    @property
    def has_ends(self) -> bool:
        """An angle has no direction in which features could rise, nor have three classes."""
        return not self.periodic and len(self.levels) <= 2

    @cached_property
    def bins(self) -> Ints:
        n = len(self.values)
        return self.cut(int(np.clip(n // _ROWS_PER_BIN, _FEWEST_BINS, _MOST_BINS)))

    def cut(self, count: int) -> Ints:
        """Bins of equally many values, from 0 with no gap; or one for each class or level."""
        _, each, sizes = np.unique(self.values, return_inverse=True, return_counts=True)
        if self.levels or len(sizes) <= count:
            return each
        bins = (sizes.cumsum() - sizes) * count // len(each)
        return np.unique(bins, return_inverse=True)[1][each]

    def take(self, rows: Any) -> "Column":
        return replace(self, values=self.values[rows])


@dataclass(frozen=True)
class Piece:
    """A piece without its outliers. Only if it was aligned do its factors match another's."""

    number: int
    rows: Ints
    factors: list[Column]
    classes: Ints  # Its rows, as the categories and any aligned pieces part them.


def association(column: Column, factor: Column) -> float:
    """The share of a column's variance that the factor explains; for categories, the reverse."""
    values, along = column.values[column.present], factor.values[column.present]
    if not column.levels:
        return explained_share(values, factor.take(column.present).bins)
    if factor.levels:
        along = np.eye(len(factor.levels))[along.astype(int)]
    elif factor.periodic:
        along = np.column_stack([np.cos(along), np.sin(along)])
    return explained_share(along, values)
