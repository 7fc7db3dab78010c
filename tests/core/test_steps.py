"""Sums over the steps between neighbours, and the most isometric mixture."""

import numpy as np
import pytest
from scipy.optimize import minimize
from scipy.spatial import KDTree
from scipy.spatial.distance import cdist

from isofactor import _core

RANDOM = np.random.default_rng(0)
FACTORS, PERIODS = RANDOM.uniform(-np.pi, np.pi, (200, 3)), np.array([0, 2 * np.pi, 0])
LISTS = RANDOM.integers(0, 200, (200, 9), np.int32)
STEPS = FACTORS[LISTS[:, :6]] - FACTORS[:, None]
STEPS[..., 1] = np.angle(np.exp(1j * STEPS[..., 1]))


def test_sums_over_the_first_neighbours():
    steps = _core.Steps(FACTORS, PERIODS, LISTS, 6)
    np.testing.assert_allclose(steps.summed_sizes(), np.abs(STEPS).sum(axis=1))
    np.testing.assert_allclose(steps.summed_roots(), np.sqrt(np.abs(STEPS)).sum(axis=1))
    np.testing.assert_allclose(steps.products(), np.einsum("nki,nkj->ij", STEPS, STEPS))


def test_metric_equations_recover_a_known_metric_despite_torn_edges():
    metric, units = np.array([[2, 0.3, 0], [0.3, 1, -0.2], [0, -0.2, 1.5]]), np.array([1, 0.5, 2])
    distances = np.ones(LISTS.shape)
    distances[:, :6] = np.sqrt(np.einsum("nki,ij,nkj->nk", STEPS * units, metric, STEPS * units))
    distances[::7, 0] /= 100
    regions = np.arange(200, dtype=np.int32).reshape(4, 50)
    steps = _core.Steps(FACTORS, PERIODS, LISTS, 6)
    normal, sums = steps.metric_equations(units, distances, regions, 3, 2)
    for found in np.linalg.solve(normal, sums[..., None])[..., 0]:
        np.testing.assert_allclose(found, metric[np.triu_indices(3)], atol=1e-9)


@pytest.mark.parametrize("n", [7, 33, 700])
@pytest.mark.parametrize("periods", [(0, 0), (1, 0), (0, 1, 1), (1, 1, 0, 0, 1)])
def test_box_reaches_match_a_kd_tree(n, periods):
    points, periods = np.random.default_rng(n).random((n, len(periods))), np.array(periods, float)
    expected = KDTree(points, boxsize=periods).query(points[::3], [6], p=np.inf)[0][:, 0]
    np.testing.assert_allclose(_core.box_reaches(points, periods, 3, 5), expected, atol=1e-15)


def test_listed_distances():
    origins = np.array([5, 0, 199], np.int32)
    found = _core.listed_distances(_core.Rows.dense(FACTORS), origins, LISTS[:3], 2)
    expected = np.take_along_axis(cdist(FACTORS[origins], FACTORS), LISTS[:3], axis=1)
    np.testing.assert_allclose(found, expected)


@pytest.mark.parametrize("d", [1, 2, 4])
@pytest.mark.parametrize("noise", [0, 0.2])
def test_the_most_isometric_mixture_is_scipys_minimum(d, noise):
    random, m = np.random.default_rng(d), d + 3
    frames = np.linalg.qr(random.normal(size=(60, d, d)))[0] + noise * random.normal(
        size=(60, d, d)
    )
    mixing = np.eye(m) + 0.2 * random.normal(size=(m, m))
    J = np.concatenate([frames, random.normal(size=(60, d, 3))], axis=2) @ mixing

    def loss(weights):
        M = J @ weights.reshape(m, d)
        return np.sqrt(((M.swapaxes(1, 2) @ M - np.eye(d)) ** 2).sum(axis=(1, 2)) + 0.01).mean()

    start = np.linalg.inv(mixing)[:, :d] + 0.1 * random.normal(size=(m, d))
    value, weights = _core.most_isometric_weights(J.reshape(-1, m), start, 0.01, 1e-12, 200)
    assert value == pytest.approx(loss(weights))
    assert value == pytest.approx(minimize(loss, start.ravel()).fun if noise else 0.1, rel=1e-6)
