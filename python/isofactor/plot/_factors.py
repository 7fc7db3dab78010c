"""Figures of the factors: against each other and against time, or coloured by other columns."""

from itertools import combinations
from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure, SubFigure
from matplotlib.offsetbox import AnnotationBbox, OffsetImage

from .._explain.factors import Column
from .._explain.rows import Described
from .._util.subsets import random_subset
from ._charts import Scale
from ._images import Images, are_images
from ._names import literal
from ._over_time import OverTime
from ._panels import draw_chart, draw_coloured, draw_dots, draw_legend, keys_of, name_axis
from ._traces import TimeAxis

_MOST_FACTORS, _MOST_DOTS = 5, 50_000
_TIME_INCHES, _TIME_TICKS = 7.0, 7
_THUMBNAILS_ACROSS, _THUMBNAIL_POINTS = 5, 38
_PANELS_ACROSS, _LEGEND_ROWS = 4, 11


def draw_factors(figure: Figure, described: Described, pictured: Described, title: str) -> Figure:
    """A panel for each pair, and for each against time. `pictured` may hold fewer of the rows."""
    factors, n = described.factors[:_MOST_FACTORS], len(described.codes)
    axis = TimeAxis.of(described)
    has_pairs = len(factors) > 1 or axis is None
    if (d := len(described.factors)) > len(factors):
        title += f"\nthe first {len(factors)} of {d} factors"
    if has_pairs and (drawn := min(n, _MOST_DOTS)) < described.n_given:
        title += f"\n{drawn:,} samples drawn at random" + " for the dots" * bool(axis)
    side = max(5.0, 2.4 * (len(factors) - 1))
    widths = [side] * has_pairs + [_TIME_INCHES] * (axis is not None)
    figure.set_size_inches(sum(widths), side * (0.9 if has_pairs else 0.7))
    figure.suptitle(title.strip())
    parts = figure.subfigures(1, len(widths), squeeze=False, width_ratios=widths)[0]
    if has_pairs:
        _draw_pairs(parts[0], described)
    if axis is not None:
        _draw_over_time(parts[-1], OverTime.of(axis, factors, ~described.outliers, _TIME_TICKS))
    if len(factors) <= 2 and are_images(np.shape(pictured.samples)[1:]):
        rows = np.arange(len(pictured.codes)) if pictured.rows is None else pictured.rows
        places = np.column_stack([pictured.codes, rows])[:, :2]
        if not has_pairs and (own := TimeAxis.of(pictured)):
            places = np.column_stack([own.time.values, pictured.codes])
        if has_pairs or len(figure.axes) == 1:
            _add_thumbnails(figure.axes[0], places, pictured)
    return figure


def draw_columns(figure: Figure, factors: list[Column], columns: list[Column]) -> Figure:
    """A panel for each column, in its colours."""
    rows, across = -(-len(columns) // _PANELS_ACROSS), min(len(columns), _PANELS_ACROSS)
    inches = 4.0
    for number, column in enumerate(columns):
        axes = figure.add_subplot(rows, across, number + 1, title=literal(column.name))
        dots = draw_coloured(axes, factors, column, number)
        if not column.levels:
            bar = figure.colorbar(dots)
            name_axis(bar.ax.yaxis, scale := Scale(column, *dots.get_clim(), most_ticks=6))
            bar.set_label(scale.shared_date)
        elif len(factors) > 1:
            count = len(column.levels) // _LEGEND_ROWS + 1
            draw_legend(axes, keys_of(column), loc=6, bbox_to_anchor=(1, 0.5), ncols=count)
            letters = max(len(literal(level)) for level in column.levels)
            inches = max(inches, 3.3 + count * (0.45 + 0.07 * letters))
    figure.set_size_inches(inches * across, 3.3 * rows)
    return figure


def _draw_pairs(figure: SubFigure, described: Described) -> None:
    """Coloured by the pieces, or by a factor that is a category."""
    shown, n = described.factors[:_MOST_FACTORS], len(described.codes)
    if len(shown) == 1:
        rows = np.arange(n) if described.rows is None else described.rows
        shown.append(Column("row of the input", rows * 1.0))
    colour = next((factor for factor in described.factors if factor.levels), None)
    if colour is None and described.piece.any():
        levels = list(map(str, range(described.piece.max() + 1)))
        colour = Column("piece", described.piece * 1.0, levels)
    some = np.sort(random_subset(n, _MOST_DOTS, 0))
    usual, odd = some[~described.outliers[some]], some[described.outliers[some]]
    grid = figure.add_gridspec(len(shown) - 1, len(shown) - 1)
    for (j, x), (k, y) in combinations(enumerate(shown), 2):
        axes = figure.add_subplot(grid[k - 1, j])
        draw_dots(axes, x.take(usual), y.take(usual), colour and colour.take(usual))
        axes.plot(x.values[odd], y.values[odd], "kx", markersize=4)
        axes.margins(0.08)
        axes.label_outer()
    keys = [(f"{colour.name}: {name}", own) for name, own in keys_of(colour)] if colour else []
    draw_legend(figure, keys, loc="outside lower center", ncols=4)
    if len(odd):
        figure.axes[0].set_title("Crosses are outliers", loc="right", fontsize="small")


def _draw_over_time(figure: SubFigure, over_time: OverTime) -> None:
    grid = figure.subplots(len(over_time.charts), len(over_time.charts[0]), squeeze=False)
    for row, charts in zip(grid, over_time.charts, strict=True):
        for axes, chart in zip(row, charts, strict=True):
            draw_chart(axes, chart)
            axes.set_ylabel(axes.get_ylabel().replace(", ", "\n").replace(" (", "\n("))
            axes.set_xlabel(axes.get_xlabel().replace(", ", "\n"))
            axes.label_outer()
    figure.suptitle(over_time.remark, fontsize="medium")
    draw_legend(figure, over_time.keys, loc="outside lower center", ncols=4)


def _add_thumbnails(axes: Axes, places: Any, pictured: Described) -> None:
    """Show the images nearest to the nodes of a grid, so that the eye can name each factor."""
    rows = np.flatnonzero(~pictured.outliers)
    spread = np.ptp(places[rows], axis=0)
    on_grid = (places[rows] - places[rows].min(axis=0)) / np.where(spread > 0, spread, 1)
    on_grid *= _THUMBNAILS_ACROSS - 1
    chosen: list[int] = []
    for index in np.argsort(np.abs(on_grid - on_grid.round()).max(axis=1))[:5000]:
        if all(np.abs(on_grid[index] - on_grid[other]).max() > 0.7 for other in chosen):
            chosen.append(index)
    images = Images.scaled(pictured.samples, rows[chosen])
    for row in rows[chosen]:
        pixels = images.picture(row, size := images.size(128))
        box = OffsetImage(pixels, zoom=_THUMBNAIL_POINTS / max(size), cmap="gray")
        box.get_children()[0].set(clim=(0, 255))
        axes.add_artist(AnnotationBbox(box, tuple(places[row]), frameon=False))
