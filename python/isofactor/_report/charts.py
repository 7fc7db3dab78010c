"""Small SVG charts of one variable against a factor, and the axes of any chart."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from .._explain.factors import Factor, equal_bins
from .._util.angles import wrap
from .._util.types import Floats, Ints
from ..plot._dates import date_ticks
from ..plot._names import shorten
from .markup import Html, tag

MOST_DOTS = 500
# In tenths of a pixel, so that coordinates are short integers.
_WIDTH, _HEIGHT, _RIGHT, BOTTOM, _LINE = 3200, 2000, 120, 420, 190


@dataclass(frozen=True)
class Scale:
    low: float
    high: float
    start: int
    end: int
    periodic: bool = False
    are_dates: bool = False
    most_ticks: float = 5.5

    @classmethod
    def over(cls, values: Floats, start: int, end: int, periodic: bool = False) -> "Scale":
        low, high = (-np.pi, np.pi) if periodic else (values.min(), values.max())
        margin = 0.03 * (high - low) or 0.5 * abs(high) or 0.5
        return cls(low - margin, high + margin, start, end, periodic)

    def __call__(self, values: Floats | float) -> Ints:
        along = (np.asarray(values) - self.low) / (self.high - self.low)
        return np.rint(self.start + along * (self.end - self.start)).astype(np.int64)

    @property
    def shared_date(self) -> str:
        """The part of the date that the ticks leave out."""
        return date_ticks(self.low, self.high, int(self.most_ticks))[2] if self.are_dates else ""

    def ticks(self) -> list[tuple[int, str]]:
        if self.periodic:
            return [(int(self(-np.pi)), "-π"), (int(self(0)), "0"), (int(self(np.pi)), "π")]
        if self.are_dates:
            places, labels, _ = date_ticks(self.low, self.high, int(self.most_ticks))
            return list(zip(self(places).tolist(), labels, strict=True))
        rough = (self.high - self.low) / self.most_ticks
        unit = 10 ** np.floor(np.log10(rough))
        step = next(unit * times for times in (1, 2, 5, 10) if unit * times >= rough)
        values = np.arange(np.ceil(self.low / step), np.floor(self.high / step) + 1) * step + 0.0
        digits = max(6, int(np.log10(max(abs(self.low), abs(self.high)) / step)) + 2)
        return [(int(self(value)), f"{value:.{digits}g}") for value in values]


def curve_chart(factor: Factor, values: Floats, are_dates: bool = False) -> Html:
    """Dots for samples, and a line through the means of bins along the factor."""
    present = ~np.isnan(values)
    along, values = factor.values[present], values[present]
    bins = equal_bins(along)
    centres, means = (np.bincount(bins, column) / np.bincount(bins) for column in (along, values))
    dots = np.random.default_rng(0).permutation(len(values))[:MOST_DOTS]

    y = Scale.over(np.r_[values[dots], means], _HEIGHT - BOTTOM, 60)
    if are_dates:
        low, high = (y.low, y.high) if np.ptp(values[dots]) else means[0] + np.array([-1e5, 1e5])
        y = Scale(low, high, y.start, 220, are_dates=True)  # The year stands above the chart.
    left = 100 + 84 * max(3, *(len(text) for _, text in y.ticks()))
    x = Scale.over(along, left, _WIDTH - _RIGHT, factor.periodic)
    scatter = "".join(f"M{a} {b}h0" for a, b in zip(x(along[dots]), y(values[dots]), strict=True))
    line = "M" + " ".join(f"{a} {b}" for a, b in zip(x(centres), y(means), strict=True))
    return _frame(
        factor,
        x,
        _HEIGHT,
        *upward_axis(y, x),
        tag("text", y.shared_date, x=0, y=130, class_="start") if y.shared_date else Html(),
        tag("path", d=scatter, class_="dots"),
        tag("path", d=line, class_="mean"),
    )


def box_chart(factor: Factor, codes: Ints, levels: list[str]) -> Html:
    """For each category the median, the middle half and the middle 90% of the factor."""
    shown = np.unique(codes[codes >= 0])
    height = max(_HEIGHT, BOTTOM + _LINE * len(shown))
    names = [shorten(levels[code], 15) for code in shown]
    left = 120 + 80 * max(map(len, names))
    x = Scale.over(factor.values, left, _WIDTH - _RIGHT, factor.periodic)
    marks = []
    for place, (code, name) in enumerate(zip(shown, names, strict=True)):
        y = int((place + 0.5) * (height - BOTTOM) / len(shown))
        values = factor.values[codes == code]
        low, lower, median, upper, high = _quantiles(values, factor.periodic)
        hint = tag("title", f"{levels[code]} (n = {len(values):,})")
        marks += [
            tag("text", name, hint, x=left - 60, y=y + 35, class_="end"),
            tag("path", d=_span(x, low, high, y), class_="whisker"),
            tag("path", d=_span(x, lower, upper, y), class_="box"),
            tag("path", d=f"M{x(_wrapped(x, median))} {y - 75}v150", class_="mean"),
        ]
    return _frame(factor, x, height, *marks)


def plain_chart(
    across: Floats, up: Floats, name: str, marks: Callable[[Scale, Scale], dict[str, str]]
) -> Html:
    """Axes that cover these values, and a path for each class that `marks` gives."""
    y = Scale.over(up, _HEIGHT - BOTTOM, 60)
    x = Scale.over(
        across, 100 + 84 * max(3, *(len(text) for _, text in y.ticks())), _WIDTH - _RIGHT
    )
    paths = [tag("path", d=path, class_=kind) for kind, path in marks(x, y).items()]
    parts = *upward_axis(y, x), *paths, *across_axis(x, _HEIGHT, name)
    return tag("svg", *parts, viewBox=f"0 0 {_WIDTH} {_HEIGHT}", class_="chart")


def _quantiles(values: Floats, periodic: bool) -> Floats:
    if periodic:
        # Cut the circle opposite the mean, or a group astride ±π would seem to be everywhere.
        centre = np.angle(np.exp(1j * values).mean())
        values = centre + np.angle(np.exp(1j * (values - centre)))
    return np.quantile(values, [0.05, 0.25, 0.5, 0.75, 0.95])


def _wrapped(x: Scale, value: float) -> float:
    return wrap(value) if x.periodic else value


def _span(x: Scale, low: float, high: float, y: int) -> str:
    low, high = _wrapped(x, low), _wrapped(x, high)
    parts = [(low, high)] if low <= high else [(low, np.pi), (-np.pi, high)]
    return "".join(f"M{x(start)} {y}H{x(end)}" for start, end in parts)


def upward_axis(y: Scale, x: Scale, is_labelled: bool = True) -> list[Html]:
    grid = tag("path", d="".join(f"M{x.start} {at}H{x.end}" for at, _ in y.ticks()), class_="grid")
    labels = [tag("text", text, x=x.start - 60, y=at + 35, class_="end") for at, text in y.ticks()]
    return [grid, *labels[: None if is_labelled else 0]]


def across_axis(x: Scale, height: int, name: str) -> list[Html]:
    base, ticks = height - BOTTOM, x.ticks()
    axis = f"M{x.start} {base}H{x.end}" + "".join(f"M{at} {base}v40" for at, _ in ticks)
    title = ", ".join(filter(None, [name, x.shared_date]))
    if len(title) > (room := (x.end - x.start) // 66):
        title = x.shared_date or shorten(name, room)
    return [
        tag("path", d=axis, class_="axis"),
        *(tag("text", text, x=at, y=base + 170) for at, text in ticks),
        tag("text", title, x=(x.start + x.end) // 2, y=height - 70, class_="across"),
    ]


def _frame(factor: Factor, x: Scale, height: int, *marks: Html) -> Html:
    axis = across_axis(x, height, factor.label)
    return tag("svg", *marks, *axis, viewBox=f"0 0 {_WIDTH} {height}", class_="chart")
