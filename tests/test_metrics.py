import tracemalloc

import numpy as np
import pandas as pd
import pytest
from scipy import sparse, stats
from scipy.spatial.distance import pdist

from isofactor.metrics import circular_correlation, local_isometry, mcc


@pytest.fixture
def Z():
    return np.random.default_rng(0).random((400, 3))


def test_mcc_ignores_order_sign_scale_and_shift(Z):
    assert mcc(Z[:, [2, 0, 1]] * [-1e-200, 1e200, 3] + [0, 0, 1e6], Z) == pytest.approx(1)


def test_mcc_of_one_factor_is_scipys_correlation(Z):
    found = np.round(Z[:, 1] - 3 * Z[:, 0])
    assert mcc(found, Z[:, 0]) == pytest.approx(-stats.pearsonr(found, Z[:, 0])[0])
    assert mcc(found, Z[:, 0], "spearman") == pytest.approx(-stats.spearmanr(found, Z[:, 0])[0])


def test_only_spearman_forgives_monotonic_warps(Z):
    assert mcc(np.exp(9 * Z), Z, method="spearman") == pytest.approx(1)
    assert mcc(np.exp(9 * Z), Z) < 0.85


def test_mcc_finds_the_best_matching_and_not_the_greedy_one(Z):
    basis = np.linalg.qr(Z - Z.mean(axis=0))[0]
    found = basis @ np.array([[0.8, 0.6, 0], [0.6, 0, 0.8]]).T
    assert mcc(found, basis[:, :2]) == pytest.approx(0.6)


def test_mcc_averages_over_the_true_factors(Z):
    assert mcc(Z[:, :2], Z) == pytest.approx(2 / 3)
    assert mcc(Z, Z[:, 1:]) == pytest.approx(1)


@pytest.mark.parametrize("method", ["pearson", "spearman"])
def test_a_constant_found_factor_scores_nothing(Z, method):
    assert mcc(np.column_stack([Z[:, :2], np.full(len(Z), 0.1)]), Z, method) == pytest.approx(2 / 3)


def test_mcc_takes_data_frames(Z):
    assert mcc(pd.DataFrame(Z).convert_dtypes(), pd.Series(Z[:, 1])) == pytest.approx(1)


@pytest.mark.parametrize("score", [mcc, circular_correlation])
@pytest.mark.parametrize(
    ("found", "true", "message"),
    [
        ([1, 2, 3], [1, 2], "3 rows but .* has 2"),
        ([1, 2, 3], [5, 5, 5], "Column 0 .* constant"),
        ([[1, 2], [3, np.nan]], [1, 2], "row 1, column 1"),
        ([1], [1], "at least 2 rows"),
        (np.ones((2, 2, 2)), [1, 2], "shape"),
        (np.ones((2, 0)), [1, 2], "shape"),
        ([1j, 2], [1, 2], "real numbers"),
        (pd.DataFrame({"name": ["a", "b"]}), [1, 2], "real numbers"),
    ],
)
def test_bad_factors_are_refused(score, found, true, message):
    with pytest.raises(ValueError, match=message):
        score(found, true)


def test_mcc_refuses_an_unknown_method(Z):
    with pytest.raises(ValueError, match="kendall"):
        mcc(Z, Z, method="kendall")


def test_circular_correlation_ignores_order_rotation_reflection_and_wrap(Z):
    true = 2 * np.pi * Z
    found = (true[:, ::-1] * [1, -1, 1] + [1, 2, 3]) % (2 * np.pi)
    assert circular_correlation(found, true) == pytest.approx(1)
    assert circular_correlation(found[:, 0], true) == pytest.approx(1 / 3)


def test_circular_correlation_of_known_errors():
    true = np.linspace(0, 2 * np.pi, 100, endpoint=False)
    jitter = np.resize([0.4, -0.4], 100)
    assert circular_correlation(true + jitter, true) == pytest.approx(np.cos(0.4))
    assert circular_correlation(2 * true, true) == pytest.approx(0, abs=1e-12)


def test_local_isometry_matches_its_definition(Z):
    in_data, in_factors = pdist(Z), pdist(Z[:, :2])
    closest = in_data <= np.quantile(in_data, 0.05)
    expected = stats.pearsonr(in_data[closest], in_factors[closest])[0]
    assert local_isometry(Z, Z[:, :2]) == pytest.approx(expected)


@pytest.mark.parametrize(
    "convert",
    [
        lambda X: X.reshape(-1, 2, 3).astype(np.uint8),
        lambda X: X + 1e9,
        lambda X: sparse.coo_matrix(X + np.array([1e9, 0, 0, 0, 0, 0])),
        lambda X: sparse.csr_array(X.astype(np.uint8)),
        pd.DataFrame,
    ],
)
def test_local_isometry_is_the_same_for_every_form_of_the_data(Z, convert):
    X = np.round(255 * np.column_stack([Z, Z**8]))
    assert local_isometry(convert(X), Z) == pytest.approx(local_isometry(X, Z), abs=1e-9)


def test_local_isometry_of_collapsed_factors_is_zero(Z):
    assert local_isometry(Z, np.ones(len(Z))) == 0


def test_local_isometry_scores_a_seeded_subset_of_many_rows():
    X = np.random.default_rng(0).random((100_000, 3))
    tracemalloc.start()
    score = local_isometry(X, X[:, :2])
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < 250e6
    small = [local_isometry(X, X[:, :2], max_samples=500, random_state=seed) for seed in (0, 0, 1)]
    assert small[0] == small[1] != small[2]
    assert small[2] == pytest.approx(score, abs=0.05)


@pytest.mark.parametrize(
    ("X", "n", "message"),
    [
        (np.ones((19, 2)), 20, "20 rows"),
        (np.eye(5), 5, "at least 10 rows"),
        (np.full((20, 2), np.inf), 20, "NaN or infinity"),
        (sparse.eye(20) * np.nan, 20, "NaN or infinity"),
        (np.arange(20) * 0.1, 20, "equally far apart"),
    ],
)
def test_local_isometry_refuses_bad_data(X, n, message):
    with pytest.raises(ValueError, match=message):
        local_isometry(X, np.arange(n))
