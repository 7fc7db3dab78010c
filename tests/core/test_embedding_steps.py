"""The steps that Python's embedders share with isofactor::embed, against NumPy."""

import numpy as np
import pytest
import scipy.linalg
from scipy.sparse import csgraph

from isofactor import _core, knn_graph
from isofactor._numerics.spectrum import to_scipy
from references import curved_sheet

X = curved_sheet(300, 2, 5)
DISTANCES, LISTS = knn_graph(X, 8)
LISTS = LISTS.astype(np.int32)
GRAPH = _core.symmetric_graph(DISTANCES, LISTS, 1)


def assert_equal_up_to_signs(found, expected, atol):
    np.testing.assert_allclose(found * np.sign((found * expected).sum(axis=0)), expected, atol=atol)


@pytest.mark.parametrize("n", [1, 2, 299, 300])
def test_the_median_radius(n):
    assert _core.median_radius(DISTANCES[:n]) == np.median(DISTANCES[:n, -1])


def test_with_every_point_a_landmark_the_result_is_classical_scaling():
    centring = np.eye(300) - 1 / 300
    gram = -0.5 * centring @ csgraph.dijkstra(to_scipy(GRAPH)) ** 2 @ centring
    values, vectors = np.linalg.eigh(gram)
    found = _core.landmark_coordinates(GRAPH, np.arange(300, dtype=np.int32), 3, 0.1, 2)
    assert_equal_up_to_signs(found, (vectors * np.sqrt(abs(values)))[:, :-4:-1], 1e-4)


def test_a_few_landmarks_place_every_point_of_a_plane():
    points = np.random.default_rng(0).random((150, 2))
    distances, lists = knn_graph(points, 149)
    graph = _core.symmetric_graph(distances, lists.astype(np.int32), 1)
    found = _core.landmark_coordinates(graph, np.array([9, 140, 3, 77], np.int32), 2, 1.0, 1)
    np.testing.assert_allclose(knn_graph(found, 149)[0], distances, atol=1e-4)


def test_principal_axes():
    left, spreads, _ = np.linalg.svd(X - X.mean(axis=0), full_matrices=False)
    assert_equal_up_to_signs(_core.along_principal_axes(X), left * spreads, 1e-9)


def test_only_null_vectors_are_turned():
    centred = X[:, :3] - X[:, :3].mean(axis=0)
    steps = (centred[LISTS] - centred[:, None]).reshape(-1, 3)
    expected = centred @ scipy.linalg.eigh(steps.T @ steps, centred.T @ centred / 300)[1]
    found = _core.null_space_along_axes(X, np.array([0, 0, 1e-14, 1e-6, 1]), LISTS)
    assert_equal_up_to_signs(found[:, :3], expected, 1e-8)
    np.testing.assert_array_equal(found[:, 3:], X[:, 3:])


def test_only_a_given_width_can_cut_a_point_off():
    far = DISTANCES.copy()
    far[0] = far[LISTS == 0] = 1e3
    assert _core.kernel_laplacian(far, LISTS, 0.1, 1) is None
    assert _core.kernel_laplacian(far, LISTS, None, 1).diagonal()[0] >= 8e-6 * 0.999


APART = _core.symmetric_graph(np.ones((4, 1)), np.array([[1], [0], [3], [2]], np.int32), 1)
TWO = np.array([0, 3], np.int32)
CALLS = {
    "no distances": lambda: _core.median_radius(np.ones((0, 3))),
    "NaN distances": lambda: _core.median_radius(np.full((4, 3), np.nan)),
    "other distances": lambda: _core.kernel_laplacian(DISTANCES[:9], LISTS, None, 1),
    "landmark": lambda: _core.landmark_coordinates(APART, TWO + 1, 1, 1.0, 1),
    "too many axes": lambda: _core.landmark_coordinates(GRAPH, TWO, 3, 1.0, 1),
    "no path": lambda: _core.landmark_coordinates(APART, TWO, 1, 1.0, 1),
    "no points": lambda: _core.along_principal_axes(np.ones((0, 2))),
    "other lists": lambda: _core.null_space_along_axes(X[:9], np.zeros(5), LISTS),
    "few eigenvalues": lambda: _core.null_space_along_axes(X, np.zeros(4), LISTS),
    "other tangents": lambda: _core.tangent_bases(
        _core.Rows.dense(X), LISTS, np.ones((9, 1, 8)), 1
    ),
}


@pytest.mark.parametrize("name", CALLS)
def test_refuses(name):
    with pytest.raises(ValueError, match=r"\w+ \w+"):
        CALLS[name]()
