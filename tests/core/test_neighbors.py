import numpy as np
import pytest
from scipy import sparse

from isofactor import InputError, _core, knn_graph
from isofactor._numerics.matrix import as_matrix
from references import brute_force_neighbors, curved_sheet


def gaussian(n, width):
    return np.random.default_rng(width).standard_normal((n, width))


def lattice(width):
    """Integer points, so distances tie exactly, padded to reach each kind of search."""
    points = np.indices((36, 35)).reshape(2, -1).T.astype(float)
    return np.tile(np.random.default_rng(0).permutation(points), width // 2)


def far_clusters():
    X = curved_sheet(1200, 2, 50)
    X[::2] += 1e7
    return X


def with_far_rows():
    X = curved_sheet(1200, 2, 50)
    X[::40] *= np.logspace(1, 40, 30)[:, None]
    return X


CASES = {
    "line": lambda: gaussian(500, 1),
    "tree": lambda: gaussian(1501, 3),
    "widest tree": lambda: gaussian(700, 8),
    "narrowest tiles": lambda: gaussian(901, 9),
    "noise": lambda: gaussian(1300, 101),
    "sheet": lambda: curved_sheet(2500, 2, 20),
    "projected sheet": lambda: curved_sheet(2100, 3, 601),
    "noisy sheet": lambda: curved_sheet(1500, 2, 200) + 0.02 * gaussian(1500, 200),
    "few rows": lambda: gaussian(14, 40),
    "tied tree": lambda: lattice(2),
    "tied tiles": lambda: lattice(12),
    "tied and projected": lambda: lattice(80),
    "duplicates": lambda: np.repeat(curved_sheet(60, 2, 40), 20, axis=0),
    "all equal": lambda: np.ones((1100, 40)),
    "shifted": lambda: curved_sheet(1200, 2, 50) + 1e6,
    "tiny": lambda: curved_sheet(1200, 2, 50) * 1e-60,
    "huge": lambda: curved_sheet(1200, 2, 50) * 1e60,
    "far clusters": far_clusters,
    "far rows": with_far_rows,
}


def assert_same(found, expected):
    np.testing.assert_allclose(found[0], expected[0], rtol=1e-12)
    # Rounding may swap rows whose distances agree to the last digits, but not exact integer ties.
    lengths = expected[0]
    exact = (
        np.allclose(lengths**2, np.round(lengths**2), rtol=1e-14, atol=0) and lengths.max() < 1e6
    )
    clear = np.ones_like(lengths, bool) if exact else lengths < 1e9 * np.median(lengths)
    np.testing.assert_array_equal(found[1][clear], expected[1][clear])


@pytest.mark.parametrize("case", CASES)
def test_matches_brute_force(case):
    X = CASES[case]()
    assert_same(knn_graph(X, 13, n_jobs=3), brute_force_neighbors(X, 13))


@pytest.mark.parametrize("width", [3, 40])
@pytest.mark.parametrize("k", [1, 150, 399])
def test_any_k(width, k):
    X = gaussian(400, width)
    assert_same(knn_graph(X, k), brute_force_neighbors(X, k))


@pytest.mark.parametrize("width", [3, 20, 300])
@pytest.mark.parametrize("count", [1, 70, 1100])
def test_new_rows(width, count):
    X, queries = np.split(curved_sheet(1200 + count, 2, width), [1200])
    found = _core.nearest_neighbors(_core.Rows.dense(X), _core.Rows.dense(queries), 7, 2)
    assert_same(found, brute_force_neighbors(X, 7, queries))


@pytest.mark.parametrize("width", [3, 300])
def test_float32_gives_the_bits_of_float64(width):
    X = curved_sheet(1200, 2, width).astype(np.float32)
    np.testing.assert_array_equal(knn_graph(X, 9), knn_graph(X.astype(np.float64), 9))


@pytest.mark.parametrize("shift", [0, 1e6])
def test_sparse_rows(shift):
    X = np.random.default_rng(0).poisson(0.1, (500, 120)).astype(float)
    X[7] = 0
    X[:, 3] += shift
    found, expected = knn_graph(sparse.csr_array(X), 8), brute_force_neighbors(X, 8)
    np.testing.assert_array_equal(found, expected)


def test_sparse_rows_are_not_made_dense():
    narrow = sparse.random_array((300, 40), density=0.3, format="csr", rng=0)
    wide = sparse.csr_array((narrow.data, narrow.indices * 250_000, narrow.indptr), (300, 10**7))
    assert_same(knn_graph(wide, 5), brute_force_neighbors(narrow.toarray(), 5))


@pytest.mark.parametrize("k", [0, -1, 30, 2.0, "5", True])
def test_k_out_of_range(k):
    with pytest.raises(ValueError, match="from 1 to 29"):
        knn_graph(gaussian(30, 2), k)


@pytest.mark.parametrize("store", [np.asarray, sparse.csr_array])
def test_equal_rows(store):
    X = np.array([[0.0, 1], [1, 0], [-0.0, 1], [1, 1e-30], [1, 0], [0, 0]])
    assert _core.first_equal_rows(as_matrix(store(X), 1).rows(), 2).tolist() == [0, 1, 0, 3, 1, 5]


def test_wide_rows_are_equal_only_if_every_column_is():
    others = gaussian(20, 600)
    X = np.vstack([others, others[0] + np.eye(600), others[::-1], np.zeros(600), -np.zeros(600)])
    expected = [*range(620), *range(19, -1, -1), 640, 640]
    assert _core.first_equal_rows(as_matrix(X, 1).rows(), 2).tolist() == expected


@pytest.mark.parametrize("stored", [np.asarray, sparse.csr_array])
@pytest.mark.parametrize("asked", [np.asarray, sparse.coo_array, np.float32])
def test_queries_in_any_storage(stored, asked):
    X, queries = np.split(np.maximum(curved_sheet(240, 2, 12), 0).astype(np.float32), [200])
    found = knn_graph(stored(X.astype(float)), 5, queries=asked(queries.astype(float)))
    assert_same(found, brute_force_neighbors(X, 5, queries))


def test_a_query_finds_an_equal_row_and_may_list_all_rows():
    X = gaussian(30, 4)
    distances, indices = knn_graph(X, 30, queries=X)
    np.testing.assert_array_equal(indices[:, 0], np.arange(30))
    np.testing.assert_array_equal(distances[:, 1:], knn_graph(X, 29)[0])


@pytest.mark.parametrize(
    ("k", "queries", "message"),
    [
        (31, np.ones((2, 4)), "from 1 to 30"),
        (3, np.ones((2, 5)), "5 features, and X 4"),
        (3, np.full((2, 4), np.nan), "queries contains NaN"),
        (3, np.ones((0, 4)), "queries has no rows"),
    ],
)
def test_bad_queries(k, queries, message):
    with pytest.raises(InputError, match=message):
        knn_graph(gaussian(30, 4), k, queries=queries)
