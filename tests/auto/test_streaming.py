"""Very many rows, in miniature: a sample is fitted, and the rest pass through its map."""

import numpy as np
import pytest
from scipy import sparse

import isofactor as iso
from isofactor import _core
from isofactor._fit import streaming
from isofactor.datasets import make_gene_sets, make_recording, make_swiss_roll

pytestmark = pytest.mark.filterwarnings("ignore::isofactor.VerdictWarning")
SAMPLE, N = 800, 6000


@pytest.fixture(autouse=True)
def searched(monkeypatch):
    """Shrinks the sample and the slices, and lists the size of every search's reference."""
    monkeypatch.setattr(streaming, "_SAMPLE", SAMPLE)
    monkeypatch.setattr(streaming, "_STRETCH", 50)
    monkeypatch.setattr("isofactor._fit.placing._ROWS_AT_ONCE_HERE", 2500)
    sizes, search = [], _core.nearest_neighbors
    monkeypatch.setattr(
        _core,
        "nearest_neighbors",
        lambda rows, *rest: sizes.append(len(rows)) or search(rows, *rest),
    )
    return sizes


def spearman(Y, Z):
    return iso.metrics.mcc(Y, Z, "spearman")


def test_a_memory_map_is_streamed_with_its_outliers(tmp_path, searched):
    X, Z = make_gene_sets(N)
    wild = np.arange(N) % 100 == 7
    X[wild] += np.random.default_rng(0).normal(size=(wild.sum(), X.shape[1]))
    np.save(tmp_path / "x.npy", X.astype(np.float32))
    mapped = np.load(tmp_path / "x.npy", mmap_mode="r")
    model = iso.Disentangler(n_jobs=1).fit(mapped)
    assert max(searched) == SAMPLE
    assert model.diagnostics_.verdict == "trusted"
    assert spearman(model.embedding_[~wild], Z[~wild]) > 0.99
    np.testing.assert_array_equal(model.outliers_, wild)
    np.testing.assert_allclose(model.embedding_.std(axis=0), 1)
    np.testing.assert_allclose(model.transform(mapped[:300]), model.embedding_[:300], atol=1e-9)
    np.testing.assert_array_equal(
        iso.Disentangler(n_jobs=3).fit_transform(mapped), model.embedding_
    )


def test_pieces_are_found_and_each_row_joins_its_own():
    Z = np.random.default_rng(0).random((N, 2))
    second = np.arange(N) % 3 == 0
    X = np.c_[Z, 5 * second]
    with pytest.raises(ValueError, match="2 disconnected pieces, of 4000 and 2000 rows"):
        iso.Disentangler(pieces="raise").fit(X)
    model = iso.Disentangler(pieces="each").fit(X)
    np.testing.assert_array_equal(model.piece_, second)
    assert min(spearman(model.embedding_[own], Z[own]) for own in (second, ~second)) > 0.99


def test_a_named_view_counts_and_names_rows_outside_the_sample():
    X = make_gene_sets(N)[0] ** 2
    X[5555, 3] = -1
    with pytest.raises(ValueError, match=r"555[56]"):
        iso.Disentangler(view="sqrt").fit(sparse.csr_array(X))


def test_the_smallest_batch_is_levelled():
    X, Z = make_gene_sets(N)
    small = np.arange(N) % 60 == 0
    X[small] += 3
    model = iso.Disentangler(view="raw").fit(X, batch=small)
    assert not model.outliers_[small].any()
    assert spearman(model.embedding_[small], Z[small]) > 0.98


def test_rare_distinct_rows_are_all_fitted():
    X, Z = make_swiss_roll(1000)
    model = iso.Disentangler().fit(np.vstack([X, np.tile(X[0], (N, 1))]))
    assert model.diagnostics_.measurements["n_points"] > 990
    assert spearman(model.embedding_[:1000], Z) > 0.99


def test_a_named_method_and_a_larger_sample_size_fit_all_rows(searched):
    X = make_swiss_roll(1500)[0]
    for settings_ in ({"method": "ltsa", "n_neighbors": 12}, {"sample_size": 30_000}):
        searched.clear()
        iso.Disentangler(**settings_).fit(X)
        assert max(searched) == len(X)


def test_a_recording_is_sampled_in_stretches(monkeypatch, searched):
    monkeypatch.setattr(streaming, "_SAMPLE", 2000)
    X, Z = make_recording(N, n_factors=1, noise=0.3)
    order = np.random.default_rng(0).permutation(N)
    model = iso.Disentangler(1).fit(X[order], time=order)
    assert max(searched) <= 2000
    assert spearman(model.embedding_, Z[order]) > 0.95
    np.testing.assert_allclose(
        model.transform(X, time=np.arange(N))[order], model.embedding_, atol=1e-9
    )


def test_noise_needs_only_a_small_sample(monkeypatch, searched):
    for name, rows in {"_SAMPLE": N, "_SAMPLE_OF_STRANGERS": 900, "_PROBED": 500}.items():
        monkeypatch.setattr(streaming, name, rows)
    model = iso.Disentangler("auto").fit(np.random.default_rng(0).normal(size=(N, 30)))
    assert (max(searched), model.diagnostics_.verdict) == (900, "failed")
    assert model.outliers_.mean() < 0.01
