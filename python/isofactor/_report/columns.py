"""Columns of numbers or categories, to colour by and to compare with the factors."""

from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

from .._util.types import Floats, Ints
from .markup import shorten

_MOST_LEVELS = 20
_NUMBER_KINDS = ("integer", "floating", "mixed-integer-float", "decimal")


@dataclass(frozen=True)
class Numbers:
    """NaN stands for a missing value."""

    name: str
    values: Floats

    @property
    def present(self) -> Any:
        return ~np.isnan(self.values)


@dataclass(frozen=True)
class Categories:
    """`codes` index `levels`; -1 stands for a missing value."""

    name: str
    codes: Ints
    levels: list[str]

    @property
    def present(self) -> Any:
        return self.codes >= 0


Column = Numbers | Categories


def read_column(name: str, values: Any) -> Column:
    series = pd.Series(values)
    if pd.api.types.infer_dtype(series, skipna=True) in _NUMBER_KINDS:
        numbers = pd.to_numeric(series).to_numpy(np.float64, na_value=np.nan)
        return Numbers(shorten(name), np.where(np.isfinite(numbers), numbers, np.nan))

    codes, levels = pd.factorize(series.mask(series.isin([""])), sort=True)
    if len(levels) <= _MOST_LEVELS:
        return Categories(shorten(name), codes, [shorten(level) for level in levels])
    sizes = np.bincount(codes[codes >= 0])
    kept = np.sort(np.argsort(-sizes, kind="stable")[: _MOST_LEVELS - 1])
    renumbered = np.full(len(levels), len(kept))
    renumbered[kept] = np.arange(len(kept))
    return Categories(
        shorten(name),
        np.where(codes < 0, -1, renumbered[codes]),
        [*(shorten(levels[level]) for level in kept), f"({len(levels) - len(kept):,} others)"],
    )
