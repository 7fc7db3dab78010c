"""Projections, patch variances, interpolation weights and tours, against plain NumPy."""

from itertools import permutations

import numpy as np
import pytest
from scipy import sparse
from scipy.spatial.distance import cdist

from isofactor import _core
from isofactor._numerics.matrix import as_matrix
from references import brute_force_neighbors, curved_sheet

STORAGE = pytest.mark.parametrize("store", [np.asarray, sparse.csr_array])


def rows_of(X):
    return as_matrix(X, 1).rows()


@STORAGE
def test_products_with_centred_rows(store):
    rng = np.random.default_rng(0)
    X = np.maximum(curved_sheet(301, 2, 803), 0)
    centre, axes, scores = rng.random(803), rng.random((803, 5)), rng.random((301, 5))
    projected, squared_norms = _core.project(rows_of(store(X)), centre, axes, 3)
    np.testing.assert_allclose(projected, (X - centre) @ axes, atol=1e-10)
    np.testing.assert_allclose(squared_norms, ((X - centre) ** 2).sum(axis=1))
    np.testing.assert_allclose(
        _core.back_project(rows_of(store(X)), centre, scores, 3),
        (X - centre).T @ scores,
        atol=1e-10,
    )


@pytest.mark.parametrize("dtype", [np.float32, np.float64])
def test_constant_columns_are_found_and_left_out(dtype):
    X = np.tile(np.random.default_rng(0).random(2500), (150, 1)).astype(dtype)
    X[1, :1024] += 1
    X[[149, 64, 0], [1024, 2047, 2499]] = 0
    varying = _core.varying_columns(rows_of(X), 2)
    assert varying.tolist() == [*range(1025), 2047, 2499]
    kept = _core.copied_columns(rows_of(X), varying, 2)
    np.testing.assert_array_equal(kept, X[:, varying], strict=True)


@pytest.mark.parametrize(
    "columns", [np.r_[3:40, 41, 50:100], np.r_[0:100:3]], ids=["runs", "apart"]
)
def test_copied_columns(columns):
    X = np.random.default_rng(0).random((20, 100))
    kept = _core.copied_columns(rows_of(X), columns.astype(np.int32), 2)
    np.testing.assert_array_equal(kept, X[:, columns], strict=True)


@pytest.mark.parametrize("width", [4, 30])
def test_patch_variances(width):
    X = curved_sheet(200, 3, width)
    members = brute_force_neighbors(X, 12)[1].astype(np.int32)
    patches = X[members] - X[members].mean(axis=1, keepdims=True)
    expected = np.linalg.svd(patches, compute_uv=False) ** 2 / 12
    np.testing.assert_allclose(_core.patch_variances(rows_of(X), members, 2), expected, atol=1e-13)


@STORAGE
@pytest.mark.parametrize("width", [3, 5, 9])
def test_barycentric_weights(store, width):
    X, queries = np.split(curved_sheet(230, 2, width), [200])
    queries[0] = X[17]
    distances, indices = brute_force_neighbors(X, 6, queries)
    found = _core.barycentric_weights(
        rows_of(store(X)), rows_of(store(queries)), distances, indices.astype(np.int32), 1e-3, 2
    )
    assert found[0].tolist() == [1, 0, 0, 0, 0, 0]
    for weights, query, neighbors in zip(found[1:], queries[1:], indices[1:], strict=True):
        gram = (X[neighbors] - query) @ (X[neighbors] - query).T
        expected = np.linalg.solve(gram + 1e-3 * np.trace(gram) * np.eye(6), np.ones(6))
        np.testing.assert_allclose(weights, expected / expected.sum(), atol=1e-9)


@pytest.mark.parametrize("n", [1, 3, 4, 8])
@pytest.mark.parametrize("seed", range(3))
def test_tour_is_the_shortest(n, seed):
    points = np.random.default_rng(seed).random((n, 3))
    distances = cdist(points, points)

    def length(order):
        return distances[order, np.roll(order, 1)].sum()

    tour = _core.short_tour(distances, seed)
    assert sorted(tour) == list(range(n))
    assert length(tour) == pytest.approx(
        min(length([0, *rest]) for rest in permutations(range(1, n)))
    )


def test_renumbered_lists():
    indices = np.array([[1, 2], [0, 3], [3, 1], [2, 1]], np.int32)
    distances = np.arange(8.0).reshape(4, 2)
    lengths, lists = _core.renumbered(distances, indices, np.array([3, 1, 2], np.int32), 2, 2)
    assert lists.tolist() == [[2, 1], [-1, 0], [0, 1]]
    np.testing.assert_array_equal(lengths, distances[[3, 1, 2]])


@pytest.mark.parametrize("dtype", [np.float32, np.float64])
def test_ranks_are_interpolated_between_the_middles_of_ties(dtype):
    random = np.random.default_rng(0)
    quantiles = np.sort(random.normal(size=(20, 31)) * np.geomspace(0.01, 100, 20)[:, None]).round()
    X = (random.normal(size=(300, 20)) * np.geomspace(2, 200, 20)).round(1).astype(dtype)
    found = _core.interpolated_ranks(_core.Rows.dense(X), quantiles, 2)
    for column, ranks, own in zip(X.T, found.T, quantiles, strict=True):
        knots, firsts, counts = np.unique(own, return_index=True, return_counts=True)
        expected = np.interp(np.r_[0, column], knots, (firsts + counts / 2) / len(own))
        np.testing.assert_allclose(ranks, expected[1:] - expected[0], atol=4 * np.finfo(dtype).eps)


def test_products_skip_a_plain_ground_and_nothing_else():
    random = np.random.default_rng(0)
    X = np.full((250, 900), 7.0)
    X[:100, 20:50], X[180, 400], X[:, 890:] = random.random((100, 30)), 1, random.random((250, 10))
    rows, centre = _core.Rows.dense(X), np.full(900, 7.0)
    axes, scores = random.random((900, 5)), random.random((250, 5))
    np.testing.assert_allclose(_core.project(rows, centre, axes, 2)[0], (X - 7) @ axes)
    np.testing.assert_allclose(_core.back_project(rows, centre, scores, 2), (X - 7).T @ scores)
