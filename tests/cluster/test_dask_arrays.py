"""`Disentangler` on Dask arrays."""

import os
import signal
import subprocess
import sys
from functools import cache, partial
from pathlib import Path

import dask
import dask.array as da
import numpy as np
import pytest
from scipy import sparse
from sklearn.exceptions import NotFittedError

import isofactor as iso
from isofactor._blocks import in_blocks, sampling
from isofactor.datasets import make_gene_sets, make_shapes_xy, make_swiss_roll
from isofactor.metrics import mcc
from made_counts import make_counts

pytestmark = pytest.mark.usefixtures("client")

N, SAMPLE = 6000, 1500
X, Z = make_gene_sets(N, genes_per_factor=24, noise=0.01)


def fit(array, **settings):
    return iso.Disentangler(**{"sample_size": SAMPLE, **settings}).fit(array)


def in_rows(values, height=1000):
    return da.from_array(values, (height, *values.shape[1:]))


@cache
def reference():
    return fit(in_rows(X))


def assert_same_fit(model):
    np.testing.assert_allclose(model.embedding_, reference().embedding_, atol=1e-6)
    np.testing.assert_array_equal(model.outliers_, reference().outliers_)
    assert model.diagnostics_.verdict == reference().diagnostics_.verdict


def test_all_rows_get_the_factors_of_the_ordinary_fit():
    model = reference()
    assert mcc(model.embedding_, Z, "spearman") > 0.99
    assert mcc(model.embedding_, iso.Disentangler().fit(X).embedding_, "spearman") > 0.99
    np.testing.assert_allclose(model.embedding_.mean(axis=0), 0, atol=1e-9)
    np.testing.assert_allclose(model.embedding_.std(axis=0), 1)
    assert model.diagnostics_.verdict == "trusted"
    assert model.diagnostics_.measurements["n_points"] <= SAMPLE
    assert model.diagnostics_.measurements["uncovered_share"] < 0.01
    assert model.outliers_.shape == model.piece_.shape == (N,)


@pytest.mark.filterwarnings("ignore::isofactor.VerdictWarning")
@pytest.mark.parametrize("settings", [{}, {"method": "ltsa", "n_neighbors": 20}])
def test_an_array_within_the_sample_size_gets_exactly_the_ordinary_fit(settings):
    rows = np.vstack([X[:900], X[:5] + 3, X[:20]])
    model = iso.Disentangler(**settings)
    factors, ordinary = model.fit_transform(in_rows(rows, 300)), iso.Disentangler(**settings)
    np.testing.assert_allclose(factors, ordinary.fit_transform(rows), atol=1e-6)
    np.testing.assert_array_equal(model.outliers_, ordinary.outliers_)
    assert model.diagnostics_.measurements["uncovered_share"] is None


def of_unknown_sizes():
    padded = in_rows(np.pad(X, [(0, 1500), (0, 2)], constant_values=-9), 1100).rechunk({1: 20})
    return padded[padded[:, 0] > -9][:, padded[0] > -9]


CHUNKINGS = {
    "one chunk": lambda: da.from_array(X, -1),
    "columns": lambda: da.from_array(X, (-1, 13)),
    "uneven and empty": lambda: da.from_array(X, ((0, 1, 2500, 0, 3492, 7, 0), (5, 0, 43))),
    "short": lambda: in_rows(X, 70),
    "unknown": of_unknown_sizes,
    "images": lambda: da.from_array(X.reshape(N, 4, 4, 3), (2500, 3, 2, 2)),
    "CSR": lambda: in_rows(X).map_blocks(sparse.csr_matrix),
    "partly sparse": lambda: da.concatenate(
        [in_rows(X[:2000]), in_rows(X[2000:]).map_blocks(sparse.csr_array, meta=X[:0])]
    ),
    "COO columns": lambda: da.from_array(X, (3500, 30)).map_blocks(sparse.coo_array),
}


@pytest.mark.parametrize("chunked", CHUNKINGS.values(), ids=CHUNKINGS)
def test_the_chunking_changes_nothing(chunked):
    array = chunked()
    chunks = str(array.chunks)
    model = fit(array)
    assert_same_fit(model)
    factors = model.transform(array)
    np.testing.assert_allclose(factors.compute(), model.embedding_, atol=1e-9)
    assert str(array.chunks) == chunks
    assert str(factors.chunks[0]) == str(array.chunks[0])


@pytest.mark.parametrize("store", [np.asarray, sparse.csc_array])
def test_tall_chunks_side_by_side_are_cut_before_they_are_joined(store, monkeypatch):
    monkeypatch.setattr("isofactor._blocks.chunks._MOST_JOINED_BYTES", 100_000)
    array = da.from_array(X, (-1, 16)).map_blocks(store)
    assert max(in_blocks(array).source.heights) < N
    assert_same_fit(fit(array))


@pytest.mark.parametrize("scheduler", ["synchronous", "threads"])
def test_dasks_local_schedulers_give_the_same(scheduler):
    with dask.config.set(scheduler=scheduler):
        assert_same_fit(fit(in_rows(X, 700)))


def test_rows_sorted_by_a_factor():
    order = np.argsort(Z[:, 0])
    model = fit(in_rows(X[order]), n_components="auto")
    assert mcc(model.embedding_, Z[order], "spearman") > 0.99
    assert model.diagnostics_.verdict == "trusted"


def test_wide_rows_are_projected_on_the_workers(monkeypatch):
    monkeypatch.setattr(sampling, "_WHOLE_BYTES", 300 * 256 * 4)
    gathered, stack = [], iso._blocks.blocks.stacked

    def watched(*arguments):
        gathered.append(stack(*arguments))
        return gathered[-1]

    monkeypatch.setattr("isofactor._blocks.blocks.stacked", watched)
    images, positions = make_shapes_xy(4000, size=16, blur=1)
    images = images.reshape(-1, 16, 16)
    images[7::500] += np.random.default_rng(0).normal(0, 0.3, (8, 16, 16))
    model = fit(in_rows(images))
    assert gathered[0].shape == (300, 16, 16)
    assert gathered[1].shape[1] <= 65
    assert mcc(model.embedding_, positions, "spearman") > 0.99
    assert model.outliers_[7::500].all()
    assert model.outliers_.sum() < 20
    np.testing.assert_allclose(fit(in_rows(images, 333)).embedding_, model.embedding_, atol=1e-6)

    iso.save(model, "model.npz")
    loaded = iso.load("model.npz")
    np.testing.assert_allclose(loaded.transform(images), model.embedding_, atol=1e-9)
    assert np.abs(loaded.inverse_transform(model.embedding_[:5]) - images[:5]).max() < 0.1


def test_noisy_rows_that_gave_the_axes_are_not_taken_for_outliers(monkeypatch):
    monkeypatch.setattr(sampling, "_WHOLE_BYTES", 1)
    rows, truth = make_gene_sets(3000, genes_per_factor=1500, noise=1)
    rows[::300] += np.random.default_rng(1).normal(0, 3, (10, 3000))
    with dask.config.set(scheduler="threads"):
        model = fit(da.from_array(rows, (1000, -1), name=False), sample_size=3000)
    assert np.flatnonzero(model.outliers_).tolist() == list(range(0, 3000, 300))
    assert mcc(model.embedding_, truth, "spearman") > 0.97


def test_the_model_is_like_any_other():
    iso.save(reference(), "model.npz")
    loaded = iso.load("model.npz")
    assert loaded.diagnostics_ == reference().diagnostics_
    assert loaded.sample_size == SAMPLE
    np.testing.assert_allclose(loaded.transform(X), reference().embedding_, atol=1e-9)
    Y = loaded.embedding_[:50]
    np.testing.assert_allclose(
        loaded.inverse_transform(Y), reference().inverse_transform(Y), atol=1e-4
    )
    frame = loaded.set_output(transform="pandas").transform(in_rows(X))
    np.testing.assert_allclose(frame, reference().embedding_, atol=1e-9)


@pytest.mark.xfail(strict=True, reason="The consensus is a little rough: one cell is off by 0.11.")
def test_rows_come_back_from_their_factors():
    model = reference()
    assert np.abs(model.inverse_transform(model.embedding_[:50]) - X[:50]).max() < 0.1


def test_transform_computes_nothing_and_keeps_the_row_chunks():
    def refuse(*_, **__):
        raise AssertionError("transform computed something")

    array, unknown = in_rows(X, 1700), of_unknown_sizes()
    embedder = iso.LTSA(n_neighbors=20).fit(X[:800])
    models = [reference(), embedder]
    with dask.config.set(scheduler=refuse):
        factors = [model.transform(array) for model in models]
        assert np.isnan(models[0].transform(unknown).shape[0])
        with pytest.raises(ValueError, match="48 features"):
            models[0].transform(array[:, :40])
    assert factors[0].chunks == (array.chunks[0], (2,))
    np.testing.assert_allclose(factors[1].compute(), embedder.transform(X), atol=1e-9)


def test_workers_in_other_processes_run_the_kernels(client, monkeypatch):
    model = reference()
    monkeypatch.setattr("isofactor._mapping.fitted_map.place_on_nearest", None)
    np.testing.assert_allclose(model.transform(in_rows(X)).compute(), model.embedding_, atol=1e-9)
    assert os.getpid() not in client.run(os.getpid).values()


def test_rows_that_the_sample_does_not_cover_make_the_verdict_doubtful():
    far = np.random.default_rng(0).normal(0, 2, (240, X.shape[1])).astype(X.dtype)
    with pytest.warns(iso.VerdictWarning, match="does not cover .* raise sample_size"):
        model = fit(in_rows(np.vstack([X, far])))
    assert model.diagnostics_.verdict == "doubtful"
    assert model.diagnostics_.measurements["uncovered_share"] == pytest.approx(0.04, abs=0.01)
    assert model.outliers_[N:].all()
    assert mcc(model.embedding_[:N], Z, "spearman") > 0.99


def test_pieces_are_refused_or_fitted_each():
    roll, truth = make_swiss_roll(5000)
    two = in_rows(np.vstack([roll[:3000], roll[3000:] + 1000]))
    with pytest.raises(ValueError, match=r"2 disconnected pieces.*sample of 3,000 of the 5,000"):
        fit(two, sample_size=3000, pieces="raise")
    model = fit(two, sample_size=3000, pieces="each")
    np.testing.assert_array_equal(model.piece_, np.arange(5000) >= 3000)
    for rows in (slice(3000), slice(3000, None)):
        assert mcc(model.embedding_[rows], truth[rows], "spearman") > 0.99
        np.testing.assert_allclose(model.embedding_[rows].std(axis=0), 1)
    np.testing.assert_allclose(model.transform(two).compute(), model.embedding_, atol=1e-9)


def test_an_angle_stays_an_angle():
    angles = np.random.default_rng(0).uniform(-np.pi, np.pi, N)
    model = fit(in_rows(np.column_stack([np.cos(angles), np.sin(angles)])), n_components=1)
    assert model.periodic_.all()
    assert np.abs(model.embedding_).max() == pytest.approx(np.pi, abs=0.01)
    assert np.abs(iso.metrics.circular_correlation(model.embedding_[:, 0], angles)) > 0.99


def test_anndata_with_lazy_counts():
    anndata = pytest.importorskip("anndata")
    counts, truth = make_counts(1500)
    lazy = anndata.AnnData(in_rows(counts.toarray(), 400).map_blocks(sparse.csr_matrix))
    model = iso.fit_anndata(lazy, counts=True, sample_size=1000)
    assert mcc(lazy.obsm["X_isofactor"], truth, "spearman") > 0.95
    for raw in (lazy, lazy.X):
        np.testing.assert_allclose(model.transform(raw).compute(), model.embedding_, atol=1e-9)


@pytest.mark.parametrize("scheduler", [None, "threads"])
@pytest.mark.parametrize("later", [slice(5990, 5991), slice(4322, None)], ids=["one", "sampled"])
def test_the_first_bad_row_is_named_and_no_fit_is_left(later, scheduler):
    bad = X.copy()
    bad[4321, 17], bad[later, 3] = np.nan, np.inf
    model, message = iso.Disentangler(sample_size=SAMPLE), "NaN, first at row 4321, column 17"
    with dask.config.set(scheduler=scheduler), pytest.raises(ValueError, match=message):
        model.fit(da.from_array(bad, (500, 10)))
    with pytest.raises(NotFittedError):
        model.transform(in_rows(X))
    with pytest.raises(ValueError, match="NaN at row 4321, column 17"):
        reference().transform(in_rows(bad[:4322])).compute()


@pytest.mark.parametrize("estimator", [iso.LTSA(), iso.ICA(2)], ids=["LTSA", "ICA"])
def test_other_estimators_say_that_they_load_the_whole_array(estimator):
    with pytest.warns(UserWarning, match="all of it is loaded into memory"):
        found = estimator.fit_transform(in_rows(X[:600], 200))
    np.testing.assert_array_equal(found, estimator.fit_transform(X[:600]))


@pytest.mark.parametrize(
    ("array", "settings", "message"),
    [
        (in_rows(X[:, 0]), {}, "one row for each sample"),
        (in_rows(X)[:0], {}, "no rows"),
        (in_rows(X)[:1], {}, "only one row"),
        (in_rows(X)[:, :0], {}, "0 feature"),
        (in_rows(X) * 1j, {}, "Complex data"),
        (in_rows(X) * 0, {}, "rows of X are equal.* sample of 1,500"),
        (in_rows(X).map_blocks(lambda x: x[1:], dtype="f4"), {}, r"shape \(999, 48\)"),
        (in_rows(X), {"sample_size": 0.5}, "sample_size must be an integer"),
        (in_rows(X), {"n_components": 2.0}, 'n_components must be "auto" or an integer'),
        (dask.delayed(X), {}, "only Dask arrays"),
    ],
)
def test_bad_input_is_refused(array, settings, message):
    with pytest.raises(ValueError, match=message):
        fit(array, **settings)


def test_given_neighbours_are_refused():
    with pytest.raises(ValueError, match="neighbors cannot be given"):
        iso.Disentangler().fit(in_rows(X), neighbors=iso.knn_graph(X[:50], 12))


def test_importing_the_package_does_not_import_dask():
    code = "import sys, isofactor._cli.fit; assert not {'dask', 'zarr'} & set(sys.modules)"
    subprocess.run([sys.executable, "-c", code], check=True)


def test_a_worker_killed_in_each_pass_changes_nothing(client, tmp_path):
    def read(folder, block, block_id=None):
        """The first and the third reading of one block are the death of its worker."""
        if block_id[0] == 7:
            reading = len(list(Path(folder).iterdir()))
            Path(folder, str(reading)).touch()
            if reading in (0, 2):
                os.kill(os.getpid(), signal.SIGKILL)
        return block

    before = set(client.run(os.getpid).values())
    model = fit(in_rows(X, 500).map_blocks(partial(read, str(tmp_path)), meta=X[:0]))
    client.wait_for_workers(2)
    assert len(list(tmp_path.iterdir())) >= 4
    assert set(client.run(os.getpid).values()) != before
    assert_same_fit(model)


@pytest.mark.parametrize("method", ["transform", "score_samples"])
def test_a_bad_row_leaves_no_store_and_spares_an_earlier_one(method, tmp_path):
    lazily, store, spoilt = getattr(reference(), method), tmp_path / "out.zarr", X[:3000].copy()
    spoilt[2500, 1] = np.nan
    with pytest.raises(ValueError, match="row 2500"):
        lazily(in_rows(spoilt)).to_zarr(str(store))
    assert not store.exists()
    lazily(in_rows(X[:3000])).to_zarr(str(store))
    with pytest.raises(ValueError, match="row 2500"):
        lazily(in_rows(spoilt)).to_zarr(str(store), overwrite=True)
    np.testing.assert_allclose(da.from_zarr(str(store)).compute(), lazily(X[:3000]), atol=1e-9)
