"""Columns of numbers, dates or categories, to colour by and to compare with the factors."""

import re
from contextlib import suppress
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

from .._util.errors import InputError
from .._util.recorded import Recorded
from .._util.types import Floats, Ints
from ._names import shorten

_MOST_LEVELS = 20
_NUMBER_KINDS = ("integer", "floating", "mixed-integer-float", "decimal")
_TIME_KINDS = ("datetime64", "datetime", "date", "period", "timedelta64", "timedelta")
_DATE = re.compile(r"\s*([12]\d{3}([-/.])\d\d?\2\d|\d\d?([-/.])\d\d?\3[12]\d{3})")
_YEAR_LAST = re.compile(r"\s*\d\d?[-/.]\d")
_ZONE = re.compile(r":\d\d(?:[.,]\d+)?\s*(?:Z|UTC|([+-])(\d\d):?(\d\d)?)\s*$")


@dataclass(frozen=True)
class Numbers:
    """NaN stands for a missing value."""

    name: str
    values: Floats
    # Then they are seconds since 1970, on the clock of the zone that the name gives, if any.
    are_dates: bool = False

    @property
    def present(self) -> Any:
        return ~np.isnan(self.values)


@dataclass(frozen=True)
class Categories:
    """`codes` index `levels`; -1 stands for a missing value."""

    name: str
    codes: Ints
    levels: list[str]
    is_told: bool = True  # Whether most rows are in categories that may be named.

    @property
    def present(self) -> Any:
        return self.codes >= 0


Column = Numbers | Categories


def read_column(name: str, values: Any, fewest: int = 1) -> Column:
    """A category with under `fewest` rows is not named."""
    series = pd.Series(values)
    kind = pd.api.types.infer_dtype(series, skipna=True)
    if kind in _NUMBER_KINDS:
        numbers = pd.to_numeric(series).to_numpy(np.float64, na_value=np.nan)
        return Numbers(shorten(name), np.where(np.isfinite(numbers), numbers, np.nan))

    known = series.notna().to_numpy()
    if kind not in _TIME_KINDS:
        known = known & ~series.isin([""]).to_numpy()
    given = series[known]
    if len(given) and (kind in _TIME_KINDS or (kind == "string" and _DATE.match(given.iloc[0]))):
        with suppress(InputError):  # Text that is not all dates, or is ambiguous, stays text.
            times = time_column(Recorded.of(name, given, None, len(given)))
            numbers = np.full(len(series), np.nan)
            numbers[known] = times.values
            return Numbers(times.name, numbers, times.are_dates)

    codes, levels = pd.factorize(series.mask(~known), sort=True)
    sizes = np.bincount(codes[codes >= 0])
    if len(levels) <= _MOST_LEVELS and (sizes >= fewest).all():
        return Categories(shorten(name), codes, [shorten(level) for level in levels])
    kept = np.sort(np.argsort(-sizes, kind="stable")[: _MOST_LEVELS - 1])
    kept = kept[sizes[kept] >= fewest]
    renumbered = np.full(len(levels), len(kept))
    renumbered[kept] = np.arange(len(kept))
    return Categories(
        shorten(name),
        np.where(codes < 0, -1, renumbered[codes]),
        [*(shorten(levels[level]) for level in kept), f"({len(levels) - len(kept):,} others)"],
        is_told=2 * sizes[sizes >= fewest].sum() > sizes.sum(),
    )


def time_column(recorded: Recorded) -> Numbers:
    """Dates with a zone all get the first one's offset, so that no hour comes twice in autumn."""
    name, times, first = shorten(recorded.name), recorded.times, recorded.first
    if not times.are_dates:
        return Numbers(name + " (seconds)" * (":" in first), times.values)
    if _YEAR_LAST.match(first) and _may_be_swapped(times.values):
        return Numbers(f"{name} (hours from {first})", (times.offsets - times.offsets[0]) / 3600)
    if (zone := _ZONE.search(first)) is None:
        return Numbers(name, times.values, are_dates=True)
    sign, hours, minutes = zone.groups("00")
    offset = (-60 if sign == "-" else 60) * (60 * int(hours) + int(minutes))
    name += f" (UTC{sign}{hours}:{minutes})" if offset else " (UTC)"
    return Numbers(name, times.values + offset, are_dates=True)


def _may_be_swapped(seconds: Floats) -> bool:
    """Whether day and month could stand in either order. The steps are the same in both."""
    days = seconds.astype(np.int64).astype("M8[s]").astype("M8[D]")
    return bool((days - days.astype("M8[M]")).astype(int).max() < 12)
