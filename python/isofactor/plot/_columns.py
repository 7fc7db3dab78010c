"""Columns of numbers, dates or categories, to colour by and to compare with the factors."""

import re
from collections.abc import Mapping
from contextlib import suppress
from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd

from .._explain.factors import Column
from .._explain.rows import Described
from .._input.samples import Samples
from .._util.errors import InputError
from .._util.labels import as_names, by_index
from .._util.naming import no_such
from .._util.recorded import Recorded
from .._util.types import Floats
from ..metrics._columns import real_array
from ._names import shorten

_MOST_LEVELS = 20
_NUMBER_KINDS = ("integer", "floating", "mixed-integer-float", "decimal")
_TIME_KINDS = ("datetime64", "datetime", "date", "period", "timedelta64", "timedelta")
_DATE = re.compile(r"\s*([12]\d{3}([-/.])\d\d?\2\d|\d\d?([-/.])\d\d?\3[12]\d{3})")
_YEAR_LAST = re.compile(r"\s*\d\d?[-/.]\d")
_ZONE = re.compile(r":\d\d(?:[.,]\d+)?\s*(?:Z|UTC|([+-])(\d\d):?(\d\d)?)\s*$")


def given_columns(
    given: Any, X: Any, described: Described, unnamed: str = "column"
) -> list[tuple[str, Any]]:
    """For the rows described: from values for all rows, or names of columns that come with X."""
    n, beside = described.n_given, X.aside if isinstance(X, Samples) else getattr(X, "obs", X)
    if hasattr(beside, "items") and isinstance(given, str | list) and len(as_names(given)) < n:
        for name in set(as_names(given)).difference(beside):
            raise no_such("column", str(name), list(map(str, beside)))
        given = {name: beside[name] for name in as_names(given)}
    if isinstance(given, pd.Series | pd.Index | pd.api.extensions.ExtensionArray):
        given = {getattr(given, "name", None) or f"{unnamed} 1": given}
    if isinstance(given, pd.DataFrame | Mapping):
        columns = [(str(name), by_index(values, X, "aside")) for name, values in given.items()]
    else:
        table = real_array(given, "Z") if hasattr(given, "detach") else np.asanyarray(given)
        if table.dtype.kind in "US" and not isinstance(given, np.ndarray):
            table = np.array(given, object)  # Or numbers and NaN among text would become text.
        each = table.T if table.ndim == 2 else [table]
        columns = [(f"{unnamed} {j}", values) for j, values in enumerate(each, 1)]
    for name, values in columns:
        if (shape := np.shape(values)) != (n,):
            raise InputError(f"There are {n:,} rows, but {name!r} has shape {shape}.")
    rows = slice(None) if described.rows is None else described.rows
    return [(name, pd.Series(values).iloc[rows]) for name, values in columns]


def read_column(name: str, values: Any, fewest: int = 1) -> Column:
    """A category with under `fewest` rows is not named."""
    series = pd.Series(values)
    kind = pd.api.types.infer_dtype(series, skipna=True)
    if kind in _NUMBER_KINDS:
        numbers = pd.to_numeric(series).to_numpy(np.float64, na_value=np.nan)
        return Column(shorten(name), np.where(np.isfinite(numbers), numbers, np.nan))

    known = series.notna().to_numpy()
    if kind not in _TIME_KINDS:
        known = known & ~series.isin([""]).to_numpy()
    given = series[known]
    if len(given) and (kind in _TIME_KINDS or (kind == "string" and _DATE.match(given.iloc[0]))):
        with suppress(InputError):  # Text that is not all dates, or is ambiguous, stays text.
            times = time_column(Recorded.of(name, given, None, len(given)))
            numbers = np.full(len(series), np.nan)
            numbers[known] = times.values
            return replace(times, values=numbers)

    codes, levels = pd.factorize(series.mask(~known), sort=True)
    sizes = np.bincount(codes[codes >= 0])
    kept = np.sort(np.argsort(-sizes, kind="stable")[: _MOST_LEVELS - (len(sizes) > _MOST_LEVELS)])
    kept = kept[sizes[kept] >= fewest]
    renumbered = np.r_[np.full(len(levels), len(kept)), np.nan]  # A missing value's code is -1.
    renumbered[kept] = np.arange(len(kept))
    others = [f"({len(levels) - len(kept):,} others)"] * (len(kept) < len(levels))
    is_told = 2 * sizes[sizes >= fewest].sum() >= sizes.sum() + bool(others)
    names = [*(shorten(levels[level]) for level in kept), *others]
    return Column(shorten(name), renumbered[codes], names, is_told=is_told)


def time_column(recorded: Recorded) -> Column:
    """Dates with a zone all get the first one's offset, so that no hour comes twice in autumn."""
    name, times, first = shorten(recorded.name), recorded.times, recorded.first
    if not times.are_dates:
        return Column(name + " (seconds)" * (":" in first), times.values)
    if _YEAR_LAST.match(first) and _may_be_swapped(times.values):
        return Column(f"{name} (hours from {first})", (times.offsets - times.offsets[0]) / 3600)
    if (zone := _ZONE.search(first)) is None:
        return Column(name, times.values, are_dates=True)
    sign, hours, minutes = zone.groups("00")
    offset = (-60 if sign == "-" else 60) * (60 * int(hours) + int(minutes))
    name += f" (UTC{sign}{hours}:{minutes})" if offset else " (UTC)"
    return Column(name, times.values + offset, are_dates=True)


def _may_be_swapped(seconds: Floats) -> bool:
    """Whether day and month could stand in either order. The steps are the same in both."""
    days = seconds.astype(np.int64).astype("M8[s]").astype("M8[D]")
    return bool((days - days.astype("M8[M]")).astype(int).max() < 12)
