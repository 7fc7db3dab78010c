"""When each row was taken, from numbers, dates, durations or their text."""

import re
from collections.abc import Iterator
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
import pandas as pd

from .errors import InputError
from .messages import Cell, Setting
from .stamps import as_digits, digit_formats, period_of, read_stamps, text_formats
from .types import Floats, Ints

# So many usual steps end a run. Of times that fall at random, one step in a thousand is longer.
GAP = 10
# With a larger share of steps against the others, the rows are in no order. Shuffled, it is a half.
_MOST_TURNS = 0.3
_TIME = Setting("time")
_DAY_OR_MONTH_FIRST = [
    start + end for end in ("%y", "%Y", "%Y%H%M", "%Y%H%M%S") for start in ("%d%m", "%m%d")
]
_MONTHS = "jan|feb|mar|apr|may|jun|jul|aug|sep|oct|nov|dec"
_LONG_DATE = pd.Timestamp("2001-11-11 11:11:11")
_GIVE_FORMAT = (
    " State their form with ",
    Setting("time_format"),
    ', a pattern such as "%d/%m/%y %H:%M".',
)


@dataclass(frozen=True)
class Times:
    """Dates and durations are in seconds. Offsets keep steps that a float since 1970 would lose."""

    offsets: Floats
    origin: float = 0.0
    are_dates: bool = False  # Then the origin is counted from 1970, in UTC if there is a zone.
    form: str = ""  # The pattern by which text or digits were read.
    recordings: Ints | None = None  # A code for each row. Nothing is joined across two of them.

    @classmethod
    def of(
        cls,
        given: Any,
        n: int,
        recordings: Ints | None = None,
        form: str | None = None,
        like: "Times | None" = None,
    ) -> "Times":
        """`form` is the user's. Without one, that of the times of the fit (`like`) is preferred."""
        if isinstance(given, Times):
            return given
        column = time_column(given, n)
        is_stated, is_typed = bool(form), column.dtype.kind in "mM"
        column, form = (column, "") if is_typed else _parsed(column, recordings, form, like)
        if column.dtype.kind in "iuf":
            wide = column.to_numpy(f"{column.dtype.kind}8")  # A narrow difference may overflow.
            return cls((wide - wide.min()).astype(float), float(wide.min()), recordings=recordings)
        first = column.min()
        are_dates = column.dtype.kind == "M"
        origin = first.timestamp() if are_dates else first.total_seconds()
        offsets = ((column - first) / pd.Timedelta(1, "s")).to_numpy(float)
        if form and not are_dates and origin + offsets.max() <= period_of(form):
            offsets = _past_midnight(offsets, recordings, period_of(form), is_stated)
            offsets, origin = offsets - offsets.min(), origin + offsets.min()
        return cls(offsets, origin, are_dates, form, recordings)

    @property
    def values(self) -> Floats:
        return self.origin + self.offsets

    def take(self, rows: Ints | range) -> "Times":
        chosen = slice(rows.start, rows.stop) if isinstance(rows, range) else rows
        recordings = None if self.recordings is None else self.recordings[chosen]
        return replace(self, offsets=self.offsets[chosen], recordings=recordings)


def time_column(given: Any, n: int) -> Any:
    """A Series of numbers, dates, durations or text, with no gaps."""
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
    if column.dtype.kind in "iuf":
        _refuse_gaps(~np.isfinite(column.to_numpy(float)))
    elif column.dtype.kind not in "mM":
        column = column.astype(str).str.strip()
        _refuse_gaps((column == "").to_numpy())
    return column


def _refuse_gaps(is_missing: Any) -> None:
    if is_missing.any():
        cell = Cell(int(np.argmax(is_missing)), is_first=True)
        raise InputError(_TIME, " is missing", cell, ". Every row needs one.")


def _parsed(
    column: Any, recordings: Ints | None, stated: str | None, like: Times | None
) -> tuple[Any, str]:
    """Numbers or text as what they stand for, and the form in which they were read."""
    is_text = column.dtype.kind not in "iuf"
    if stated:
        is_whole = not is_text and (column % 1 == 0).all()
        return _only_reading(as_digits(column) if is_whole else column.astype(str), [stated], None)
    if is_text and pd.to_numeric(column[:1], errors="coerce").isna().all():
        forms, some = text_formats(column), column[:: 1 + len(column) // 200]
        if all(read_stamps(some, form).hasnans for form in forms):
            forms += _evident_formats(column[0])
        if like is not None and like.form in forms:
            forms = [like.form]
        return _only_reading(column, forms, recordings)
    numbers = pd.to_numeric(column, errors="coerce")
    _refuse_unread(column, [numbers])
    if not (numbers % 1 == 0).all():
        return numbers, ""
    forms = digit_formats(numbers) if like is None else [like.form] * bool(like.form)
    usual = next(_digit_readings(numbers, forms), (numbers, ""))
    if like is not None or _is_ordered(usual[0], recordings):
        return usual
    others = _digit_readings(numbers, [*forms, *_DAY_OR_MONTH_FIRST])
    return next((own for own in others if _is_ordered(own[0], recordings)), usual)


def _digit_readings(numbers: Any, forms: list[str]) -> Iterator[tuple[Any, str]]:
    """Those under which every one of these whole numbers is a date or a time."""
    for form in forms:
        width = len(_LONG_DATE.strftime(form)) if form in _DAY_OR_MONTH_FIRST else 6
        if form in _DAY_OR_MONTH_FIRST and not 10 ** (width - 2) < numbers.max() < 10**width:
            continue
        # A long column of plain numbers fails within its first rows, which spares it the rest.
        tries = (read_stamps(as_digits(own, width), form) for own in (numbers[:200], numbers))
        if all((reading := own).notna().all() for own in tries):
            yield reading, form


def _evident_formats(first: str) -> list[str]:
    """Any layout that has a whole year, and either starts with it or has no doubt of the month."""
    first = re.sub(r"(?<=:\d\d)( ?)(Z|[+-]\d\d:?\d\d)$", r"\1%z", first)
    first = re.sub(r"(?i)(mon|tue|wed|thu|fri|sat|sun)[a-z]*", "%A", first, count=1)
    first, is_named = re.subn(rf"(?i)({_MONTHS})[a-z]*", "%B", first, count=1)
    first, is_half_day = re.subn(r"(?i)(?<![a-z])[ap]m$", "%p", first)
    first = re.sub(r"^(19|20)\d{6}(\D)\d{6}(?!\d)", r"%Y%m%d\2%H%M%S", first)
    form = first if "%Y" in first else re.sub(r"(?<!\d)(19|20)\d\d(?!\d)", "%Y", first, count=1)
    n_before = len(re.findall(r"\d+", form.partition("%Y")[0]))
    # Other letters may mark a quarter or a week.
    if "%Y" not in form or (n_before > 1 and not is_named) or re.search(r"(?<!%)[A-SU-Za-z]", form):
        return []
    fields = ["%m"] * (not is_named) + ["%d", "%I" if is_half_day else "%H", "%M", "%S", "%f"]
    unused = (field for field in fields if field not in first)
    form = re.sub(r"\d+", lambda digits: next(unused, digits[0]), form)
    return [
        form.replace("%A", day).replace("%B", month)
        for day in ("%a", "%A")
        for month in ("%b", "%B")
    ]


def _is_ordered(times: Any, recordings: Ints | None) -> bool:
    steps = _steps(times - times.min(), recordings)
    return bool((steps >= 0).all() or (steps <= 0).all())


def _only_reading(text: Any, forms: list[str], recordings: Ints | None) -> tuple[Any, str]:
    """Of several readings, the one under which the rows are in order."""
    readings = {}
    for form in dict.fromkeys(forms):
        readings[form] = reading = read_stamps(text, form)
        if form == "ISO8601" and reading.notna().all():
            return reading, form
    _refuse_unread(text, list(readings.values()))
    whole = {form: own for form, own in readings.items() if own.notna().all()}
    if "h:mm" in whole:  # The two readings of 12:30 differ only in their unit.
        form = "mm:ss" if "mm:ss" in whole and whole["h:mm"].max().days else "h:mm"
        return whole[form], form
    ordered = [form for form, own in whole.items() if _is_ordered(own, recordings)]
    best, *others = ordered or whole
    for other in others:
        if not whole[best].diff().equals(whole[other].diff()):
            one, two = (f"{whole[form][0]:%d %B %Y} ({form})" for form in (best, other))
            doubt = f' holds dates such as "{text[0]}", which may be {one} or {two}.'
            why = " The order of the rows does not show which is the day, the month and the year."
            raise InputError(_TIME, doubt, why, *_GIVE_FORMAT)
    return whole[best], best


def _refuse_unread(text: Any, readings: list[Any]) -> None:
    if all(reading.hasnans for reading in readings):
        row = max(int(np.argmax(reading.isna())) for reading in readings)
        why = ", which is no number or date, or not written as the others are."
        raise InputError(_TIME, f' holds "{text[row]}"', Cell(row), why, *_GIVE_FORMAT)


def _steps(times: Any, recordings: Ints | None) -> Floats:
    """From the row before in the same recording, and 0 for the first of each."""
    seconds = pd.Series(times / pd.Timedelta(1, "s") if times.dtype.kind == "m" else times)
    steps = seconds.diff() if recordings is None else seconds.groupby(recordings).diff()
    return steps.fillna(0).to_numpy()


def _past_midnight(clock: Floats, recordings: Ints | None, period: int, is_stated: bool) -> Floats:
    """Where rows that are in order jump back, the clock has started again."""
    steps = _steps(clock, recordings)
    if not steps.any():
        return clock
    moves = steps[steps != 0]
    direction = np.sign(np.median(moves))
    # A small step back is only a row that came late.
    restarts = -direction * steps > min(period / 2, GAP * np.median(abs(moves)))
    if np.mean(direction * moves < 0) > _MOST_TURNS:
        if np.ptp(clock) > 0.9 * period and not is_stated:
            doubt = (
                " holds times of day in no order, which may pass midnight. Give the dates as well, "
                "or sort the rows. If they are all of one day, say so with "
            )
            raise InputError(_TIME, doubt, Setting("time_format"), ', such as "%H:%M:%S".')
        return clock
    turns = pd.Series(restarts).groupby(np.zeros(len(clock)) if recordings is None else recordings)
    return clock + direction * period * turns.cumsum().to_numpy()
