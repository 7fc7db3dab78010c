"""The loops behind the score, the coupling and the most isometric mixture."""

import numpy as np
import pytest
from scipy.optimize import minimize
from scipy.spatial import KDTree
from scipy.special import eval_legendre, softmax

from isofactor import _core

RANDOM = np.random.default_rng(0)
FACTORS, PERIODS = RANDOM.uniform(-np.pi, np.pi, (200, 3)), np.array([0, 2 * np.pi, 0])
LISTS = RANDOM.integers(0, 200, (200, 9), np.int32)
STEPS = FACTORS[LISTS[:, :6]] - FACTORS[:, None]
STEPS[..., 1] = np.angle(np.exp(1j * STEPS[..., 1]))


def test_sums_over_the_first_neighbours():
    steps = _core.Steps(FACTORS, PERIODS, LISTS, 6)
    np.testing.assert_allclose(steps.summed_sizes(), np.abs(STEPS).sum(axis=1))
    np.testing.assert_allclose(steps.products(), np.einsum("nki,nkj->ij", STEPS, STEPS))


def test_mean_squared_steps():
    expected = ((FACTORS[LISTS] - FACTORS[:, None]) ** 2).mean(axis=(0, 1))
    np.testing.assert_allclose(_core.mean_squared_steps(FACTORS, LISTS), expected)


def test_smooth_functions_are_products_of_legendre_polynomials_and_harmonics():
    R, orders = RANDOM.random((50, 2)), np.array([[0, 1], [3, 0], [5, 4], [1, 3]], np.int32)
    polynomials = [eval_legendre(k, 2 * R[:, 0] - 1) * (2 * k + 1) ** 0.5 for k in range(6)]
    waves = [2**0.5 * wave(2 * np.pi * k * R[:, 1]) for k in (1, 2) for wave in (np.cos, np.sin)]
    expected = np.array([polynomials[a] * [1, *waves][b] for a, b in orders]).T
    found = _core.smooth_functions(R, np.array([0.0, 1.0]), orders)
    np.testing.assert_allclose(found, expected, atol=1e-12)


@pytest.mark.parametrize("shape", [(1, 1), (40, 7), (90, 35)])
def test_a_balanced_plan_is_the_entropic_transport(shape):
    """Even loads, and gains that moved by one number a row and one a node, define it."""
    gains = 3 * RANDOM.normal(size=shape)
    plan = gains.astype(np.float32)
    added = _core.balance(plan, 1e-5, 5000)
    np.testing.assert_allclose(plan.sum(axis=0), shape[0] / shape[1], rtol=1e-3)
    np.testing.assert_allclose(plan, softmax(gains + added, axis=1), rtol=2e-3, atol=1e-7)


@pytest.mark.parametrize("n", [7, 33, 700])
@pytest.mark.parametrize("periods", [(0, 0), (1, 0), (0, 1, 1), (1, 1, 0, 0, 1)])
def test_box_reaches_match_a_kd_tree(n, periods):
    points, periods = np.random.default_rng(n).random((n, len(periods))), np.array(periods, float)
    expected = KDTree(points, boxsize=periods).query(points[::3], [6], p=np.inf)[0][:, 0]
    np.testing.assert_allclose(_core.box_reaches(points, periods, 3, 5), expected, atol=1e-15)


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
