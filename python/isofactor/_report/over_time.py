"""Each factor against time."""

from ..plot._over_time import OverTime
from ..plot._traces import TimeAxis
from .data import ReportData
from .markup import Html, join, note, tag
from .summary import badges
from .svg import svg

_WIDTH, _TICKS_IN_ALL, _MOST_FACTORS = 11_000, 12, 10
_INTRODUCTION = "No line crosses a long gap or joins two recordings, and outliers are left out."
_DENSE = (
    "Where the samples are closer than pixels, the line is their mean and the pale band their "
    "range; angles and classes are dots, of samples drawn at random."
)
_CUT = "The axis is cut at pauses that are longer than all the recorded time."


def time_section(data: ReportData) -> Html:
    described, factors = data.described, data.described.factors[:_MOST_FACTORS]
    if (axis := TimeAxis.of(described)) is None:
        return join()
    charts, keys, remark = OverTime.of(axis, factors, ~described.outliers, _TICKS_IN_ALL)
    points = sum(len(own.x) for chart in charts[0] for own in chart.marks if own.kind != "band")
    remarks = [
        _INTRODUCTION,
        _DENSE * bool(points < (~described.outliers).sum()),
        _CUT * (len(charts[0]) > 1),
        remark,
        f"These are the first {_MOST_FACTORS} factors." * (len(described.factors) > _MOST_FACTORS),
    ]
    figures = [
        tag("figure", tag("figcaption", tag("b", factor.label), badge), svg(row, _WIDTH, keys))
        for factor, badge, row in zip(factors, badges(data.model), charts, strict=False)
    ]
    heading = tag("h2", "The factors over time")
    return tag("section", heading, note(" ".join(filter(None, remarks))), *figures, id="time")
