"""Filters over time, and distances in the metric of the steps."""

import numpy as np
import pytest
from scipy.ndimage import gaussian_filter1d

from isofactor import _core

RANDOM = np.random.default_rng(0)
VALUES = RANDOM.normal(size=(300, 3))
EVEN, UNEVEN = np.arange(300.0), RANDOM.uniform(0.1, 2, 300).cumsum()
# Other rows enter and leave the reach of a row as a burst goes on.
BURSTS = np.repeat([0.2, 0.012, 0.15, 0.003, 0.1], [40, 65, 65, 100, 30]).cumsum() + UNEVEN / 1e3
RUNS = np.repeat(np.arange(4, dtype=np.int32), [150, 1, 9, 140])
POINTS, STEPS = RANDOM.normal(size=(60, 4)), RANDOM.normal(size=(60, 2, 4)) * [3, 2, 0.1, 0.1]
LISTS = RANDOM.integers(0, 60, (60, 12), np.int32)


@pytest.mark.parametrize("width", [0.6, 2.0, 8.0])
def test_smoothing_even_times_is_scipys_filter_in_each_run(width):
    found = _core.smoothed_in_time(VALUES, EVEN, RUNS, width, True, 2)
    how = {"mode": "constant", "radius": int(_core.KERNEL_REACH * width), "axis": 0}
    for run in range(4):
        own = VALUES[run == RUNS]
        sums, weights = (gaussian_filter1d(x, width, **how) for x in (own, np.ones_like(own)))
        np.testing.assert_allclose(found[run == RUNS], sums / weights, atol=1e-12)


@pytest.mark.parametrize("own", [True, False])
@pytest.mark.parametrize("times", [UNEVEN, BURSTS], ids=["uneven", "bursts"])
def test_smoothing_uneven_times(own, times):
    apart = np.subtract.outer(times, times) / 1.5
    weights = np.exp(-(apart**2) / 2) * (abs(apart) <= 3.5) * np.equal.outer(RUNS, RUNS)
    np.fill_diagonal(weights, own)
    with np.errstate(invalid="ignore"):
        expected = weights @ VALUES / weights.sum(axis=1, keepdims=True)
    found = _core.smoothed_in_time(VALUES, times, RUNS, 1.5, own, 3)
    np.testing.assert_allclose(found, expected, atol=1e-12)
    assert np.isnan(found[150]).all() != own


@pytest.mark.parametrize("shift", [-7.3, -0.01, 0, 2.5, 1e9])
def test_shifting_interpolates_within_a_run(shift):
    found = _core.shifted_in_time(VALUES, UNEVEN, RUNS, shift, 3)
    for run in range(4):
        times, own = UNEVEN[run == RUNS], VALUES[run == RUNS]
        expected = [np.interp(times + shift, times, column, np.nan, np.nan) for column in own.T]
        np.testing.assert_allclose(found[run == RUNS].T, expected, atol=1e-12)


def test_a_shift_by_whole_steps_reaches_the_end_despite_rounding():
    found = _core.shifted_in_time(VALUES, EVEN * 0.1, 0 * RUNS, 3 * 0.1, 1)
    np.testing.assert_allclose(found[:-3], VALUES[3:], atol=1e-9)
    assert np.isnan(found[-3:]).all()


def test_step_distances():
    nearby = STEPS[LISTS[:, :9]].reshape(60, -1, 4)
    variances, axes = np.linalg.eigh(nearby.transpose(0, 2, 1) @ nearby / 18)
    variances = np.maximum(variances, variances[:, [2]] / 2)
    metrics = (axes / variances[:, None]) @ axes.transpose(0, 2, 1)
    offsets, both = POINTS[LISTS] - POINTS[:, None], (metrics[:, None] + metrics[LISTS]) / 2
    expected = np.sqrt(np.einsum("nki,nkij,nkj->nk", offsets, both, offsets))
    found = _core.step_distances(POINTS, STEPS.reshape(60, -1), LISTS, 9, 2, 2)
    np.testing.assert_allclose(found, expected, atol=1e-12)


def test_points_that_never_move_are_at_finite_distances():
    assert np.isfinite(_core.step_distances(POINTS, np.zeros((60, 4)), LISTS, 9, 2, 1)).all()


@pytest.mark.parametrize(
    "call",
    [
        lambda: _core.smoothed_in_time(VALUES, EVEN[1:], RUNS, 1, True, 1),
        lambda: _core.smoothed_in_time(VALUES, EVEN, RUNS[1:], 1, True, 1),
        lambda: _core.smoothed_in_time(VALUES, -EVEN, RUNS, 1, True, 1),
        lambda: _core.smoothed_in_time(VALUES, EVEN, -RUNS, 1, True, 1),
        lambda: _core.smoothed_in_time(VALUES, EVEN, RUNS, 0, True, 1),
        lambda: _core.smoothed_in_time(VALUES, EVEN, RUNS, np.nan, True, 1),
        lambda: _core.shifted_in_time(VALUES, np.r_[EVEN[1:], np.inf], RUNS, 1, 1),
        lambda: _core.shifted_in_time(VALUES, EVEN, RUNS, np.nan, 1),
        lambda: _core.step_distances(POINTS, np.ones((59, 4)), LISTS, 9, 2, 1),
        lambda: _core.step_distances(POINTS, np.ones((60, 6)), LISTS, 9, 2, 1),
        lambda: _core.step_distances(POINTS, np.ones((60, 0)), LISTS, 9, 2, 1),
        lambda: _core.step_distances(POINTS[:, :0], POINTS, LISTS, 9, 2, 1),
        lambda: _core.step_distances(POINTS, POINTS, LISTS + 1, 9, 2, 1),
        lambda: _core.step_distances(POINTS, POINTS, LISTS[1:], 9, 2, 1),
        lambda: _core.step_distances(POINTS, POINTS, LISTS, 13, 2, 1),
        lambda: _core.step_distances(POINTS, POINTS, LISTS, 0, 2, 1),
        lambda: _core.step_distances(POINTS, POINTS, LISTS, 9, 5, 1),
    ],
)
def test_bad_arguments_are_refused(call):
    with pytest.raises(ValueError, match=r"\w"):
        call()
