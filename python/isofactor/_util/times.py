"""When each row was taken, from numbers, dates, durations or their text."""

import warnings
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from .errors import InputError
from .messages import Cell, Setting
from .types import Floats, Ints

_TIME = Setting("time")
_CLOCK = r"(\d+ days?,? )?\d+:\d\d:\d\d([.]\d+)?"


@dataclass(frozen=True)
class Times:
    """Dates and durations are in seconds. Offsets keep steps that a float since 1970 would lose."""

    offsets: Floats
    origin: float = 0.0
    are_dates: bool = False  # Then the origin is counted from 1970, in UTC if there is a zone.

    @classmethod
    def of(cls, given: Any, n: int) -> "Times":
        import pandas as pd

        if isinstance(given, Times):
            return given
        shape = np.shape(given)
        if shape not in ((n,), (n, 1)):
            held = f"{shape[0]:,} times" if len(shape) == 1 else f"the shape {shape}"
            if not shape:
                held = f"{given!r}. Give the column itself, and leave it out of X"
            raise InputError(_TIME, f" must hold one time for each of the {n:,} rows, not {held}.")
        if np.ma.is_masked(given):
            _refuse_gaps(np.ma.getmaskarray(given))
        is_plain = not isinstance(given, pd.Series | pd.Index | list | tuple) or len(shape) > 1
        column = pd.Series(np.asarray(given).ravel() if is_plain else given).reset_index(drop=True)
        if isinstance(column.dtype, pd.CategoricalDtype):
            column = column.astype(object)
        if isinstance(column.dtype, pd.PeriodDtype):
            column = column.dt.to_timestamp()
        _refuse_gaps(column.isna().to_numpy())
        column = column.infer_objects()
        if column.dtype.kind not in "iufmM":
            column = _parsed(column.astype(str).str.strip())

        if column.dtype.kind in "iuf":
            _refuse_gaps(~np.isfinite(column.to_numpy(float)))
            wide = column.to_numpy(f"{column.dtype.kind}8")  # A narrow difference may overflow.
            return cls((wide - wide.min()).astype(float), float(wide.min()))
        first = column.min()
        are_dates = column.dtype.kind == "M"
        origin = first.timestamp() if are_dates else first.total_seconds()
        return cls(((column - first) / pd.Timedelta(seconds=1)).to_numpy(float), origin, are_dates)

    @property
    def values(self) -> Floats:
        return self.origin + self.offsets

    def take(self, rows: Ints | range) -> "Times":
        chosen = slice(rows.start, rows.stop) if isinstance(rows, range) else rows
        return replace(self, offsets=self.offsets[chosen])


def _refuse_gaps(is_missing: Any) -> None:
    if is_missing.any():
        cell = Cell(int(np.argmax(is_missing)), is_first=True)
        raise InputError(_TIME, " is missing", cell, ". Every row needs one.")


def _day_first(text: Any) -> list[bool]:
    """Whether the day may come before the month: no, yes, or either."""
    if text[:1].str.match(r"\d{4}").all():
        return [False]
    is_day = text.str.extract(r"^(\d\d?)\D(\d\d?)\D").astype(float).max() > 12
    return [bool(is_day[0])] if is_day.any() else [False, True]


def _parsed(text: Any) -> Any:
    import pandas as pd

    _refuse_gaps((text == "").to_numpy())
    if pd.to_numeric(text[:1], errors="coerce").notna().all():
        readings = [pd.to_numeric(text, errors="coerce")]
    elif text[:1].str.fullmatch(_CLOCK).all():
        readings = [pd.to_timedelta(text, errors="coerce")]
    elif text[:1].str.match(r"\d{4}-").all():
        readings = [pd.to_datetime(text, errors="coerce", utc=True, format="ISO8601")]
    else:
        with warnings.catch_warnings():  # pandas warns of the very ambiguity that is settled below.
            warnings.simplefilter("ignore", UserWarning)
            readings = [
                pd.to_datetime(text, errors="coerce", utc=True, dayfirst=own)
                for own in _day_first(text)
            ]
    whole = [reading for reading in readings if reading.notna().all()]
    if not whole:
        row = max(int(np.argmax(reading.isna())) for reading in readings)
        why = ", which is no number or date, or not written as the first row is."
        raise InputError(_TIME, f' holds "{text[row]}"', Cell(row), why)
    if not whole[0].diff().equals(whole[-1].diff()):
        raise InputError(
            _TIME,
            f' holds dates such as "{text[0]}", which may begin with the day or with the month. '
            "Write them as year-month-day.",
        )
    return whole[0]
