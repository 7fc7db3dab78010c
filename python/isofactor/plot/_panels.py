"""Panels that the public plots and the paper's figures share."""

from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.collections import PathCollection
from matplotlib.colors import to_rgba_array
from matplotlib.lines import Line2D
from scipy.stats import rankdata

from .._explain.variance import explained_share
from .._util.types import Floats, Ints
from ..metrics._columns import unit_columns
from ._columns import Categories
from ._names import literal

_COLOUR_MAPS = ("viridis", "plasma", "cividis")
# The report's script has the same colours.
DISTINCT = (
    *("#1f77b4", "#ff7f0e", "#2ca02c", "#9467bd", "#8c564b", "#e377c2", "#17becf", "#bcbd22"),
    *("#393b79", "#d62728", "#aec7e8", "#ffbb78", "#98df8a", "#c5b0d5", "#c49c94", "#f7b6d2"),
    *("#9edae5", "#637939", "#ff9896", "#555555"),
)
_MISSING = "#c9ced4"
_MOST_VECTOR_DOTS = 10_000  # More are one picture in a PDF or SVG, which then opens quickly.
_LEGEND_ROWS = 11


def draw_embedding(axes: Axes, found: Floats, true: Floats, number: int) -> PathCollection:
    """The found factors, coloured by the true factor `number`.

    Of more than two found factors, the two that follow that true factor most closely are shown.
    """
    shown = np.arange(found.shape[1])
    if len(shown) > 2:
        ranks = unit_columns(rankdata(np.column_stack([true[:, number], found]), axis=0))
        shown = np.sort(np.argsort(-np.abs(ranks[:, 0] @ ranks[:, 1:]))[:2])
    upwards = found[:, shown[1]] if len(shown) > 1 else true[:, number]
    colours = {"c": true[:, number], "cmap": _COLOUR_MAPS[number % len(_COLOUR_MAPS)]}
    return _scatter(axes, shown, found[:, shown[0]], upwards, "true factor", **colours)


def draw_categories(axes: Axes, found: Floats, column: Categories) -> None:
    """The two found factors that the categories explain best; a single one in a row for each."""
    shown, codes, random = np.arange(found.shape[1]), column.codes, np.random.default_rng(0)
    if len(shown) > 2:
        shares = [explained_share(own[column.present], codes[column.present]) for own in found.T]
        shown = np.sort(np.argsort(np.negative(shares), kind="stable")[:2])
    names = [*map(literal, column.levels), "missing"]
    colours = np.array([*DISTINCT[: len(column.levels)], _MISSING])
    listed = np.unique(codes % len(names))
    rows = np.searchsorted(listed, codes % len(names)) + random.uniform(-0.3, 0.3, len(codes))
    upwards = found[:, shown[1]] if len(shown) > 1 else rows
    order = random.permutation(len(codes))  # So that no category hides another.
    paint = to_rgba_array(colours.tolist())[codes[order]]
    _scatter(axes, shown, found[order, shown[0]], upwards[order], "", c=paint)
    if len(shown) == 1:
        axes.set_yticks(range(len(listed)), [names[code] for code in listed])
        axes.invert_yaxis()
        return
    axes.legend(
        [Line2D([], [], color=colours[code], marker="o", linestyle="") for code in listed],
        [names[code] for code in listed],
        loc="center left",
        bbox_to_anchor=(1, 0.5),
        ncols=legend_columns(column),
        frameon=False,
        fontsize="small",
        handletextpad=0,
        columnspacing=0.5,
    )


def legend_columns(column: Categories) -> int:
    return len(column.levels) // _LEGEND_ROWS + 1


def _scatter(
    axes: Axes, shown: Ints, across: Floats, upwards: Floats, alone: str, **colours: Any
) -> PathCollection:
    """`alone` names the upward axis if only one factor is shown."""
    axes.set_xlabel(f"factor {shown[0] + 1}")
    axes.set_ylabel(f"factor {shown[1] + 1}" if len(shown) > 1 else alone)
    axes.spines[["top", "right"]].set_visible(False)
    size, is_many = float(np.clip(6000 / len(across), 1, 12)), len(across) > _MOST_VECTOR_DOTS
    return axes.scatter(across, upwards, s=size, linewidths=0, rasterized=is_many, **colours)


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
