import numpy as np
import pytest
from scipy.sparse import csgraph
from sklearn.neighbors import kneighbors_graph

from isofactor import _core, knn_graph, laplacian
from references import curved_sheet


def scipy_graph(X, k):
    lengths = kneighbors_graph(X, k, mode="distance")
    return lengths.maximum(lengths.T)


def core_lists(X, k):
    distances, indices = knn_graph(X, k)
    return distances, indices.astype(np.int32)


def test_laplacian_matches_scipy():
    X = curved_sheet(300, 2, 5)
    weights = scipy_graph(X, 7)
    weights.data = np.exp(-((weights.data / 0.2) ** 2))
    found = laplacian(*knn_graph(X, 7), 0.2)
    np.testing.assert_allclose(found.toarray(), csgraph.laplacian(weights).toarray(), atol=1e-12)


def test_equal_rows_are_joined_at_full_weight():
    found = laplacian(*knn_graph([[0.0], [0.0], [1.0]], 1), 1.0).toarray()
    assert found[0, 1] == -1
    assert found[0, 2] == pytest.approx(-np.exp(-1))


@pytest.mark.parametrize("sigma", [0, -1, np.nan, np.inf, None])
def test_bad_sigma(sigma):
    with pytest.raises(ValueError, match="sigma"):
        laplacian(*knn_graph(curved_sheet(20, 2, 3), 3), sigma)


def test_bad_distances():
    distances, indices = knn_graph(curved_sheet(20, 2, 3), 3)
    for spoilt in (-distances, distances * np.nan, distances[:, :2]):
        with pytest.raises(ValueError, match="distances"):
            laplacian(spoilt, indices, 1.0)


@pytest.mark.parametrize("k", [1, 2, 3, 8])
def test_pieces_match_scipy(k):
    X = curved_sheet(600, 2, 3)
    expected = csgraph.connected_components(scipy_graph(X, k))[1]
    np.testing.assert_array_equal(_core.connected_pieces(core_lists(X, k)[1]), expected)


def test_breadth_first_order_holds_each_point_once():
    order = _core.breadth_first_order(core_lists(curved_sheet(600, 2, 3), 2)[1])
    np.testing.assert_array_equal(np.sort(order), np.arange(600))


@pytest.mark.parametrize("k", [2, 8])
def test_shortest_paths_match_scipy(k):
    X = curved_sheet(500, 2, 4)
    sources = np.array([3, 499, 0, 3, *range(7, 500, 7)], np.int32)  # Three sweeps' worth.
    found = _core.shortest_paths(_core.symmetric_graph(*core_lists(X, k), 2), sources, 0.5, 2)
    np.testing.assert_allclose(
        found * 0.5, csgraph.dijkstra(scipy_graph(X, k), indices=sources), rtol=1e-5
    )
