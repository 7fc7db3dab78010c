"""The ways in which some text or digits can be read as dates or as a clock."""

import re
from typing import Any

import pandas as pd
from pandas.tseries.api import guess_datetime_format

# Each has a year of four digits before one of two, since the first that fits every row is taken.
_DIGITS = {
    6: ("%Y%m", "%y%m%d", "%H%M%S"),
    8: ("%Y%m%d",),
    10: ("%Y%m%d%H", "%y%m%d%H%M"),
    12: ("%Y%m%d%H%M", "%y%m%d%H%M%S"),
    14: ("%Y%m%d%H%M%S",),
}
_DATE = re.compile(r"(?i)(?<![\d:])(\d{4}|\d\d?)([-/. ])(\d\d?|[a-z]{3})\2(\d{4}|\d\d?)(?!\d)")
_CLOCK = re.compile(r"(\d+ days?,? )?\d+:\d\d(:\d\d)?([.,]\d+)?")
# pandas reads these as durations, which may pass 24 hours or 60 minutes.
_DURATIONS = {"h:mm:ss": ("", ""), "h:mm": ("", ":00"), "mm:ss": ("0:", "")}


def text_formats(text: Any) -> list[str]:
    """Every form that the first row could have."""
    first = text.iloc[0]
    if clock := _CLOCK.fullmatch(first):
        return ["h:mm:ss"] if clock[2] else ["mm:ss"] if clock[3] else ["h:mm", "mm:ss"]
    if (date := _DATE.search(first)) is None:
        is_clock = re.fullmatch(r"(?i)[\d:.]+ ?[ap]m|\d\d?(\.\d\d){2}", first)
        return [_clock_format(first) if is_clock else guess_datetime_format(first) or "ISO8601"]
    start, mark, middle, end = date.groups()
    if len(start) == 4:
        orders = ["Ymd"]
    elif middle.isalpha():
        orders = ["dmY" if len(end) == 4 else "dmy"]
    else:
        orders = ["dmY", "mdY"] if len(end) == 4 else ["dmy", "mdy", "ymd"]
    month = "b" if middle.isalpha() else "m"
    dates = [mark.join(f"%{field}" for field in order.replace("m", month)) for order in orders]
    before, after = _clock_format(first[: date.start()]), _clock_format(first[date.end() :])
    # ISO dates may differ in precision from row to row.
    return ["ISO8601"] * (dates == ["%Y-%m-%d"]) + [before + own + after for own in dates]


def digit_formats(numbers: Any) -> list[str]:
    """The forms of dates that whole numbers such as 20240130 could have."""
    are_digits = numbers.min() >= 0 and (numbers % 1 == 0).all()
    formats = _DIGITS.get(len(f"{numbers.max():.0f}"), ()) if are_digits else ()
    century = f"{numbers.min():.0f}"[:2]
    return [own for own in formats if "%Y" not in own or century in ("19", "20")]


def as_digits(numbers: Any, least_width: int = 0) -> Any:
    """As text, with the leading zeros that a number cannot keep."""
    text = numbers.astype("int64").astype(str)
    return text.str.zfill(max(text.str.len().max(), least_width))


def read_stamps(text: Any, form: str) -> Any:
    """Dates in UTC, or durations if the form has no date. A cell that does not fit is NaT."""
    if form in _DURATIONS:
        before, after = _DURATIONS[form]
        return pd.to_timedelta(before + text.str.replace(",", ".") + after, errors="coerce")
    dates = pd.to_datetime(text, format=form, errors="coerce", utc=True)
    if dates.hasnans:  # Loggers end a day at 24:00.
        midnights = text[dates.isna()].str.replace(r"^(.*[ T])24\b", r"\g<1>00", regex=True)
        ends = pd.to_datetime(midnights, format=form, errors="coerce", utc=True)
        dates = dates.fillna(ends + pd.Timedelta(1, "D"))
    return dates if re.search("ISO|%[YymbBdj]", form) else dates - dates.dt.normalize()


def as_dates(cells: Any, form: str) -> Any:
    """An array of text or digits as dates, with NaT for a gap; or None if they are not all so."""
    column = pd.Series(cells).replace("", None).dropna()
    if cells.dtype.kind in "iuf" and len(column) and (column % 1 == 0).all():
        column = as_digits(column)
    if not (len(column) and isinstance(column.iloc[0], str)):
        return None
    for some in (column[:1], column):  # Most columns fail at once.
        if (dates := read_stamps(some, form)).hasnans or dates.dtype.kind != "M":
            return None
    return dates.dt.tz_convert(None).reindex(range(len(cells))).to_numpy()


def period_of(form: str) -> int:
    """The seconds after which a clock of this form starts again."""
    return 86_400 if re.search("h:|%[HI]", form) else 3600


def _clock_format(clock: str) -> str:
    clock = re.sub(r"(Z|[+-]\d\d:?\d\d)$", "%z", clock)
    clock, is_half_day = re.subn(r"(?i)[ap]m\b", "%p", clock)
    fields = iter(("%I" if is_half_day else "%H", "%M", "%S", "%f"))
    return re.sub(r"\d+", lambda digits: next(fields, digits[0]), clock)
