"""Tangents and penalty matrices, against the CPU core and against plain NumPy."""

import numpy as np
import pytest
from scipy import sparse

from isofactor import knn_graph
from isofactor._graph.neighbor_graph import patch_members
from isofactor._numerics.backend import open_backend
from isofactor._numerics.matrix import as_matrix
from isofactor._numerics.spectrum import to_scipy
from references import curved_sheet, dense_penalty

pytestmark = pytest.mark.usefixtures("cuda")


def frames_on_both(X, lists, d):
    samples, found = as_matrix(X, 1), []
    for device in ("cuda", "cpu"):
        with open_backend(device, 1) as backend:
            found.append(backend.frames(samples, np.arange(len(samples)), patch_members(lists), d))
    return found


def grams(frames):
    """Free of the axes' signs, and of their rotation where variances are equal."""
    return np.einsum("pia,pib->pab", frames.coordinates(), frames.coordinates())


def assert_as_on_the_cpu(X, lists, d, tolerance=1e-8):
    ours, theirs = frames_on_both(X, lists, d)
    scale = np.abs(grams(theirs)).max()
    np.testing.assert_allclose(grams(ours), grams(theirs), atol=tolerance * scale, rtol=0)
    for hessian in (False, True):
        on_device, expected = ours.penalty(hessian, 1), theirs.penalty(hessian, 1)
        found = on_device.download()
        np.testing.assert_array_equal(found.starts, expected.starts)
        np.testing.assert_array_equal(found.columns, expected.columns)
        np.testing.assert_allclose(found.values, expected.values, atol=tolerance, rtol=0)
        np.testing.assert_array_equal(on_device.diagonal(), to_scipy(found).diagonal())
    return ours


@pytest.mark.parametrize(
    ("d", "n", "width", "k"),
    [(1, 67, 2, 3), (2, 131, 3, 7), (3, 129, 37, 13), (4, 61, 9, 17), (5, 53, 21, 23)],
)
def test_one_to_five_factors(d, n, width, k):
    X = curved_sheet(n, d, width)
    lists = knn_graph(X, k, n_jobs=1)[1]
    frames = assert_as_on_the_cpu(X, lists, d)
    for hessian in (False, True):
        found = to_scipy(frames.penalty(hessian, 1).download()).toarray()
        np.testing.assert_allclose(found, dense_penalty(X, lists, d, hessian), atol=1e-7)


@pytest.mark.usefixtures("small_launches")
@pytest.mark.parametrize("store", [np.float32, sparse.csr_array])
def test_noise_with_no_gap_in_batches(store):
    X = store(np.random.default_rng(0).standard_normal((90, 30)))
    assert_as_on_the_cpu(X, knn_graph(X, 9, n_jobs=1)[1], 2)


@pytest.mark.usefixtures("small_launches")
@pytest.mark.parametrize("k", [31, 46, 75], ids=["a warp", "two in a block", "in global memory"])
def test_large_patches(k):
    X = curved_sheet(k + 2, 2, 5)
    ours, theirs = frames_on_both(X, knn_graph(X, k, n_jobs=1)[1], 2)
    np.testing.assert_allclose(grams(ours), grams(theirs), atol=1e-9)
    if k < 50:  # The matrix takes the same path at any size beyond a warp.
        found, expected = ours.penalty(True, 1).download(), theirs.penalty(True, 1)
        np.testing.assert_array_equal(found.columns, expected.columns)
        np.testing.assert_allclose(found.values, expected.values, atol=1e-8)


def test_equal_variances_on_a_grid():
    X = np.indices((9, 9), float).reshape(2, -1).T
    assert_as_on_the_cpu(X, knn_graph(X, 8, n_jobs=1)[1], 2)


def test_axes_with_no_extent_are_zero():
    line = np.random.default_rng(0).random((40, 1)) * [1.0, 2.0, -2.0] + 5
    X = np.vstack([line, np.full((10, 3), 50.0)])
    coordinates = assert_as_on_the_cpu(X, knn_graph(X, 8, n_jobs=1)[1], 2).coordinates()
    assert coordinates[:40, 0].any(axis=1).all()
    assert not coordinates[:, 1].any()
    assert not coordinates[40:].any()


@pytest.mark.parametrize("scale", [1e-90, 1e90])
def test_extreme_magnitudes(scale):
    X = curved_sheet(50, 2, 5) * scale
    assert_as_on_the_cpu(X, knn_graph(X, 7, n_jobs=1)[1], 2)


def test_a_hub_in_every_patch():
    X = curved_sheet(150, 2, 4)
    lists = knn_graph(X, 7, n_jobs=1)[1]
    lists[1:, -1] = np.where((lists[1:] == 0).any(axis=1), lists[1:, -1], 0)
    assert_as_on_the_cpu(X, lists, 2)


def test_the_race_for_places_changes_no_bit():
    X = curved_sheet(100, 2, 4)
    lists = knn_graph(X, 8, n_jobs=1)[1]
    first, second = (frames_on_both(X, lists, 2)[0].penalty(True, 1).download() for _ in range(2))
    np.testing.assert_array_equal(first.values, second.values)
