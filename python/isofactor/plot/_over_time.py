"""Each factor against time."""

from typing import NamedTuple

import numpy as np

from .._explain.factors import Column
from .._util.types import Bools
from ._charts import Chart, Mark, Scale, upwards
from ._panels import DISTINCT
from ._traces import TimeAxis, Trace

_MOST_LISTED = 10


class OverTime(NamedTuple):
    charts: list[list[Chart]]  # A row for each factor, and a column for each spell.
    keys: list[tuple[str, str]]  # The recordings' names and colours, if a legend can tell them.
    remark: str

    @classmethod
    def of(cls, axis: TimeAxis, factors: list[Column], shown: Bools, ticks: int) -> "OverTime":
        spells, remark = axis.spells(shown)
        drawn = sorted({run.recording for spell in spells for run in spell.runs})
        colours = {code: DISTINCT[rank % len(DISTINCT)] for rank, code in enumerate(drawn)}
        across = [
            Scale(axis.time, own.low, own.high, max(2, ticks // len(spells))) for own in spells
        ]
        charts = [
            [
                Chart(x, upwards(own.take(shown)), _marks(spell.traces(own, len(spells)), colours))
                for x, spell in zip(across, spells, strict=True)
            ]
            for own in factors
        ]
        keys = [(axis.recordings.names[code], colour) for code, colour in colours.items()]
        return cls(charts, keys if 1 < len(keys) <= _MOST_LISTED else [], remark)


def _marks(traces: list[Trace], colours: dict[int, str]) -> list[Mark]:
    bands, lines = [], []
    for own in traces:
        colour, times, means, alone = colours[own.recording], own.times, own.means, own.alone
        if own.ranges is not None:
            band = Mark.bars("band", times, own.ranges[0], times, own.ranges[1])
            bands.append(band._replace(colour=colour))
        breaks = np.flatnonzero(own.starts[~alone])[1:]
        x, y = (np.insert(each[~alone], breaks, np.nan) for each in (times, means))
        lines += [Mark("trace", x, y, colour), Mark("alone", times[alone], means[alone], colour)]
    return [mark for mark in bands + lines if len(mark.x)]
