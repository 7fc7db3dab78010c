"""The forms in which times may come, and those that are refused."""

from datetime import datetime

import numpy as np
import pandas as pd
import pytest

import isofactor as iso
from isofactor._util.times import Times
from made_recordings import NAMED, noisy_billiard

N = 400
X = noisy_billiard(N)[0]
MINUTES = np.arange(N)
# Clocks in Berlin go back at three that night.
LOCAL = pd.date_range("2024-10-27 00:00", periods=N, freq="min", tz="Europe/Berlin")
NAIVE = pd.date_range("2024-01-12 22:00", periods=N, freq="min")
FORMS = {
    "range": range(0, 60 * N, 60),
    "a column": 60.0 * MINUTES[:, None],
    "narrow integers": (60 * MINUTES - 3000).astype(np.int16),
    "nullable integers": pd.array(60 * MINUTES, "Int64"),
    "numbers as text": list(map(str, 60 * MINUTES)),
    "datetime64": NAIVE.to_numpy().astype("datetime64[m]"),
    "with a zone": LOCAL,
    "a series with an index of its own": pd.Series(LOCAL, MINUTES[::-1]),
    "text with two offsets": LOCAL.astype(str).to_numpy(),
    "datetimes with two offsets": [datetime.fromisoformat(str(own)) for own in LOCAL],
    "day first": NAIVE.strftime("%d/%m/%Y %H:%M"),
    "month first": NAIVE.strftime("%m/%d/%Y %I:%M %p"),
    "durations": pd.to_timedelta(MINUTES, "min"),
    "durations as text": pd.to_timedelta(MINUTES, "min").astype(str),
    "a clock": LOCAL.tz_convert("UTC").shift(3, "h").time,
    "a clock past midnight": NAIVE.strftime("%H:%M:%S"),
    "hours and minutes past midnight": NAIVE.strftime("%H:%M"),
    "a clock with AM and PM": NAIVE.strftime("%I:%M:%S %p"),
    "minutes and seconds": [f"{minute % 60:02}:00.0" for minute in MINUTES],
    "minutes beyond the hour": [f"{minute}:00,0" for minute in MINUTES],
    "digits": NAIVE.strftime("%Y%m%d%H%M%S").astype("int64"),
    "digits as floats": NAIVE.strftime("%Y%m%d%H%M").astype(float),
    "digits as text, with a short year": NAIVE.strftime("%y%m%d%H%M"),
    "a clock as digits": NAIVE.strftime("%H%M%S").astype("int64"),
    "midnight as 24:00": NAIVE.strftime("%Y-%m-%d %H:%M").str.replace("13 00:00", "12 24:00"),
    "the same, day first": NAIVE.strftime("%d.%m.%Y %H:%M").str.replace(
        "13.01.2024 00:00", "12.01.2024 24:00"
    ),
    "dots in the clock": NAIVE.strftime("%d/%m/%Y %H.%M.%S"),
    "a month's name": NAIVE.strftime("%d-%b-%y %H:%M"),
    "the clock first": NAIVE.strftime("%H:%M %d/%m/%Y"),
    "periods": NAIVE.to_period("min"),
    "categories": pd.Series(NAIVE).astype("category"),
}


def fitted(time, rows=X, **beside):
    return iso.Disentangler(**NAMED).fit_transform(rows, time=time, **beside)


pytestmark = pytest.mark.filterwarnings("ignore::isofactor.VerdictWarning")


@pytest.mark.parametrize("form", FORMS)
def test_every_form_gives_the_same_seconds(form):
    np.testing.assert_array_equal(Times.of(FORMS[form], N).offsets, 60 * MINUTES)


DAYS = pd.date_range("2025-03-14", periods=60)


@pytest.mark.parametrize("form", ["%y-%m-%d", "%d/%m/%y", "%m/%d/%y", "%y.%m.%d", "%Y%m%d"])
@pytest.mark.parametrize("order", [1, -1])
def test_the_reading_that_keeps_the_rows_in_order_is_taken(form, order):
    times = Times.of(DAYS[::order].strftime(form), 60)
    np.testing.assert_array_equal(times.values, Times.of(DAYS[::order], 60).values)


def test_a_stated_or_remembered_form_settles_a_doubt():
    text, right = DAYS[:5].strftime("%y/%m/%d"), Times.of(DAYS[:5], 5).values
    with pytest.raises(ValueError, match=r"25 March 2014.*14 March 2025.*time_format"):
        Times.of(text, 5)
    np.testing.assert_array_equal(Times.of(text, 5, form="%y/%m/%d").values, right)
    fit = Times.of(DAYS.strftime("%y/%m/%d"), 60)
    np.testing.assert_array_equal(Times.of(text, 5, like=fit).values, right)


def test_later_numbers_are_no_dates_if_those_of_the_fit_were_none():
    fit = Times.of(20_240_000 + np.arange(100), 100)
    assert Times.of(20_240_101 + np.arange(3), 3, like=fit).offsets.tolist() == [0, 1, 2]


def test_working_hours_of_several_days_stay_apart_and_a_late_row_is_no_new_day():
    when = pd.date_range("2025-03-14", periods=72 * 6, freq="10min")
    when = when[when.indexer_between_time("09:00", "16:00")]
    when = when[[0, 1, 3, 2, *range(4, len(when))]]
    found = Times.of(when.strftime("%H:%M"), len(when))
    np.testing.assert_array_equal(found.offsets, Times.of(when, len(when)).offsets)


def test_integers_keep_their_steps_at_any_size():
    assert Times.of(1_700_000_000_000_000_000 + MINUTES, N).offsets.tolist() == MINUTES.tolist()
    assert Times.of(np.array([-100, 100], np.int8), 2).offsets.tolist() == [0, 200]


@pytest.mark.parametrize("time", [LOCAL, LOCAL.asi8, MINUTES / 1e6 - 5, 1.7e9 + MINUTES / 30])
def test_the_unit_and_origin_do_not_matter(time):
    np.testing.assert_allclose(fitted(time), fitted(MINUTES), atol=1e-3)


def with_cell(times, value):
    return [*times[:7], value, *times[8:]]


@pytest.mark.parametrize(
    ("time", "message"),
    [
        (with_cell(MINUTES, 3), "repeats that of an earlier row, first at row 7.*trial"),
        (LOCAL.tz_localize(None), "first at row 180.*clocks went back"),
        (with_cell(MINUTES, np.nan), "missing, first at row 7"),
        (with_cell(MINUTES, np.inf), "missing, first at row 7"),
        (with_cell(NAIVE, pd.NaT), "missing, first at row 7"),
        (with_cell(NAIVE.astype(str), " "), "missing, first at row 7"),
        (np.ma.masked_equal(MINUTES, 7), "missing, first at row 7"),
        (with_cell(NAIVE.astype(str), "noon"), 'holds "noon" at row 7'),
        (np.random.default_rng(0).permutation(NAIVE.strftime("%H:%M")), "midnight.*time_format"),
        (MINUTES > 3, "no number or date"),
        (MINUTES[1:], "each of the 400 rows, not 399 times"),
        ("clock", "Give the column itself"),
        (
            pd.date_range("2024-01-01", periods=N, freq="5min").strftime("%d/%m/%y %H:%M"),
            "month.*time_format",
        ),
    ],
)
def test_bad_times_are_refused_by_their_row(time, message):
    with pytest.raises(ValueError, match=message):
        fitted(time)
