"""A model that mixes rows with their neighbours in time: new rows, files, Dask and AnnData."""

import pickle

import anndata
import dask
import dask.array as da
import numpy as np
import pandas as pd
import pytest

import isofactor as iso
from isofactor._blocks import sampling
from made_recordings import NAMED, noisy_billiard, score, turned

pytestmark = pytest.mark.filterwarnings("ignore::isofactor.VerdictWarning")

(X, LATER), (Z, LATER_Z) = (np.split(own, [1200]) for own in noisy_billiard(1600, noise=0.1))
LATER[50, 2] = 999
TIME, LATER_TIME = np.arange(1200.0), 9000 + np.arange(400.0) + 40 * (np.arange(400) // 130)
LOUD = np.random.default_rng(0).normal(size=(1600, 400))


@pytest.fixture(autouse=True)
def no_cluster():
    with dask.config.set(scheduler="synchronous"):
        yield


@pytest.fixture(scope="module", params=["columns", "directions", "lags"])
def case(request):
    """A model, and later rows for it."""
    rows = np.vstack([X, LATER])
    if request.param == "directions":
        rows = np.hstack([rows, LOUD[:, :5]])
    model = iso.Disentangler(lags=2 * (request.param == "lags"), **NAMED)
    return model.fit(rows[:1200], time=TIME), rows[1200:]


def test_a_later_recording(case):
    model, later = case
    found = model.transform(later, time=LATER_TIME)
    assert score(np.vstack([model.embedding_, found]), np.vstack([Z, LATER_Z])) > 0.95
    order = np.random.default_rng(0).permutation(400)
    np.testing.assert_array_equal(
        model.transform(later[order], time=LATER_TIME[order]), found[order]
    )


def test_a_few_rows(case):
    model, later = case
    whole = model.transform(later, time=LATER_TIME)
    np.testing.assert_allclose(model.transform(later[:4], time=range(4)), whole[:4], atol=0.7)
    with pytest.warns(UserWarning, match="no neighbours as close"):
        np.testing.assert_allclose(model.transform(later[:1], time=[0]), whole[:1], atol=1.2)


def test_times_that_are_absent_or_in_another_unit(case):
    model, later = case
    with pytest.raises(ValueError, match="needs time for new rows"):
        model.transform(later)
    with pytest.raises(ValueError, match="60 times shorter"):
        model.transform(later, time=LATER_TIME / 60)
    with pytest.warns(UserWarning, match="same unit"):
        model.transform(later, time=LATER_TIME * 1000)


def test_labels_keep_later_recordings_apart(case):
    model, later = case
    with pytest.warns(UserWarning, match="Nothing was levelled"):
        found = model.transform(later, time=np.arange(400) % 200, batch=np.arange(400) // 200)
    np.testing.assert_allclose(found[200:], model.transform(later[200:], time=range(200)))


def test_a_saved_model_keeps_what_it_needs(case, tmp_path):
    model, later = case
    iso.save(model, tmp_path / "model.npz")
    for copy in (iso.load(tmp_path / "model.npz"), pickle.loads(pickle.dumps(model))):
        assert copy.lags == model.lags
        np.testing.assert_array_equal(
            copy.transform(later, time=LATER_TIME), model.transform(later, time=LATER_TIME)
        )


@pytest.mark.parametrize("is_shuffled", [False, True])
@pytest.mark.parametrize("chunks", [400, (37, 5), ((1, 0, 2, 127, 270), -1)])
def test_blocks_overlap(case, chunks, is_shuffled):
    model, later = case
    order = np.random.default_rng(0).permutation(400) if is_shuffled else np.arange(400)
    rows, time = later[order], LATER_TIME[order]
    for method in (model.transform, model.score_samples):
        lazy = method(da.from_array(rows, chunks), time=time)
        assert isinstance(lazy, da.Array)
        np.testing.assert_allclose(lazy.compute(), method(rows, time=time), atol=1e-9)


@pytest.mark.parametrize("lags", [0, 2])
def test_a_fit_in_blocks_is_the_fit_in_memory(lags):
    order, model = np.random.default_rng(0).permutation(1200), iso.Disentangler(lags=lags, **NAMED)
    found = [
        model.fit_transform(rows, time=order) for rows in (X[order], da.from_array(X[order], 170))
    ]
    np.testing.assert_allclose(*found, atol=1e-6)


@pytest.mark.filterwarnings("ignore:Batches that match")
@pytest.mark.parametrize(("is_wide", "lags"), [(False, 1), (True, 0)])
def test_a_sample_of_stretches_with_batches(monkeypatch, is_wide, lags):
    rows, truth = noisy_billiard(4000, 320 if is_wide else 12, noise=0.04)
    if is_wide:
        monkeypatch.setattr(sampling, "_WHOLE_BYTES", 1000 * 320 * 8)
    labels = np.repeat([0, 1, 2], [2000, 1000, 1000])
    time = np.arange(4000) % 2000
    rows += turned(np.eye(3)[labels] / 2, rows.shape[1])
    model = iso.Disentangler(sample_size=1500, lags=lags, **NAMED)
    model.fit(da.from_array(rows[:3000], (700, -1)), time=time[:3000], batch=labels[:3000])
    assert model._views.time_filter is not None
    beside = {"time": time, "batch": labels}
    found = model.transform(da.from_array(rows, (450, -1)), **beside).compute()
    np.testing.assert_allclose(found[:3000], model.embedding_, atol=1e-6)
    np.testing.assert_allclose(found, model.transform(rows, **beside), atol=1e-6)
    assert score(found, truth) > 0.95


def test_a_fault_beside_a_block_is_named_by_its_own_row(case):
    model, later = case
    rows = later.copy()
    rows[101, 1] = np.nan
    with pytest.raises(ValueError, match="row 101, column 1"):
        model.transform(da.from_array(rows, (100, -1)), time=LATER_TIME).blocks[0].compute()


def test_anndata_names_its_column_of_times():
    dates = pd.date_range("2024-03-01", periods=1200, freq="s", tz="UTC")
    table = anndata.AnnData(X, pd.DataFrame({"when": dates}, index=TIME.astype(str)))
    model = iso.fit_anndata(table, 2, time="when", **NAMED)
    expected = iso.Disentangler(**NAMED).fit_transform(X, time=TIME)
    np.testing.assert_allclose(table.obsm["X_isofactor"], expected, atol=1e-6)
    np.testing.assert_allclose(model.transform(table), expected, atol=1e-6)
    with pytest.raises(ValueError, match='"whem"'):
        iso.fit_anndata(table, 2, time="whem")
