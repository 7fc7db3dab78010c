"""Each factor against time."""

import numpy as np

from .._explain.factors import factor_name
from .._util.types import Floats
from ..plot._names import shorten
from ..plot._panels import DISTINCT
from ..plot._traces import Spell, TimeAxis, Trace
from .charts import BOTTOM, Scale, across_axis, upward_axis
from .data import ReportData
from .markup import Html, join, note, tag
from .summary import badges

_WIDTH, _HEIGHT, _LEFT, _RIGHT, _BETWEEN = 11_000, 1900, 420, 60, 260
_TICKS_IN_ALL, _MOST_LISTED, _MOST_FACTORS = 12, 10, 10
_INTRODUCTION = "No line crosses a long gap or joins two recordings, and outliers are left out."
_DENSE = (
    "Where the samples are closer than pixels, the line is their mean and the pale band their "
    "range; an angle is drawn as dots, of samples drawn at random."
)
_CUT = "The axis is cut at pauses that are longer than all the recorded time."


def time_section(data: ReportData) -> Html:
    model, time_axis = data.model, data.time_axis
    if time_axis is None:
        return join()
    if model._has_unrelated_pieces:
        time_axis = time_axis.by_piece(model.piece_)
    spells, remark = time_axis.spells(~model.outliers_)
    runs = [run for spell in spells for run in spell.runs]
    drawn = sorted({run.recording for run in runs})
    colours = {code: DISTINCT[rank % len(DISTINCT)] for rank, code in enumerate(drawn)}
    remarks = [
        _INTRODUCTION,
        _DENSE * any(len(run.cells) < len(run.rows) for run in runs),
        _CUT * (len(spells) > 1),
        remark,
        f"These are the first {_MOST_FACTORS} factors." * (model.n_components_ > _MOST_FACTORS),
    ]
    figures = []
    for j, badge in enumerate(badges(model)[:_MOST_FACTORS]):
        factor, periodic = model.embedding_[:, j], bool(model.periodic_[j])
        y = Scale.over(factor[~model.outliers_], _HEIGHT - BOTTOM, 60, periodic)
        caption = tag("figcaption", tag("b", factor_name(j) + " (radians)" * periodic), badge)
        figures.append(tag("figure", caption, _chart(time_axis, spells, factor, y, colours)))
    heading = tag("h2", "The factors over time")
    return tag("section", heading, note(" ".join(filter(None, remarks))), *figures, id="time")


def _chart(
    time_axis: TimeAxis, spells: list[Spell], factor: Floats, y: Scale, colours: dict[int, str]
) -> Html:
    each, marks = (_WIDTH - _LEFT - _RIGHT + _BETWEEN) // len(spells), []
    most = max(2, _TICKS_IN_ALL // len(spells))
    for number, spell in enumerate(spells):
        start, dated = _LEFT + number * each, time_axis.time.are_dates
        x = Scale(spell.low, spell.high, start, start + each - _BETWEEN, False, dated, most)
        marks += upward_axis(y, x, is_labelled=number == 0)
        traces = spell.traces(factor, y.periodic, len(spells))
        marks += [_band(own, x, y, colours[own.recording]) for own in traces]
        marks += [_line(own, x, y, colours[own.recording]) for own in traces]
        marks += across_axis(x, _HEIGHT, time_axis.time.name)
    legend = _legend(time_axis, colours) if 1 < len(colours) <= _MOST_LISTED else []
    box = f"0 0 {_WIDTH} {_HEIGHT + 180 * bool(legend)}"
    return tag("svg", *marks, *legend, viewBox=box, class_="chart")


def _band(trace: Trace, x: Scale, y: Scale, colour: str) -> Html:
    if trace.ranges is None:
        return join()
    bars = zip(x(trace.times), *y(trace.ranges), strict=True)
    path = "".join(f"M{at} {low}V{high}" for at, low, high in bars)
    return tag("path", d=path, stroke=colour, class_="band")


def _line(trace: Trace, x: Scale, y: Scale, colour: str) -> Html:
    across, up, alone = x(trace.times), y(trace.means), trace.alone
    moves = np.where(trace.starts, "M", " ")
    line = "".join(map("{}{} {}".format, moves[~alone], across[~alone], up[~alone]))
    dots = "".join(map("M{} {}h0".format, across[alone], up[alone]))
    return join(
        tag("path", d=line, stroke=colour, class_="trace") if line else "",
        tag("path", d=dots, stroke=colour, class_="alone") if dots else "",
    )


def _legend(time_axis: TimeAxis, colours: dict[int, str]) -> list[Html]:
    each, marks = min(2400, (_WIDTH - _LEFT) // len(colours)), []
    for rank, (code, colour) in enumerate(colours.items()):
        left, name = _LEFT + rank * each, shorten(time_axis.recordings.names[code], each // 80 - 2)
        marks += [
            tag("path", d=f"M{left} {_HEIGHT + 80}h140", stroke=colour, class_="key"),
            tag("text", name, x=left + 190, y=_HEIGHT + 120, class_="start"),
        ]
    return marks
