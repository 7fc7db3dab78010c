"""Known values, against causes that the tests made."""

import pickle
from copy import deepcopy

import numpy as np
import pandas as pd
import pytest
from scipy import sparse
from sklearn.base import clone
from sklearn.exceptions import NotFittedError
from sklearn.linear_model import RidgeCV
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler

import isofactor as iso
from isofactor._known import values as known_values
from isofactor._known.regression import Posterior
from isofactor._known.units import Units
from isofactor._util.archive import read_archive, write_archive

pytestmark = pytest.mark.filterwarnings("error::UserWarning")

N = 500


def sheet(n=N, seed=0):
    """A bent sheet in 12 noisy columns, and its two causes."""
    random = np.random.default_rng(seed)
    u, v = (Z := random.random((n, 2))).T
    points = np.column_stack([np.cos(4 * u), np.sin(4 * u), 2 * v])
    axes = np.linalg.qr(np.random.default_rng(9).standard_normal((12, 3)))[0]
    return points @ axes.T + 0.01 * random.standard_normal((n, 12)), Z


def only(values, rows):
    hidden = np.full(values.shape, np.nan)
    hidden[rows] = values[rows]
    return hidden


def r2(predicted, true):
    return 1 - np.mean((predicted - true) ** 2, axis=0) / true.var(axis=0)


X, Z = sheet()
NEW, NEW_Z = sheet(300, seed=1)
TEN = slice(10)


@pytest.fixture(scope="module")
def model():
    return iso.Calibrator().fit(X, only(Z, TEN))


def test_ten_rows_give_new_rows_their_units():
    def mixed(Z):
        return 100 + Z @ [[30, 5], [-20, 5]]

    y = np.column_stack([only(mixed(Z)[:, 0], TEN), only(mixed(Z)[:, 1], slice(20, 30))])
    assert (r2(iso.Calibrator().fit(X, y).predict(NEW), mixed(NEW_Z)) > 0.98).all()


def test_the_disentangler_never_sees_the_values(model):
    alone = iso.Disentangler(2).fit(X)
    np.testing.assert_array_equal(model.disentangler_.embedding_, alone.embedding_)


def test_a_concentration_whose_logarithm_is_the_factor():
    found = iso.Calibrator().fit(X, only(1000 ** Z[:, 0], TEN)).predict(NEW)
    assert found.shape == (300,)
    assert np.median(np.abs(np.log(found / 1000 ** NEW_Z[:, 0]))) < 0.15


@pytest.mark.parametrize("start", [0, -180])
def test_an_angle_keeps_its_period_and_its_range(start):
    turn, height = np.random.default_rng(0).random((2, N))
    rows = np.column_stack([np.cos(2 * np.pi * turn), np.sin(2 * np.pi * turn), height])
    y = pd.DataFrame({"height": height, "heading": 360 * turn + start})
    fitted = iso.Calibrator(periods={"heading": 360}).fit(rows, y.where(y.index.to_series() < 10))
    found = fitted.predict(rows)[:, 1]
    assert np.abs((found - y.heading + 180) % 360 - 180).max() < 5
    assert start <= found.min() < found.max() <= start + 360


def test_the_spread_is_honest():
    noise = np.random.default_rng(0).normal(0, 0.1, (2, N, 20))
    y = np.column_stack([only(Z[:, 0] + noise[0, :, j], slice(j, None, 40)) for j in range(20)])
    with np.errstate(all="raise", under="ignore"):
        mean, sd = iso.Calibrator(iso.Disentangler(2)).fit(X, y).predict(NEW, return_std=True)
    inside = np.abs(mean - NEW_Z[:, :1] - noise[1, :300]) < 1.645 * sd
    assert 0.83 < inside.mean() < 0.96


def test_the_spread_widens_off_the_data(model):
    off = NEW + np.random.default_rng(0).standard_normal(NEW.shape)
    near, far = (model.predict(rows, return_std=True)[1] for rows in (NEW, off))
    assert np.median(far) > 5 * np.median(near)


def test_the_spread_widens_beyond_the_known_range():
    low = np.flatnonzero(Z[:, 0] < 0.4)[:10]
    sd = iso.Calibrator().fit(X, only(Z[:, 0], low)).predict(NEW, return_std=True)[1]
    assert np.median(sd[NEW_Z[:, 0] > 0.8]) > 3 * np.median(sd[NEW_Z[:, 0] < 0.4])


@pytest.mark.parametrize("wrong", [1000.0, -3.0, 0.95])
def test_one_wrong_value_is_named_and_does_no_harm(wrong):
    y, row = only(Z[:, 0], TEN), Z[TEN, 0].argmin()
    y[row] = wrong
    with pytest.warns(UserWarning, match=f"is {wrong:g} in row {row}, where the other"):
        fitted = iso.Calibrator().fit(X, y)
    assert fitted.left_out_.query("suspect").row.tolist() == [row]
    assert r2(fitted.predict(NEW), NEW_Z[:, 0]) > 0.98


def test_values_that_follow_nothing_are_called_so():
    y = only(np.random.default_rng(0).normal(5, 2, N), slice(40))
    with pytest.warns(UserWarning, match="follow nothing in the data"):
        mean, sd = iso.Calibrator().fit(X, y).predict(NEW, return_std=True)
    assert mean.std() < 0.7
    assert 1.3 < np.median(sd) < 2.7


def test_left_out_predictions_are_those_of_a_fit_without_the_row(model):
    points = model._columns[0].points
    values = Z[TEN, 0] + np.random.default_rng(0).normal(-2, 0.1, 10)
    left_out = Posterior(points, Units(values, 0)).left_out
    for row in range(10):
        others = [np.delete(block, row, axis=0) for block in points]
        posterior = Posterior(others, Units(np.delete(values, row), 0))
        mean, sd = posterior.predict([block[[row]] for block in points])[:, 0]
        assert left_out[:, row] == pytest.approx([mean, sd], abs=0.15 * sd)


def test_many_known_rows_find_what_the_factors_lack():
    rows = np.random.default_rng(0).standard_normal((700, 30)) * np.geomspace(1, 0.05, 30)
    y = rows[:, -5:].sum(axis=1) + np.random.default_rng(1).normal(0, 0.02, 700)
    own = iso.Calibrator().fit(rows[:300], only(y[:300], slice(200))).predict(rows[300:])
    ridge = RidgeCV(np.geomspace(1e-6, 100, 30)).fit(rows[:200], y[:200]).predict(rows[300:])
    assert r2(own, y[300:]) > r2(ridge, y[300:]) - 0.01 > 0.9


def test_too_many_known_rows_are_thinned(monkeypatch):
    monkeypatch.setattr(known_values, "MOST", 50)
    with pytest.warns(UserWarning, match="known for 500 rows. Only 50"):
        used = iso.Calibrator().fit(X, Z[:, 0]).left_out_.value
    assert (len(used), used.min(), used.max()) == (50, Z[:, 0].min(), Z[:, 0].max())


def test_a_row_alone_gets_what_it_gets_among_others(model):
    together = np.array(model.predict(NEW, return_std=True))
    np.testing.assert_allclose(model.predict(NEW[7:8], return_std=True), together[:, 7:8], 1e-6)


def test_files_pickles_and_copies_predict_alike(model, tmp_path):
    iso.save(model, tmp_path / "model.npz")
    pickled, wanted = pickle.dumps(model), model.predict(NEW, return_std=True)
    assert b"isofactor._" not in pickled
    for twin in iso.load(tmp_path / "model.npz"), pickle.loads(pickled), deepcopy(model):
        np.testing.assert_allclose(twin.predict(NEW, return_std=True), wanted, 1e-9)
        np.testing.assert_array_equal(iso.suggest_rows(twin, 3), iso.suggest_rows(model, 3))
        pd.testing.assert_frame_equal(twin.left_out_, model.left_out_)


@pytest.mark.parametrize("name", ["pool/blocks", "known1/points", "known0/rows", "plain/axes"])
def test_a_damaged_file_is_refused(model, tmp_path, name):
    iso.save(model, path := tmp_path / "model.npz")
    archive = read_archive(path)
    archive.arrays[name] = archive.arrays[name][1:]
    write_archive(archive, path)
    with pytest.raises(ValueError, match="damaged model"):
        iso.load(path)


def test_clones_pipelines_and_sparse_rows(model):
    with pytest.raises(NotFittedError):
        clone(model).predict(NEW)
    pipeline = make_pipeline(StandardScaler(), clone(model)).fit(X, only(Z, TEN))
    assert pipeline.score(NEW, NEW_Z) > 0.95
    fitted = clone(model).fit(sparse.csr_array(X), only(Z, TEN))
    assert fitted.score(sparse.csr_array(NEW), NEW_Z) > 0.95


def test_a_table_with_batches_gaps_and_shuffled_values():
    table = pd.DataFrame(X, index=[f"s{row}" for row in range(N)]).add_prefix("x")
    table = table.mask(np.random.default_rng(0).random(X.shape) < 0.02)
    table.iloc[250:] += 3
    table["day"] = np.repeat(["Monday", "Friday"], 250)
    y = pd.Series(only(Z[:, 0], TEN), table.index).sample(frac=1, random_state=0)
    fitted = iso.Calibrator(iso.Disentangler(2, missing="fill")).fit(table, y, batch="day")
    assert r2(fitted.predict(table[250:]), Z[250:, 0]) > 0.9


def test_times_and_trials_average_noise_out():
    random, time, trial = np.random.default_rng(0), np.arange(1200) % 600, np.arange(1200) // 600
    cause = np.sin(time / 40 + 2 * trial)
    rows = np.outer(cause, random.standard_normal(8)) + random.normal(0, 1.5, (1200, 8))
    y, unfitted = only(cause, slice(0, None, 70)), iso.Calibrator(iso.Disentangler(1))
    timed = unfitted.fit(rows, y, time=time, trial=trial).predict(rows, time=time, trial=trial)
    best_without = RidgeCV().fit(rows, cause).predict(rows)
    assert r2(timed, cause) > max(0.85, r2(best_without, cause) + 0.1)


@pytest.mark.parametrize(
    ("y", "periods", "message"),
    [
        (only(Z, slice(2)), None, "known for 2 row"),
        (only(np.ones(N), TEN), None, "Every known value"),
        (only(360.0 * np.arange(N), TEN), {0: 360}, "Every known value"),
        (Z[TEN], None, r"shape \(10, 2\), but must have \(500,\)"),
        (pd.Series(Z[TEN, 0]), None, r"shape \(10,\)"),
        (Z[..., None], None, "shape"),
        (None, None, r"shape \(\)"),
        (np.r_[np.inf, Z[1:, 0]], None, "row 0 .* holds 'inf'"),
        ([1, 2, "<0.1", *[None] * (N - 3)], None, "row 2 .* holds '<0.1'"),
        (Z, {"turn": 360}, "turn"),
        (Z, {0: -1}, "positive"),
        (Z, 360, "must map"),
    ],
)
def test_bad_known_values(y, periods, message):
    with pytest.raises(iso.InputError, match=message):
        iso.Calibrator(periods=periods).fit(X, y)


def test_bad_rows(model):
    with pytest.raises(iso.InputError, match="not a path"):
        iso.Calibrator().fit("spectra.csv", Z)
    with pytest.raises(iso.InputError, match="has 5 features"):
        model.predict(NEW[:, :5])
    with pytest.raises(iso.InputError, match="rows in memory"):
        model.predict(pytest.importorskip("dask.array").from_array(NEW))


def test_suggested_rows_cover_the_factors(model):
    def mean_gap(rows):
        return np.linalg.norm(Z[:, None] - Z[rows], axis=2).min(axis=1).mean()

    rows, random = iso.suggest_rows(model.disentangler_, 10), np.random.default_rng(0)
    assert mean_gap(rows) < min(mean_gap(random.choice(N, 10)) for _ in range(30))
    np.testing.assert_array_equal(iso.suggest_rows(model.disentangler_, 4), rows[:4])


def test_suggestions_go_where_nothing_is_known():
    low = np.flatnonzero(Z[:, 0] < 0.3)[:10]
    fitted = iso.Calibrator().fit(X, only(Z[:, 0], low))
    assert Z[iso.suggest_rows(fitted, 1), 0] > 0.7
    assert set(iso.suggest_rows(fitted, 400)).isdisjoint(low)


def test_bad_requests_for_rows(model):
    for n in 0, N, 2.5:
        with pytest.raises(iso.InputError, match="number of rows"):
            iso.suggest_rows(model, n)
    with pytest.raises(iso.InputError, match="not ICA"):
        iso.suggest_rows(iso.ICA(), 3)
