"""Charts as SVG. A report has up to hundreds, which matplotlib would take seconds to draw."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from .._util.types import Ints
from ..plot._charts import Chart, Mark, Scale
from ..plot._names import shorten
from .markup import Html, tag

# In tenths of a pixel, so that coordinates are short integers.
_HEIGHT, _RIGHT, _BOTTOM, _BETWEEN, _LINE, _LETTER = 2000, 120, 420, 260, 190, 84
_DOTTED = ("dots", "alone", "mean points")


def chart_card(chart: Chart, *more: Html) -> Html:
    name = tag("b", chart.up.column.name, title=chart.up.column.name)
    return tag("figure", tag("figcaption", name, tag("span", chart.remark), *more), svg([chart]))


def svg(charts: list[Chart], width: int = 3200, keys: Sequence[tuple[str, str]] = ()) -> Html:
    """Side by side, on the first one's upward axis; above a legend of names and colours."""
    up = charts[0].up
    places, labels = up.ticks()
    labels = [shorten(label, 15) for label in labels]
    height = max(_HEIGHT, _BOTTOM + _LINE * len(up.column.levels))
    left, base = 100 + _LETTER * max([3, *map(len, labels)]), height - _BOTTOM
    y = up, base, 220 if up.shared_date else 60  # The year stands above the chart.
    each, rules = (width - left - _RIGHT + _BETWEEN) // len(charts), _pixels(places, *y)
    parts = [tag("text", up.shared_date, x=0, y=130, class_="start")] * bool(up.shared_date)
    for at, text in zip(rules, labels, strict=True):
        parts.append(tag("text", text, x=left - 60, y=at + 35, class_="end"))
    for number, chart in enumerate(charts):
        start, end = left + number * each, left + (number + 1) * each - _BETWEEN
        parts.append(tag("path", d="".join(f"M{start} {at}H{end}" for at in rules), class_="grid"))
        parts += [_path(mark, (chart.across, start, end), y) for mark in chart.marks]
        parts += _across_axis(chart.across, start, end, base)
    each = min(2400, (width - left) // max(len(keys), 1))
    for rank, (name, colour) in enumerate(keys):
        at, name = left + rank * each, shorten(name, each // 80 - 2)
        parts.append(tag("path", d=f"M{at} {height + 80}h140", stroke=colour, class_="key"))
        parts.append(tag("text", name, x=at + 190, y=height + 120, class_="start"))
    return tag("svg", *parts, viewBox=f"0 0 {width} {height + 180 * bool(keys)}", class_="chart")


def _pixels(values: Any, scale: Scale, start: int, end: int) -> Ints:
    along = (values - scale.low) / (scale.high - scale.low)
    return np.rint(start + along.clip(0, 1) * (end - start)).astype(np.int64)


def _path(mark: Mark, x: tuple[Scale, int, int], y: tuple[Scale, int, int]) -> Html:
    drawn = ~np.isnan(mark.x)
    moves = np.where(np.r_[False, drawn[:-1]][drawn], " ", "M")
    step = "M{1} {2}h0" if mark.kind in _DOTTED else "{}{} {}"
    path = "".join(map(step.format, moves, _pixels(mark.x[drawn], *x), _pixels(mark.y[drawn], *y)))
    return tag("path", d=path, class_=mark.kind, **({"stroke": mark.colour} if mark.colour else {}))


def _across_axis(x: Scale, start: int, end: int, base: int) -> list[Html]:
    places, labels = x.ticks()
    ticks = _pixels(places, x, start, end)
    axis = f"M{start} {base}H{end}" + "".join(f"M{at} {base}v40" for at in ticks)
    title = ", ".join(filter(None, [x.column.label, x.shared_date]))
    if len(title) > (room := (end - start) // 66):
        title = x.shared_date or shorten(x.column.label, room)
    return [
        tag("path", d=axis, class_="axis"),
        *(tag("text", text, x=at, y=base + 170) for at, text in zip(ticks, labels, strict=True)),
        tag("text", title, x=(start + end) // 2, y=base + _BOTTOM - 70, class_="across"),
    ]
