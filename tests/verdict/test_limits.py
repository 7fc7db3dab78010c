"""Each limit, between a sound input and a faulty one that differ only in degree."""

import numpy as np
import pytest
from scipy.stats import ortho_group

import isofactor as iso
from isofactor._auto import settings
from isofactor._auto.verdict import reasons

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


# The input, its factors, a sound amount, a faulty one, and what the user is told.
CASES = {
    "branching": (widening, 1, 0.12, 0.2, reasons.BRANCHES),
    "folding": (crease, 1, 0.06, 0.12, reasons.BRANCHES),
    "forking": (twig, 1, 0.09, 0.17, reasons.BRANCHES),
    "blur": (short_factor, 2, 0.02, 0.03, reasons.BLURRED),
    "leftover": (slab, 2, 0.12, 0.35, reasons.LEFTOVER),
    "association": (holed, 2, 0.13, 0.17, reasons.DEPENDENT),
    "obliquity": (bump, 2, 0.35, 0.55, reasons.SHEARED),
    "anisotropy": (bell, 2, 0.3, 0.5, reasons.ROUND),
    "recurrence": (short_factor, 2, 0.02, 0.13, reasons.UNREPEATED),
}


def verdict_on(make, d, amount):
    X = make(np.random.default_rng(0), amount)
    return iso.Disentangler(d, method="geodesic", n_neighbors=20).fit(X).diagnostics_


def moved(name, times):
    """The limit that lets `times` as much of the fault pass."""
    limit = settings.LIMITS[name]
    return {"anisotropy": limit / times, "recurrence": 1 - (1 - limit) * times}.get(
        name, limit * times
    )


def is_beyond(name, value, limit):
    return value < limit if name in ("anisotropy", "recurrence") else value > limit


@pytest.mark.parametrize("name", settings.LIMITS)
def test_a_slight_fault_is_trusted(name):
    make, d, amount, _, _ = CASES[name]
    found = verdict_on(make, d, amount)
    assert found.verdict == "trusted"
    assert is_beyond(name, found.measurements[name], moved(name, 1 / 5)), "too easy to test it"


@pytest.mark.parametrize("name", settings.LIMITS)
def test_a_clear_fault_is_named_by_its_own_limit(name, monkeypatch):
    make, d, _, amount, reason = CASES[name]
    for other in settings.LIMITS.keys() - {name}:
        monkeypatch.setitem(settings.LIMITS, other, moved(other, 1e9))
    found = verdict_on(make, d, amount)
    assert found.reasons[0].endswith(reason)
    assert not is_beyond(name, found.measurements[name], moved(name, 3)), "too easy to test it"
