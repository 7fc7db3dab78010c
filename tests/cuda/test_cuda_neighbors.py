"""The search gives the CPU's lists, bit for bit."""

import numpy as np
import pytest
from scipy import sparse

from isofactor import _core, knn_graph
from isofactor._numerics.backend import open_backend
from isofactor._numerics.matrix import as_matrix
from references import brute_force_neighbors, curved_sheet

pytestmark = pytest.mark.usefixtures("cuda")


def assert_as_on_the_cpu(X, k):
    distances, indices = knn_graph(X, k, n_jobs=1, device="cuda")
    expected_distances, expected_indices = knn_graph(X, k, n_jobs=1)
    np.testing.assert_array_equal(indices, expected_indices)
    np.testing.assert_allclose(distances, expected_distances, rtol=1e-15, atol=0)
    return distances, indices


@pytest.mark.parametrize("dtype", [np.float32, np.float64])
@pytest.mark.parametrize(
    ("n", "width", "k"),
    [(2, 1, 1), (66, 7, 65), (128, 16, 5), (129, 17, 33), (257, 8, 32), (301, 83, 11)],
)
def test_awkward_sizes(n, width, k, dtype):
    X = np.random.default_rng(n).standard_normal((n, width)).astype(dtype)
    distances, indices = assert_as_on_the_cpu(X, k)
    expected_distances, expected_indices = brute_force_neighbors(X, k)
    np.testing.assert_array_equal(indices, expected_indices)
    np.testing.assert_allclose(distances, expected_distances, rtol=1e-12)


def test_more_neighbours_than_a_tile_has_rows():
    assert_as_on_the_cpu(np.random.default_rng(0).standard_normal((133, 3)), 130)


@pytest.mark.parametrize(("d", "width"), [(1, 3), (1, 70), (2, 41)])
def test_manifolds_on_which_tiles_are_skipped(d, width):
    assert_as_on_the_cpu(curved_sheet(900, d, width).astype(np.float32), 7)


def test_more_tiles_than_a_warp_has_lanes():
    X = np.random.default_rng(0).random((34 * 128 + 5, 2), np.float32)
    assert_as_on_the_cpu(X, 1)


def test_few_rows_fill_a_large_device(only_shim, monkeypatch):
    """Six tiles of queries, on a device that holds 24 blocks."""
    monkeypatch.setenv("ISOFACTOR_SHIM_MULTIPROCESSORS", "12")
    only_shim.shim_widest_grid()
    assert_as_on_the_cpu(curved_sheet(6 * 128, 1, 9).astype(np.float32), 2)
    assert only_shim.shim_widest_grid() == 24


@pytest.mark.parametrize("width", [2, 19])
def test_exact_ties_go_to_the_lower_index(width):
    X = np.random.default_rng(0).integers(0, 3, (300, width)).astype(np.float32)
    np.testing.assert_array_equal(assert_as_on_the_cpu(X, 13)[1], brute_force_neighbors(X, 13)[1])


def test_equal_rows():
    assert not assert_as_on_the_cpu(np.full((140, 5), 3.0), 4)[0].any()


@pytest.mark.skipif("AVX2" not in _core.build()["vectors"], reason="other CPUs round differently")
@pytest.mark.parametrize("store", [np.asarray, sparse.csr_array])
@pytest.mark.parametrize("width", [3, 8, 9, 37])
def test_ties_that_only_rounding_breaks(width, store):
    grid = np.stack(np.meshgrid(np.linspace(0, 1, 13), np.linspace(0, 1, 13)), -1).reshape(-1, 2)
    axes = np.linalg.qr(np.random.default_rng(0).standard_normal((width, 2)))[0]
    assert_as_on_the_cpu(store(grid @ axes.T), 10)


@pytest.mark.parametrize(
    ("scale", "offset", "dtype"),
    [
        (1e-90, 0, np.float64),
        (1e90, 0, np.float64),
        (1e-6, 1e6, np.float64),
        (1e-41, 0, np.float32),
        (8e37, 0, np.float32),
        (1, 1e5, np.float32),
    ],
)
def test_magnitudes_that_float_cannot_square(scale, offset, dtype):
    X = np.random.default_rng(0).uniform(-4, 4, (200, 11)) * scale + offset
    assert_as_on_the_cpu(X.astype(dtype), 6)


def test_tight_clumps_far_apart_where_the_products_cancel():
    rng = np.random.default_rng(0)
    X = np.repeat(rng.standard_normal((10, 20)), 20, axis=0) + 1e-5 * rng.standard_normal((200, 20))
    assert_as_on_the_cpu(X, 6)
    X[7] = 1e30
    assert_as_on_the_cpu(X, 6)


@pytest.mark.usefixtures("small_launches")
@pytest.mark.parametrize("width", [48, 51])
@pytest.mark.parametrize("store", [np.asarray, sparse.csr_array])
def test_in_batches(store, width):
    rng = np.random.default_rng(0)
    X = rng.random((300, width), np.float32) * (rng.random((300, width)) < 0.6)
    X[[0, 17, 18, 299]] = 0
    assert_as_on_the_cpu(store(X), 9)


def test_selections_share_one_upload(cuda, monkeypatch):
    uploads, upload = [], cuda.Rows
    monkeypatch.setattr(cuda, "Rows", lambda *arguments: uploads.append(1) or upload(*arguments))
    samples = as_matrix(curved_sheet(400, 2, 9), 1)
    with open_backend("cuda", 1) as backend:
        for seed in range(2):
            ids = np.random.default_rng(seed).permutation(400)[:150]
            expected = brute_force_neighbors(samples.values[ids], 5)[1]
            np.testing.assert_array_equal(backend.neighbors(samples, ids, 5)[1], expected)
    assert len(uploads) == 1
