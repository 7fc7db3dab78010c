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
    "periods": NAIVE.to_period("min"),
    "categories": pd.Series(NAIVE).astype("category"),
}


def fitted(time, rows=X, **beside):
    return iso.Disentangler(**NAMED).fit_transform(rows, time=time, **beside)


pytestmark = pytest.mark.filterwarnings("ignore::isofactor.VerdictWarning")


@pytest.mark.parametrize("form", FORMS)
def test_every_form_gives_the_same_seconds(form):
    np.testing.assert_array_equal(Times.of(FORMS[form], N).offsets, 60 * MINUTES)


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
        (with_cell(MINUTES, 3), "repeats that of an earlier row, first at row 7.*batch"),
        (LOCAL.tz_localize(None), "first at row 180.*clocks went back"),
        (with_cell(MINUTES, np.nan), "missing, first at row 7"),
        (with_cell(MINUTES, np.inf), "missing, first at row 7"),
        (with_cell(NAIVE, pd.NaT), "missing, first at row 7"),
        (with_cell(NAIVE.astype(str), " "), "missing, first at row 7"),
        (np.ma.masked_equal(MINUTES, 7), "missing, first at row 7"),
        (with_cell(NAIVE.astype(str), "noon"), 'holds "noon" at row 7'),
        (MINUTES > 3, "no number or date"),
        (MINUTES[1:], "each of the 400 rows, not 399 times"),
        ("clock", "Give the column itself"),
        (pd.date_range("2024-01-01", periods=N, freq="5min").strftime("%d/%m/%y %H:%M"), "month"),
    ],
)
def test_bad_times_are_refused_by_their_row(time, message):
    with pytest.raises(ValueError, match=message):
        fitted(time)
