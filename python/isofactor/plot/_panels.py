"""What matplotlib draws into one pair of axes."""

from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.collections import PathCollection
from matplotlib.colors import to_rgba_array
from matplotlib.lines import Line2D

from .._explain.factors import Column, association
from ._charts import Chart, Scale, scattered, upwards
from ._names import literal

_COLOUR_MAPS = ("viridis", "plasma", "cividis")
# The report's script has the same colours, and its style sheet the same marks.
DISTINCT = (
    *("#1f77b4", "#ff7f0e", "#2ca02c", "#9467bd", "#8c564b", "#e377c2", "#17becf", "#bcbd22"),
    *("#393b79", "#d62728", "#aec7e8", "#ffbb78", "#98df8a", "#c5b0d5", "#c49c94", "#f7b6d2"),
    *("#9edae5", "#637939", "#ff9896", "#555555"),
)
_MISSING = "#c9ced4"
_MARKS: dict[str, dict[str, Any]] = {
    "dots": {"color": "#9dbbd9", "linestyle": "", "marker": ".", "markersize": 3},
    "mean": {"color": "#123f6d", "linewidth": 1.8},
    "whisker": {"color": "#6f95bd", "linewidth": 1.2},
    "box": {"color": "#9dbbd9", "linewidth": 9, "solid_capstyle": "butt"},
    "band": {"linewidth": 1, "alpha": 0.3},
    "trace": {"linewidth": 0.8},
    "alone": {"linestyle": "", "marker": ".", "markersize": 1.5},
}
_MOST_VECTOR_DOTS = 10_000  # More are one picture in a PDF or SVG, which then opens quickly.


def draw_chart(axes: Axes, chart: Chart) -> None:
    for kind, x, y, colour in chart.marks:
        axes.plot(x, y, **dict[str, Any](color=colour) | _MARKS[kind])
    axes.set(xlim=(chart.across.low, chart.across.high), ylim=(chart.up.low, chart.up.high))
    axes.set_title(chart.remark, fontsize="medium", loc="left")
    _name_axes(axes, chart.across, chart.up)


def draw_dots(
    axes: Axes, x: Column, y: Column, colour: Column | None, number: int = 0
) -> PathCollection:
    """In random order, so that no group hides another. `number` chooses the colour map."""
    n, paint = len(x.values), dict[str, Any](color=DISTINCT[0])
    order = np.random.default_rng(0).permutation(n)
    if colour is not None and colour.levels:
        table = to_rgba_array([*np.resize(DISTINCT, len(colour.levels)), _MISSING])
        paint = {"c": table[np.nan_to_num(colour.values[order], nan=-1).astype(int)]}
    elif colour is not None:
        order = np.flatnonzero(colour.present)
        paint = {"c": colour.values[order], "cmap": _COLOUR_MAPS[number % len(_COLOUR_MAPS)]}
    _name_axes(axes, Scale.over(x), upwards(y))
    axes.yaxis.set_inverted(bool(y.levels))
    size, places = float(np.clip(8000 / n, 1, 14)), (scattered(x)[order], scattered(y, 1)[order])
    return axes.scatter(*places, size, linewidths=0, rasterized=n > _MOST_VECTOR_DOTS, **paint)


def draw_coloured(axes: Axes, factors: list[Column], column: Column, number: int) -> PathCollection:
    """The two factors that follow the column most closely; a single one against the column."""
    shares = [association(column, factor) for factor in factors]
    shown = [factors[j] for j in np.sort(np.argsort(np.negative(shares), kind="stable")[:2])]
    return draw_dots(axes, shown[0], [*shown, column][1], column, number)


def keys_of(column: Column | None) -> list[tuple[str, str]]:
    """Past the last distinct colour, a legend would tell nothing apart."""
    if column is None:
        return []
    missing = [("missing", _MISSING)] * (not column.present.all())
    return [*zip(column.levels, DISTINCT, strict=False), *missing]


def draw_legend(owner: Any, keys: list[tuple[str, str]], **placement: Any) -> None:
    dots = [Line2D([], [], color=colour, marker="o", linestyle="") for _, colour in keys]
    names = [literal(name) for name, _ in keys]
    if keys:
        owner.legend(dots, names, frameon=False, fontsize="small", handletextpad=0, **placement)


def name_axis(axis: Any, scale: Scale) -> str:
    """Sets the ticks where matplotlib's own would be wrong, and returns the label."""
    column = scale.column
    if column.levels or column.periodic or column.are_dates:
        places, labels = scale.ticks()
        axis.set_ticks(places, [literal(label, 20) for label in labels])
    name = literal(column.label)
    return ", ".join(filter(None, [name, column.doubt, scale.shared_date]))


def _name_axes(axes: Axes, across: Scale, up: Scale) -> None:
    axes.set(xlabel=name_axis(axes.xaxis, across), ylabel=name_axis(axes.yaxis, up))
    axes.spines[["top", "right"]].set_visible(False)


def draw_curves(
    axes: Axes, curves: Mapping[str, Sequence[float]], title: str, colours: Sequence[str]
) -> None:
    """One loss term by epoch. A run keeps its colour in every panel, by its place in `colours`."""
    for name, values in curves.items():
        marker = "." if len(values) < 10 else ""
        epochs = np.arange(1, len(values) + 1)
        axes.plot(epochs, values, label=name, marker=marker, color=f"C{colours.index(name)}")
    axes.set(xlabel="epoch", yscale="log", title=title)
    axes.locator_params(axis="x", integer=True)
    axes.spines[["top", "right"]].set_visible(False)
