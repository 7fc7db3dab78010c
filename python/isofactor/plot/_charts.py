"""Charts of one variable against another, as marks that matplotlib or the report's SVG draws."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Any, NamedTuple

import numpy as np

from .._explain.factors import Column
from .._util.angles import wrap
from .._util.types import Floats, Ints
from ._dates import date_ticks

MOST_DOTS = 500
_DAY = 86_400


@dataclass(frozen=True)
class Scale:
    column: Column
    low: float
    high: float
    most_ticks: float = 5.5

    @classmethod
    def over(cls, column: Column) -> "Scale":
        if column.levels:
            return cls(column, -0.5, len(column.levels) - 0.5)
        ends = float(np.nanmin(column.values)), float(np.nanmax(column.values))
        low, high = (-np.pi, np.pi) if column.periodic else ends
        margin = 0.03 * (high - low) or (_DAY if column.are_dates else 0.5 * abs(high)) or 0.5
        return cls(column, low - margin, high + margin)

    @property
    def shared_date(self) -> str:
        """The part of the date that the ticks leave out."""
        are_dates = self.column.are_dates
        return date_ticks(self.low, self.high, int(self.most_ticks))[2] if are_dates else ""

    def ticks(self) -> tuple[Floats, Sequence[str]]:
        if self.column.levels:
            return np.arange(len(self.column.levels), dtype=float), self.column.levels
        if self.column.periodic:
            return np.array([-np.pi, 0, np.pi]), ["-π", "0", "π"]
        if self.column.are_dates:
            return date_ticks(self.low, self.high, int(self.most_ticks))[:2]
        rough = (self.high - self.low) / self.most_ticks
        unit = 10 ** np.floor(np.log10(rough))
        step = next(unit * times for times in (1, 2, 5, 10) if unit * times >= rough)
        values = np.arange(np.ceil(self.low / step), np.floor(self.high / step) + 1) * step + 0.0
        digits = max(6, int(np.log10(max(abs(self.low), abs(self.high)) / step)) + 2)
        return values, [f"{value:.{digits}g}" for value in values]


class Mark(NamedTuple):
    """Dots, or a line that stops at each NaN. The report's style sheet names the same kinds."""

    kind: str
    x: Floats
    y: Floats
    colour: str | None = None

    @classmethod
    def bars(cls, kind: str, x: Any, y: Any, to_x: Any, to_y: Any) -> "Mark":
        """Separate straight lines."""
        ends = np.array(np.broadcast_arrays(x, to_x, np.nan, y, to_y, np.nan)).reshape(2, 3, -1)
        return cls(kind, ends[0].T.ravel(), ends[1].T.ravel())


class Chart(NamedTuple):
    across: Scale
    up: Scale
    marks: list[Mark]
    remark: str = ""


def against(factor: Column, column: Column, remark: str, classes: Ints | None = None) -> Chart:
    """Dots with a curve for each of the `classes`, or boxes if one of the two holds categories."""
    classes = (np.zeros(len(factor.values), int) if classes is None else classes)[column.present]
    factor, column = (_occurring(own.take(column.present)) for own in (factor, column))
    dots = np.random.default_rng(0).permutation(len(column.values))[:MOST_DOTS]
    marks, up = [Mark("dots", scattered(factor)[dots], scattered(column, 1)[dots])], column
    if column.levels and not factor.levels:
        marks = _boxes(factor, column)
    elif factor.levels and not column.levels:
        marks = [Mark(kind, y, x) for kind, x, y, _ in _boxes(column, factor)]
        up = replace(column, values=np.concatenate([own.y for own in marks]))
    elif not factor.levels:
        for rows in (classes == own for own in np.unique(classes)):
            sizes = np.bincount(bins := factor.take(rows).bins)
            x, y = (np.bincount(bins, own.values[rows]) / sizes for own in (factor, column))
            marks.append(Mark("mean", x, y))
        up = replace(column, values=np.concatenate([own.y for own in marks]))
    return Chart(Scale.over(factor), upwards(up), marks, remark)


def upwards(column: Column) -> Scale:
    """Categories are read from the top."""
    scale = Scale.over(column)
    return replace(scale, low=scale.high, high=scale.low) if column.levels else scale


def scattered(column: Column, seed: int = 0) -> Floats:
    """The values, with each class spread over a stripe so that its dots can be told apart."""
    spread = np.random.default_rng(seed).uniform(-0.3, 0.3, len(column.values))
    return column.values + spread if column.levels else column.values


def _occurring(column: Column) -> Column:
    if not column.levels:
        return column
    kept, values = np.unique(column.values, return_inverse=True)
    return replace(column, values=values * 1.0, levels=[column.levels[int(k)] for k in kept])


def _boxes(numbers: Column, classes: Column) -> list[Mark]:
    """For each class, the middle 90% and the middle half of the numbers, and their median."""
    marks = []
    for at in range(len(classes.levels)):
        values = numbers.values[classes.values == at]
        if numbers.periodic:
            # Cut the circle opposite the mean, or a group astride ±π would seem to be everywhere.
            centre = np.angle(np.exp(1j * values).mean())
            values = centre + wrap(values - centre)
        ends = np.quantile(values, [0.05, 0.95, 0.25, 0.75, 0.5])
        *spans, median = wrap(ends) if numbers.periodic else ends
        for kind, low, high in zip(("whisker", "box"), spans[::2], spans[1::2], strict=True):
            starts, stops = (low, high) if low <= high else ([low, -np.pi], [np.pi, high])
            marks.append(Mark.bars(kind, starts, at, stops, at))
        marks.append(Mark.bars("mean", median, at - 0.25, median, at + 0.25))
    return marks
