"""Each limit, between a sound input and a faulty one that differ only in degree."""

import numpy as np
import pytest
from scipy.stats import ortho_group

pytestmark = pytest.mark.filterwarnings("ignore::isofactor.VerdictWarning")

N = 1000


def noisy(rng, X, level):
    return X @ ortho_group.rvs(8, random_state=0)[: X.shape[1]] + rng.normal(0, level, (len(X), 8))


def widening(rng, amount):
    """A line whose far end opens into a fan."""
    along = rng.random(N)
    across = amount * np.maximum(along - 0.5, 0) * rng.uniform(-1, 1, N)
    return noisy(rng, np.c_[along, across], 0.01)


def twig(rng, amount, level=0.02):
    along, is_twig = rng.random(N), rng.random(N) < amount / (1 + amount)
    rows = np.c_[np.where(is_twig, 0.5, along), is_twig * amount * along]
    return noisy(rng, rows, level)


def crease(rng, amount):
    """Too few rows lie on it to widen the curve."""
    return twig(rng, amount, 0.004)


def short_factor(rng, amount):
    return noisy(rng, rng.random((N, 2)) * [1, 0.3], amount)


def slab(rng, amount):
    return noisy(rng, rng.random((N, 3)) * [1, 0.8, amount], 0.01)


def holed(rng, amount):
    points = rng.random((2 * N, 2))
    return noisy(rng, points[np.hypot(*(points - 0.5).T) > amount][:N] * [1, 0.8], 0.005)


def bump(rng, amount):
    points = rng.uniform(-1, 1, (N, 2))
    return noisy(rng, np.c_[points, amount * np.exp(-4 * (points**2).sum(axis=1))], 0.005)


def bell(rng, amount):
    """Uniform factors, with so much of a Gaussian in each."""
    return noisy(rng, rng.uniform(-1, 1, (N, 2)) + rng.normal(0, amount, (N, 2)), 0.01)


def tails(rng, amount):
    """A few far rows decide the rotation."""
    return noisy(rng, rng.standard_t(amount, (N // 3, 2)), 0.01)
