"""Confidence falls as each fault grows, and the reason names that fault."""

import numpy as np
import pytest
from scipy.stats import ortho_group

import isofactor as iso
from isofactor._verdict.confidence import FAILED_BELOW, TRUSTED_FROM
from isofactor._verdict.reasons import Reason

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
    return noisy(rng, rng.random((N, 2)) * [1, 0.8], amount)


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
    "branching": (widening, 1, 0.05, 0.6, Reason.BRANCHES),
    "folding": (crease, 1, 0.02, 0.4, Reason.BRANCHES),
    "forking": (twig, 1, 0.03, 0.4, Reason.BRANCHES),
    "blur": (short_factor, 2, 0.005, 0.1, Reason.BLURRED),
    "leftover": (slab, 2, 0.05, 0.6, Reason.LEFTOVER),
    "association": (holed, 2, 0.08, 0.3, Reason.DEPENDENT),
    "obliquity": (bump, 2, 0.2, 1.2, Reason.SHEARED),
    "roundness": (bell, 2, 0.2, 1.0, Reason.ROUND),
}


def verdict_on(make, d, amount):
    X = make(np.random.default_rng(0), amount)
    return iso.Disentangler(d, method="geodesic", n_neighbors=20).fit(X).diagnostics_


@pytest.mark.parametrize("name", CASES)
def test_a_slight_fault_is_trusted_and_a_clear_one_named(name):
    make, d, slight, clear, reason = CASES[name]
    sound, faulty = verdict_on(make, d, slight), verdict_on(make, d, clear)
    assert sound.verdict == "trusted" != faulty.verdict
    assert faulty.measurements[name] > sound.measurements[name]
    assert any(said.endswith(reason.value) for said in faulty.reasons)


def test_confidence_follows_the_true_score_and_sets_the_verdict():
    """Noise of this size leaves the shorter factor a correlation that is known."""
    levels, found = [0.005, 0.02, 0.04, 0.08], []
    for level in levels:
        diagnostics = verdict_on(short_factor, 2, level)
        found.append(confidence := diagnostics.confidence[1])
        passed = int(confidence >= FAILED_BELOW) + int(confidence >= TRUSTED_FROM)
        assert diagnostics.factors[1] == ("failed", "doubtful", "trusted")[passed]
    assert found == sorted(found, reverse=True)
    expected = (1 + 12 * (np.array(levels) / 0.3) ** 2) ** -0.5
    np.testing.assert_allclose(found, expected, atol=0.15)


def test_diagnostics_print_as_sentences():
    own = iso.Diagnostics("doubtful", ["Why."], {}, ("trusted", "failed"), None, (0.9999, 0.3))
    assert str(own) == repr(own)
    assert repr(own).splitlines() == [
        "The verdict is doubtful. Why.",
        "Factor 1 has confidence 0.99 (trusted).",
        "Factor 2 has confidence 0.30 (failed).",
    ]
