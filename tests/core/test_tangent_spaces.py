import numpy as np
import pytest
from scipy import sparse

from isofactor import InputError, knn_graph, tangent_spaces
from references import curved_sheet


def assert_principal_axes(found, X, indices):
    patches = X[np.c_[np.arange(len(X)), indices]]
    axes = np.linalg.svd(patches - patches.mean(axis=1, keepdims=True), full_matrices=False)[2]
    expected = axes[:, : found.shape[1]]
    signs = np.sign((found * expected).sum(axis=2, keepdims=True))
    np.testing.assert_allclose(found * signs, expected, atol=1e-6)


@pytest.mark.parametrize("form", [np.asarray, sparse.csr_array])
@pytest.mark.parametrize(("d", "width", "k"), [(1, 3, 1), (2, 4, 9), (3, 40, 9), (2, 40, 2)])
def test_matches_numpy(form, d, width, k):
    X = curved_sheet(120, d, width)
    indices = knn_graph(X, k)[1]
    found = tangent_spaces(form(X), indices, d)
    assert found.shape == (120, d, width)
    assert_principal_axes(found, X, indices)


@pytest.mark.parametrize(("scale", "shift"), [(1e90, 0), (1e-90, 0), (1, 1e6)])
def test_units_and_origin_do_not_matter(scale, shift):
    X = curved_sheet(120, 2, 20)
    indices = knn_graph(X, 9)[1]
    assert_principal_axes(tangent_spaces(X * scale + shift, indices, 2), X, indices)


@pytest.mark.parametrize("width", [3, 30])
def test_an_axis_with_no_extent_is_zero(width):
    X = np.outer(np.r_[np.zeros(6), np.arange(20.0) + 100], np.ones(width))
    lengths = np.linalg.norm(tangent_spaces(X, knn_graph(X, 5)[1], 2), axis=2)
    np.testing.assert_allclose(lengths, [[0, 0]] * 6 + [[1, 0]] * 20, atol=1e-12)


def test_too_few_neighbours():
    X = curved_sheet(50, 3, 4)
    with pytest.raises(InputError, match="from 3 to 1000"):
        tangent_spaces(X, knn_graph(X, 2)[1], 3)


@pytest.mark.parametrize(("d", "width", "k"), [(1, 5, 9), (2, 30, 4), (3, 7, 20), (5, 60, 38)])
def test_noise_with_no_gap_between_its_axes(d, width, k):
    X = np.random.default_rng(0).normal(size=(100, width))
    indices = knn_graph(X, k)[1]
    assert_principal_axes(tangent_spaces(X, indices, d), X, indices)


@pytest.mark.parametrize("width", [4, 30])
def test_equal_variances_give_orthonormal_axes_among_the_widest(width):
    arms = np.eye(4, width) * [[1], [1], [1], [0.9]]
    X = np.vstack([arms, -arms])
    found = tangent_spaces(X, knn_graph(X, 7)[1], 2)
    np.testing.assert_allclose(found @ found.swapaxes(1, 2), [np.eye(2)] * 8, atol=1e-12)
    np.testing.assert_allclose(found[..., 3:], 0, atol=1e-12)
