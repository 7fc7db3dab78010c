"""Small recordings with known factors."""

import numpy as np
from scipy.stats import ortho_group

import isofactor as iso

# Named in full, a fit is quick, and time still gets its turn.
NAMED = {"method": "geodesic", "n_neighbors": 12, "n_jobs": 1}


def walks(n, d=2, speed=0.04, seed=0):
    return iso.datasets.make_recording(n, n_factors=d, speed=speed, random_state=seed)[1]


def billiard(n):
    """Two factors that sweep their square evenly, and slowly enough to be smoothed."""
    return np.abs(np.outer(np.arange(n), [0.0331, 0.0536]) % 2 - 1)


def turned(Z, width=12, noise=0.0, seed=1):
    X = Z @ ortho_group.rvs(width, random_state=1)[: Z.shape[1]]
    return X + np.random.default_rng(seed).normal(scale=noise, size=X.shape)


def noisy_billiard(n=1200, width=12, noise=0.06, seed=1):
    Z = billiard(n)
    return turned(Z * [1, 0.7], width, noise, seed), Z


def oscillator(n=1200, noise=0.3, period=31.3, seed=0):
    """One channel, and its phase, which drifts."""
    rng = np.random.default_rng(seed)
    phase = np.cumsum(2 * np.pi / period + rng.normal(scale=0.02, size=n))
    return (np.sin(phase) + rng.normal(scale=noise, size=n))[:, None], phase


def phase_agreement(found, phase):
    return max(abs(np.exp(1j * (np.ravel(found) + sign * phase)).mean()) for sign in (1, -1))


def score(found, Z):
    return iso.metrics.mcc(getattr(found, "embedding_", found), Z, "spearman")
