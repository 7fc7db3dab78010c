"""Columns of dates, their ticks, and factors against time."""

from datetime import date
from io import BytesIO

import numpy as np
import pandas as pd
import pytest
from matplotlib.figure import Figure
from report_inputs import described

import isofactor as iso
from isofactor._util.recorded import Recorded
from isofactor.plot._columns import read_column
from isofactor.plot._dates import date_ticks
from isofactor.plot._factors import draw_factors
from isofactor.plot._traces import TimeAxis


def seconds(*texts):
    return [np.nan if text is None else pd.Timestamp(text).timestamp() for text in texts]


def traces(time, factor, batch=None, periodic=False):
    recorded = Recorded.of("t", time, batch, len(factor))
    rows = described(factor[:, None], _recorded=recorded, periodic_=[periodic])
    spells, remark = TimeAxis.of(rows).spells(np.ones(len(factor), bool))
    return [spell.traces(rows.factors[0], len(spells)) for spell in spells], remark


def lines(trace):
    return [part.tolist() for part in np.split(trace.times, np.flatnonzero(trace.starts)[1:])]


NOON = ["2024-03-30 12:00", None, "2024-03-31 12:00"]
BERLIN = pd.DatetimeIndex(NOON).tz_localize("Europe/Berlin")  # Its clocks go forward in between.
AT_FIRST_OFFSET = seconds(NOON[0], None, "2024-03-31 11:00")


@pytest.mark.parametrize(
    ("values", "name", "expected"),
    [
        (np.array(NOON, "M8[s]"), "when", seconds(*NOON)),
        (np.array([NOON[0], "", NOON[2]]), "when", seconds(*NOON)),
        (["30.03.2024 12:00", None, "31.03.2024 12:00"], "when", seconds(*NOON)),
        ([date(1960, 1, 2), None, date(1961, 1, 2)], "when", seconds("1960-1-2", None, "1961-1-2")),
        (BERLIN, "when (UTC+01:00)", AT_FIRST_OFFSET),
        ([f"{NOON[0]}:00+01:00", "", f"{NOON[2]}:00+02:00"], "when (UTC+01:00)", AT_FIRST_OFFSET),
        ([f"{NOON[0]}-0330", "", f"{NOON[2]}-0330"], "when (UTC-03:30)", seconds(*NOON)),
        (["2024-03-30T12:00Z", "", "2024-03-31T12:00Z"], "when (UTC)", seconds(*NOON)),
    ],
)
def test_dates_are_read_on_their_own_clock(values, name, expected):
    column = read_column("when", values)
    assert (column.name, column.are_dates) == (name, True)
    np.testing.assert_array_equal(column.values, expected)


def test_a_day_that_may_be_a_month_is_not_guessed():
    column = read_column("t", ["03/04/2024 10:00", "03/04/2024 10:30"])
    assert (column.name, column.values.tolist()) == ("t (hours from 03/04/2024 10:00)", [0, 0.5])


def test_durations_are_seconds():
    column = read_column("lag", pd.to_timedelta([1, 2], "min"))
    assert (column.name, column.values.tolist()) == ("lag (seconds)", [60, 120])


@pytest.mark.parametrize(
    "texts", [["May", "June"], ["1.2.3", "1.2.4"], ["2024-01-01", "?"], ["1/2/2024", "2/2/2024"]]
)
def test_text_that_is_not_clearly_dates_stays_text(texts):
    assert read_column("name", texts).levels == sorted(texts)


@pytest.mark.parametrize(
    ("ends", "labels", "shared"),
    [
        (("1987-06-01", "2024-01-01"), "1990,2000,2010,2020", ""),
        (("2023-10-20", "2024-02-10"), "Nov,Dec,2024,Feb", ""),
        (("2024-02-27 13:00", "2024-03-02"), "Feb 28,Feb 29,Mar 01,Mar 02", "2024"),
        (("1969-12-31 15:00", "1970-01-01 07:00"), "18:00,Jan 01,06:00", "from 1969-12-31"),
        (("2024-05-04 23:30", "2024-05-05 20:00"), "May 05,06:00,12:00,18:00", None),
        (
            ("2024-05-05 10:00:50", "2024-05-05 10:01:07"),
            "10:00:50,10:00:55,10:01:00,10:01:05",
            None,
        ),
        (("2024-05-05 10:00:00.1", "2024-05-05 10:00:01.2"), "10:00:00.500,10:00:01.000", None),
    ],
)
def test_ticks_fall_on_round_dates(ends, labels, shared):
    places, found, rest = date_ticks(*seconds(*ends), 4)
    assert (found, rest) == (labels.split(","), "2024-05-05" if shared is None else shared)
    assert seconds(ends[0]) <= places[:1] < places[-1:] <= seconds(ends[1])


def test_lines_follow_time_and_stop_at_gaps_and_between_recordings():
    time = np.r_[0:30, 45:50, 70, 10:14][::-1]
    ((first, second),), remark = traces(time, 2.0 * time, ["b"] * 4 + ["a"] * 36)
    assert lines(first) == [list(range(30)), list(range(45, 50)), [70]]
    assert first.times[first.alone].tolist() == [70]
    assert (lines(second), remark) == ([[10, 11, 12, 13]], "")
    np.testing.assert_array_equal(first.means, 2 * first.times)


def test_an_angle_is_not_joined_across_its_wrap():
    (((trace,),), _) = traces(np.arange(5), np.array([2, 3, -3, -2, 0.0]), periodic=True)
    assert lines(trace) == [[0, 1], [2, 3, 4]]


def test_recordings_far_apart_get_an_axis_each():
    spells, _ = traces(np.r_[0:50, 10_000:10_050], np.zeros(100))
    assert [(trace.times[0], trace.times[-1]) for (trace,) in spells] == [(0, 49), (10_000, 10_049)]


def test_many_rows_keep_their_extremes_and_their_gaps():
    time = np.r_[0:100_000, 150_000:250_000]
    factor = np.sin(time / 9000) + 7 * (time == 41_234)
    (((trace,),), _) = traces(time, factor)
    assert len(trace.times) < 1000
    assert trace.ranges.max() == factor.max()
    assert trace.times[trace.ranges[1].argmax()] == pytest.approx(41_234, abs=300)
    np.testing.assert_allclose(trace.means, np.sin(trace.times / 9000), atol=0.05)
    assert trace.times[trace.starts] == pytest.approx([0, 150_000], abs=300)


def test_too_many_recordings_at_once_are_counted():
    (drawn,), remark = traces(
        np.tile(np.arange(500), 40), np.zeros(20_000), np.arange(20_000) // 500
    )
    assert remark.startswith(f"{len(drawn)} of the 40 recordings")


@pytest.mark.parametrize(("d", "panels"), [(1, 1), (3, 6)])
def test_the_figure_has_each_factor_against_time_without_outliers(d, panels):
    factors, outliers = np.random.default_rng(0).random((48, d)), np.arange(48) == 7
    when = pd.date_range("2024-05-05 12:00", periods=48, freq="h", tz="Asia/Tokyo")
    diagnostics = iso.Diagnostics("doubtful", [], {}, ["trusted"] * (d - 1) + ["failed"])
    recorded = Recorded.of(r"$\x$", when, None, 48)
    rows = described(factors, outliers_=outliers, diagnostics_=diagnostics, _recorded=recorded)
    figure = draw_factors(Figure(layout="constrained"), rows, rows, "")
    figure.savefig(BytesIO())
    last = figure.subfigs[-1].axes[-1]
    assert (len(figure.axes), last.get_ylabel()) == (panels, f"factor_{d}\nfailed")
    np.testing.assert_array_equal(last.lines[0].get_ydata(), factors[~outliers, -1])
    assert "(UTC+09:00)" in last.get_xlabel()
    ticks = dict(
        zip((t.get_text() for t in last.get_xticklabels()), last.get_xticks(), strict=True)
    )
    assert ticks["May 06"] == last.lines[0].get_xdata()[11]
