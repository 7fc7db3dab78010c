"""Ticks for seconds since 1970. The report's script has the same rules, for a plot that zooms."""

from typing import Any

import numpy as np

from .._util.types import Floats

_MINUTE, _HOUR, _DAY = 60, 3600, 86_400
_MONTH = 30.44 * _DAY
_COUNTS = {
    0.001: (1, 2, 5, 10, 20, 50, 100, 200, 500),
    1: (1, 2, 5, 10, 15, 30),
    _MINUTE: (1, 2, 5, 10, 15, 30),
    _HOUR: (1, 2, 3, 6, 12),
    _DAY: (1, 2, 4, 7, 14),
    _MONTH: (1, 2, 3, 6, 12, 24, 60, 120, 240, 600, 1200, 6000, 24_000),
}
_STEPS = [unit * count for unit, counts in _COUNTS.items() for count in counts]
_MONTHS = ("Jan", "Feb", "Mar", "Apr", "May", "Jun", "Jul", "Aug", "Sep", "Oct", "Nov", "Dec")


def date_ticks(low: float, high: float, most: int) -> tuple[Floats, list[str], str]:
    """Their places and labels, and the part of the date that the labels leave out."""
    step = next((step for step in _STEPS if step * most >= high - low), _STEPS[-1])
    if step < _MONTH:
        places = np.arange(np.ceil(low / step), np.floor(high / step) + 1) * step
    else:
        first, last = _instants([low, high]).astype("M8[M]")
        months = np.arange(first, last + 1)
        is_round = (months.astype(int) + 12 * 1970) % round(step / _MONTH) == 0
        places = months[is_round].astype("M8[s]").astype(float)
        places = places[places >= low]
    labels = [_label(text, step) for text in _instants(places).astype(str)]
    # By the ticks, since an axis's margin may reach into the day before.
    ends = _instants(places[[0, -1]] if len(places) else [low, high]).astype(str)
    start, end = (text[: 10 if step < _DAY else 4] for text in ends)
    if start == end:
        return places, labels, start
    return places, labels, "" if step >= _MONTH else f"from {start}"


def _instants(seconds: Any) -> Any:
    return np.rint(1000 * np.asarray(seconds)).astype(np.int64).astype("M8[ms]")


def _label(instant: str, step: float) -> str:
    date, clock = instant.split("T")
    year, month, day = date.rsplit("-", 2)
    if step >= _MONTH:
        return year if month == "01" else _MONTHS[int(month) - 1]
    if step >= _MINUTE and clock.startswith("00:00:00"):
        return f"{_MONTHS[int(month) - 1]} {day}"
    return clock[: 5 if step >= _MINUTE else 8 if step >= 1 else 12]
