"""Smoothing, slow directions, the metric of the steps and lags: each helps, or does no harm."""

import numpy as np
import pytest
from scipy import sparse

import isofactor as iso
from isofactor.datasets import make_gene_sets, make_recording, make_swiss_roll
from made_recordings import (
    NAMED,
    billiard,
    noisy_billiard,
    oscillator,
    phase_agreement,
    score,
    turned,
    walks,
)

pytestmark = pytest.mark.filterwarnings("ignore::isofactor.VerdictWarning")

N = 1200
TIME = np.arange(N)


def fit(X, time=TIME, d=2, batch=None, **settings):
    return iso.Disentangler(d, **{"n_jobs": 1} | settings).fit(X, time=time, batch=batch)


def test_noise_averages_out():
    X, Z = noisy_billiard(noise=0.15)
    assert score(fit(X, **NAMED), Z) > 0.95 > 0.85 > score(fit(X, None, **NAMED), Z)


def test_uneven_times_with_gaps_in_any_order():
    rng = np.random.default_rng(0)
    kept = np.flatnonzero((rng.random(3000) < 0.6) & (np.arange(3000) % 500 > 100))
    X, Z = (own[kept] for own in noisy_billiard(3000, noise=0.12))
    order = rng.permutation(len(kept))
    ordered, shuffled = (
        fit(X, kept, **NAMED),
        fit(
            X[order],
            kept[order],
            **NAMED,
        ),
    )
    assert score(ordered, Z) > score(fit(X, None, **NAMED), Z) + 0.03
    assert score(shuffled, ordered.embedding_[order]) > 0.995


@pytest.mark.parametrize("lags", [0, 3])
def test_nothing_is_joined_across_a_gap(lags):
    X, time = noisy_billiard()[0], TIME + 10 * (TIME >= 600)
    model = fit(X, time, lags=lags, **NAMED)
    alone = model.transform(X[:600], time=time[:600])
    np.testing.assert_allclose(alone, model.embedding_[:600], atol=1e-9)
    assert abs(model.transform(X, time=TIME) - model.embedding_)[599].max() > 1e-3


@pytest.mark.parametrize("lags", [0, 3])
def test_a_glitch_spoils_no_other_row(lags):
    X, Z = noisy_billiard()
    glitches = [100, 500, 501, 502]
    X[glitches, 3] = -999
    model = fit(X, lags=lags, **NAMED)
    assert np.flatnonzero(model.outliers_).tolist() == glitches
    assert lags or score(np.delete(model.embedding_, glitches, 0), np.delete(Z, glitches, 0)) > 0.98


FAST = {
    "white": np.random.default_rng(3).random(N),
    "period 3": np.sin(2 * np.pi * TIME / 3.0137) / 2,
    "period 8": np.sin(2 * np.pi * TIME / 8.0137) / 2,
}


@pytest.mark.parametrize("bend", [0, 0.6])
@pytest.mark.parametrize("kind", FAST)
def test_a_fast_factor_is_not_smoothed_away(kind, bend):
    Z = np.column_stack([billiard(N)[:, 0], FAST[kind] - FAST[kind].mean()])
    X = turned(np.column_stack([Z * [1, 0.7], bend * (Z[:, 0] - 0.5) * Z[:, 1]]), noise=0.03)
    found = fit(X, **NAMED).embedding_
    assert max(score(column, Z[:, 1]) for column in found.T) > 0.96


def test_a_fast_factor_in_counts_is_kept():
    Z = np.column_stack([billiard(N)[:, 0], FAST["white"]])
    rates = 8 * np.exp(-((Z[:, :, None] - np.linspace(0, 1, 25)) ** 2) / 0.08).reshape(N, -1)
    assert score(fit(np.random.default_rng(0).poisson(rates)), Z) > 0.97


@pytest.mark.parametrize("is_mixed", [False, True])
def test_a_quiet_slow_signal_is_found_under_loud_white_noise(is_mixed):
    Z = billiard(N)
    X = np.hstack([Z * [1, 0.7], np.random.default_rng(0).normal(size=(N, 6)) * np.arange(1, 7)])
    assert score(fit(turned(X, 8) if is_mixed else X, **NAMED), Z) > 0.97


def test_a_signal_too_faint_to_show_from_one_row_to_the_next():
    Z = billiard(600)[np.repeat(np.arange(0, 600, 2), 10)]
    model = fit(turned(Z * [1, 0.8], 60, noise=0.5), np.arange(3000), **NAMED)
    assert score(model, Z) > 0.8


def test_the_columns_stay_once_white_directions_are_dropped():
    Z, rng = billiard(N), np.random.default_rng(0)
    model = fit(np.hstack([turned(Z * [1, 0.7], 6, 0.01), rng.normal(size=(N, 6))]))
    assert model._views.output_shape == (12,)
    assert score(model, Z) > 0.97


@pytest.mark.parametrize("settings", [{"method": "hlle"}, {"method": "ltsa", "n_neighbors": 20}])
def test_steps_undo_a_mixing_that_is_far_from_isometric(settings):
    X, Z = make_recording(2000, speed=0.07)
    model = fit(X, np.arange(2000), view="raw", **settings)
    assert (model.method_, model.candidates_[0]["variant"]) == (settings["method"], "steps")
    assert score(model, Z) > max(0.98, score(fit(X, None, view="raw", **settings), Z) + 0.015)


@pytest.mark.parametrize("make", [make_swiss_roll, make_gene_sets])
def test_an_order_that_says_nothing_changes_nothing(make):
    X = make(N)[0]
    np.testing.assert_array_equal(fit(X).embedding_, fit(X, None).embedding_)


def test_factors_that_move_together_come_to_no_harm():
    steps = np.random.default_rng(5).normal(size=(N, 2)) @ [[0.12, 0.08], [0, 0.09]]
    Z = np.abs(steps.cumsum(axis=0) % 2 - 1)
    X = turned(Z * [1, 0.7], noise=0.003)
    assert score(fit(X, **NAMED), Z) > score(fit(X, None, **NAMED), Z) - 0.005


@pytest.mark.parametrize("lags", ["auto", 12])
def test_lags_give_the_phase_of_one_noisy_channel(lags):
    x, phase = oscillator()
    model = fit(x, d=1, lags=lags)
    assert model.periodic_.all()
    assert phase_agreement(model.embedding_, phase) > 0.97
    later, phase = oscillator(200, seed=1)
    assert phase_agreement(model.transform(later, time=range(200)), phase) > 0.97


def test_automatic_lags_leave_white_rows_alone():
    X = make_swiss_roll(N)[0]
    with pytest.warns(UserWarning, match="No lags were used"):
        model = fit(X, lags="auto", **NAMED)
    np.testing.assert_array_equal(model.embedding_, fit(X, None, **NAMED).embedding_)


@pytest.mark.parametrize(
    ("time", "lags", "message"),
    [(None, 2, "lags needs time"), (TIME, -1, "lags"), (TIME, 900, "Ask for fewer")],
)
def test_lags_that_cannot_be_had(time, lags, message):
    with pytest.raises(ValueError, match=message):
        fit(oscillator()[0], time, 1, lags=lags)


@pytest.mark.parametrize("lags", [0, "auto"])
def test_several_recordings_with_offsets_of_their_own(lags):
    (x, phase), (X, Z), labels = oscillator(noise=0.1), noisy_billiard(), TIME // 400
    if lags:
        model = fit(x + 5 * labels[:, None], TIME % 400, 1, labels, lags=lags)
        assert phase_agreement(model.embedding_, phase) > 0.98
    else:
        assert score(fit(X + labels[:, None], TIME % 400, 2, labels, **NAMED), Z) > 0.97


def test_sparse_counts():
    angle = np.random.default_rng(0).normal(scale=0.15, size=N).cumsum()
    rates = 0.6 * np.exp(3 * np.cos(angle[:, None] - np.linspace(0, 6.2, 40)) - 3)
    counts = np.random.default_rng(1).poisson(rates)
    model = fit(sparse.csr_array(counts), d=1, periodic=1)
    assert model.view_ == "sqrt"
    assert phase_agreement(model.embedding_, angle) > 0.93
    np.testing.assert_allclose(model.transform(counts, time=TIME), model.embedding_, atol=1e-3)


def test_gaps_constant_columns_and_a_named_view():
    X, Z = noisy_billiard(noise=0.1)
    X[np.random.default_rng(0).random(X.shape) < 0.05] = np.nan
    X = np.column_stack([X, np.ones(N)])
    model = fit(X, missing="fill", view="standardize", **NAMED)
    assert score(model, Z) > 0.95
    assert model.inverse_transform(model.embedding_[:3]).shape == (3, 13)


def test_the_number_of_factors_is_counted():
    X, Z = noisy_billiard(noise=0.05)
    model = fit(X, d="auto")
    assert model.n_components_ == 2
    assert score(model, Z) > 0.98


@pytest.mark.parametrize("pieces", ["each", "align"])
@pytest.mark.parametrize("stay", [1, 7, 600])
def test_pieces_are_not_blended_where_the_recording_jumps(pieces, stay):
    (X, Z), group = noisy_billiard(noise=0.02), TIME // stay % 2
    model = fit(np.column_stack([X, 4.0 * group]), pieces=pieces, **NAMED)
    assert score(model.piece_, group) == pytest.approx(1)
    assert score(model.embedding_[group == 0], Z[group == 0]) > 0.97


@pytest.mark.parametrize("n", [2, 5, 12, 40])
@pytest.mark.parametrize("lags", [0, "auto"])
def test_tiny_recordings_are_fitted_or_refused_clearly(n, lags, recwarn):
    for X in (turned(walks(n), noise=0.01), np.ones((n, 3))):
        try:
            assert np.isfinite(fit(X, range(n), 1, lags=lags).embedding_).all()
        except ValueError as error:
            assert type(error).__module__.startswith("isofactor"), error  # noqa: PT017
    assert not [own for own in recwarn if own.category is RuntimeWarning]


def test_threads_do_not_change_the_result():
    X = make_recording(N, speed=0.07, noise=0.03)[0]
    one, three = (fit(X, **NAMED | {"n_jobs": n}).embedding_ for n in (1, 3))
    np.testing.assert_array_equal(one, three)


def test_many_noisy_columns_in_no_order_have_no_slow_direction():
    X = iso.datasets.make_gene_sets(2000, n_factors=3, noise=0.1)[0]
    model, times = iso.Disentangler(3, **NAMED), np.random.default_rng(1).permutation(len(X))
    np.testing.assert_array_equal(model.fit_transform(X, time=times), model.fit_transform(X))
