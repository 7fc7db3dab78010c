"""`missing="fill"`, on arrays and from files."""

import numpy as np
import pandas as pd
import pytest
from scipy import sparse

import isofactor as iso
from isofactor._numerics.matrix import SampleMatrix
from isofactor._util.beside import Beside
from isofactor._util.flags import with_flags
from isofactor._views.gaps import Fill
from isofactor._views.imputing import fill_linearly

pytestmark = pytest.mark.filterwarnings("ignore::isofactor.VerdictWarning")

RNG = np.random.default_rng
GENES, TRUTH = iso.datasets.make_gene_sets(800, genes_per_factor=25, noise=0.01)
QUICK = {"method": "geodesic", "n_neighbors": 12, "missing": "fill"}


def with_gaps(X, share, seed=0):
    return np.where(RNG(seed).random(X.shape) < share, np.nan, X).astype(X.dtype)


def filled(X):
    samples = SampleMatrix.flat(X)
    return Fill.fit(samples, Beside()).apply(samples, Beside()).values


def error_in_gaps(X, share):
    gappy = with_gaps(X, share)
    errors = ((filled(gappy) - X) / X.std(axis=0))[np.isnan(gappy)]
    return np.median(np.abs(errors))


def test_gaps_in_rows_of_low_rank_are_recovered_whatever_the_units():
    X = RNG(1).normal(size=(500, 3)) @ RNG(2).normal(size=(3, 40)) * np.geomspace(1e-3, 1e4, 40)
    assert error_in_gaps(X, 0.2) < 0.03


def test_gaps_in_a_narrow_curved_table_are_filled_from_neighbours():
    u, v = 3 * RNG(1).random((2, 1500))
    X = np.c_[u, v, np.sin(3 * u) * np.cos(2 * v), np.cos(u * v), np.sin(4 * v)]
    assert error_in_gaps(X, 0.03) < 0.05


def test_known_cells_stay_and_guesses_stay_in_range():
    X = with_gaps(RNG(0).poisson(3 * np.abs(GENES)).astype(float), 0.1)
    before = X.copy()
    found = filled(X)
    np.testing.assert_array_equal(X, before)
    np.testing.assert_array_equal(found[~np.isnan(X)], X[~np.isnan(X)])
    assert found.min() == 0
    held = filled(sparse.csr_array(X))
    assert held.nnz == sparse.csr_array(X).nnz
    np.testing.assert_allclose(held.toarray(), found)


def test_a_model_fills_new_rows_even_if_it_saw_no_gap(tmp_path):
    for X in (with_gaps(GENES, 0.2), GENES):
        iso.save(iso.Disentangler(**QUICK).fit(X), tmp_path / "m.npz")
        model = iso.load(tmp_path / "m.npz")
        np.testing.assert_allclose(model.transform(X), model.embedding_, atol=1e-4)
        for found in (model.embedding_, model.transform(with_gaps(GENES, 0.2, seed=1))):
            assert iso.metrics.mcc(found, TRUTH, "spearman") > 0.98


def test_pandas_gaps_count():
    frame = pd.DataFrame(with_gaps(GENES, 0.1)).astype("Float64")
    expected = iso.Disentangler(**QUICK).fit_transform(frame.astype(float).to_numpy())
    for X in (frame, frame.to_numpy()):
        np.testing.assert_allclose(iso.Disentangler(**QUICK).fit_transform(X), expected)


def test_empty_rows_and_columns_get_a_warning_and_infinity_an_error():
    X = GENES.copy()
    X[:2], X[:, 4] = np.nan, np.nan
    with pytest.warns(UserWarning, match="no values") as caught:
        iso.Disentangler(**QUICK).fit(X)
    said = " ".join(str(warning.message) for warning in caught)
    assert "column 4 (counted from 0)" in said
    assert "2 of the samples" in said
    X = with_gaps(GENES, 0.1)
    X[30, 7] = np.inf
    with pytest.raises(ValueError, match="infinity, first at row 30, column 7"):
        iso.Disentangler(**QUICK).fit(X)


@pytest.mark.parametrize("known", [0.03, 0.3])
def test_a_mostly_empty_column_is_named_and_is_no_factor(known, tmp_path):
    frame = pd.DataFrame(GENES).add_prefix("g")
    expected = iso.Disentangler(**QUICK).fit_transform(frame)
    frame["dose"] = with_gaps(1000 * RNG(1).random(len(frame)), 1 - known)
    with pytest.warns(UserWarning, match='few or no values: column "dose".*Calibrator'):
        iso.save(iso.Disentangler(**QUICK).fit(frame), tmp_path / "m.npz")
    model = iso.load(tmp_path / "m.npz")
    assert not model.outliers_.any()
    for found in (model.embedding_, model.transform(frame.assign(dose=5000))):
        np.testing.assert_allclose(found, expected, atol=1e-3)
    frame.to_csv(tmp_path / "t.csv", index=False)
    with pytest.raises(ValueError, match=r'column "dose".*mostly empty.*Calibrator') as caught:
        iso.read(tmp_path / "t.csv")
    assert "use --known." in with_flags(caught.value.message)


@pytest.mark.parametrize("stored", [np.array, sparse.csr_array])
def test_only_a_column_that_is_far_emptier_than_the_rest_is_left_out(stored):
    X = np.c_[TRUTH[:, :1], with_gaps(GENES, 0.7), with_gaps(TRUTH[:, 1:], 0.95)]
    found = sparse.csr_array(filled(stored(X))).toarray()
    assert np.flatnonzero(np.ptp(found, axis=0) == 0).tolist() == [X.shape[1] - 1]


def test_the_default_names_the_option():
    with pytest.raises(ValueError, match=r'NaN, first at row 0.*missing="fill"'):
        iso.Disentangler().fit(with_gaps(GENES, 0.1))


TABLE = "a,b,c\n1.5,,3\nNA,2.5,-200\n4.5,n/a,#N/A\n7.5,n.d.,6\n2.5,1.5,-200.0\n3.5,8.5,NaN\n"


def test_a_tables_gaps_and_codes_become_nan(tmp_path):
    (path := tmp_path / "t.csv").write_text(TABLE + "1,2,3\n" * 6)
    values = iso.read(path, na_value=[-200, "n.d."]).values
    gaps = [[0, 1], [1, 0], [1, 2], [2, 1], [2, 2], [3, 1], [4, 2], [5, 2]]
    assert np.argwhere(np.isnan(values)).tolist() == gaps
    with pytest.raises(ValueError, match=r'line 3, column "a".*missing="fill"'):
        iso.read(path)
    with pytest.raises(ValueError, match=r'line 5, column "b".*na_value="n\.d\."'):
        iso.read(path, missing="fill")


def test_a_code_in_an_array_file(tmp_path):
    np.save(tmp_path / "a.npy", np.float32([[1, -999.9], [-999.9, 4]]))
    values = iso.read(tmp_path / "a.npy", na_value=-999.9).values
    np.testing.assert_array_equal(values, [[1, np.nan], [np.nan, 4]])


def test_a_short_row_between_spaces_is_not_taken_for_a_gap(tmp_path):
    (path := tmp_path / "t.txt").write_text("a b c\n" + "1.5 2.5 3.5\n" * 5 + "1.5 3.5\n")
    with pytest.raises(ValueError, match="line 7 has 2 cells"):
        iso.read(path, missing="fill")


def test_a_row_without_a_number_is_named(tmp_path):
    (path := tmp_path / "t.csv").write_text("a,b\n" + "1.5,2.5\n" * 3 + "-,-\n" + "3.5,1.5\n" * 3)
    with pytest.warns(UserWarning, match="hold no number, on line 5"):
        assert iso.read(path, missing="fill").values.shape == (7, 2)


def test_the_linear_guess_is_the_conditional_mean_for_any_number_of_gaps():
    random = np.random.default_rng(0)
    loadings, rows = random.normal(0, 3, (14, 5)), random.normal(size=(15, 14))
    gaps = random.permuted(np.arange(14) < np.arange(15)[:, None], axis=1)
    covariance = loadings @ loadings.T + np.eye(14)
    for row, gap in zip(rows, gaps, strict=True):
        row[gap] = covariance[gap][:, ~gap] @ np.linalg.solve(covariance[~gap][:, ~gap], row[~gap])
    found = fill_linearly(np.where(gaps, np.nan, rows), loadings)
    np.testing.assert_allclose(found, rows, atol=1e-10)
