"""The part of the command's figure that shows each factor against time."""

from collections.abc import Sequence

import numpy as np
from matplotlib.axes import Axes
from matplotlib.colors import to_rgb
from matplotlib.figure import SubFigure
from matplotlib.lines import Line2D

from .._util.types import Bools, Floats
from ._dates import mark_dates
from ._names import literal
from ._panels import DISTINCT
from ._traces import TimeAxis, Trace

_TICKS_IN_ALL, _MOST_LISTED = 8, 10
_PALENESS = 0.7


def draw_over_time(
    figure: SubFigure,
    time_axis: TimeAxis,
    factors: Floats,
    labels: Sequence[str],
    periodic: Bools,
    shown: Bools,
) -> None:
    """A row of axes for each factor, and a column for each spell."""
    spells, remark = time_axis.spells(shown)
    grid = figure.subplots(len(labels), len(spells), sharex="col", sharey="row", squeeze=False)
    drawn = sorted({run.recording for spell in spells for run in spell.runs})
    colours = {code: DISTINCT[rank % len(DISTINCT)] for rank, code in enumerate(drawn)}
    for row, factor, label, is_angle in zip(grid, factors.T, labels, periodic, strict=False):
        row[0].set_ylabel(label.replace(" (", "\n("))
        for axes, spell in zip(row, spells, strict=True):
            axes.spines[["top", "right"]].set_visible(False)
            for trace in spell.traces(factor, bool(is_angle), len(spells)):
                _draw_trace(axes, trace, colours[trace.recording])
    for axes, spell in zip(grid[-1], spells, strict=True):
        axes.set_xlim(spell.low, spell.high)
        most, name = max(2, _TICKS_IN_ALL // len(spells)), literal(time_axis.time.name)
        if time_axis.time.are_dates:
            name = f"{name}\n{mark_dates(axes.xaxis, most)}".strip()
        else:
            axes.locator_params(axis="x", nbins=most)
        axes.set_xlabel(name)
    if remark:
        figure.suptitle(remark, fontsize="medium")
    if 1 < len(drawn) <= _MOST_LISTED:
        handles = [Line2D([], [], color=colours[code]) for code in drawn]
        names = [literal(time_axis.recordings.names[code], 20) for code in drawn]
        figure.legend(handles, names, loc="outside lower center", ncols=4, frameon=False)


def _draw_trace(axes: Axes, trace: Trace, colour: str) -> None:
    if trace.ranges is not None:
        # Opaque, since translucent lines would darken where they overlap.
        red, green, blue = (_PALENESS + (1 - _PALENESS) * part for part in to_rgb(colour))
        low, high = trace.ranges
        axes.vlines(trace.times, low, high, [(red, green, blue)], linewidth=1, zorder=1)
    breaks = np.flatnonzero(trace.starts)[1:]
    line = (np.insert(own, breaks, np.nan) for own in (trace.times, trace.means))
    axes.plot(*line, color=colour, linewidth=0.8)
    axes.scatter(trace.times[trace.alone], trace.means[trace.alone], 3, colour, linewidths=0)
