import _thread
import signal
import threading
import time

import numpy as np
import pytest
from scipy import sparse, stats
from sklearn.decomposition import FastICA

from isofactor import ICA, _core
from isofactor._numerics.fixed_point import entropies
from isofactor._numerics.unmixing import rotation, whiten
from isofactor.metrics import mcc

SOURCES = {
    "uniform": lambda rng, shape: rng.random(shape),
    "skewed": lambda rng, shape: rng.beta(2, 4, shape),
    "exponential": lambda rng, shape: rng.exponential(size=shape),
    "heavy": lambda rng, shape: rng.standard_t(3, shape),
    "two peaks": lambda rng, shape: rng.choice([-2, 2], shape) + rng.standard_normal(shape),
    "on and off": lambda rng, shape: rng.integers(2, size=shape),
    # The share at which the kurtosis is a Gaussian's.
    "seldom on": lambda rng, shape: 1.0 * (rng.random(shape) < 0.21),
    "mostly silent": lambda rng, shape: rng.laplace(size=shape) * (rng.random(shape) < 0.03),
    "counts": lambda rng, shape: rng.poisson(1, shape),
}


def mixture(kind="uniform", d=2, width=None, n=3000, seed=0):
    rng = np.random.default_rng(seed)
    Z = SOURCES[kind](rng, (n, d))
    return Z @ rng.standard_normal((d, width or d)) + 5, Z


@pytest.mark.parametrize("kind", SOURCES)
@pytest.mark.parametrize("d", [2, 5, 24])
def test_unmixes(kind, d):
    X, Z = mixture(kind, d)
    assert mcc(ICA().fit_transform(X), Z) > 0.99


@pytest.mark.parametrize("algorithm", ["entropy", "fastica"])
def test_no_seed_stops_at_the_saddle(algorithm):
    for seed in range(100):
        X, Z = mixture(n=1000, seed=seed)
        assert mcc(ICA(algorithm=algorithm, random_state=seed).fit_transform(X), Z) > 0.99


@pytest.mark.parametrize("width", [3, 40, 1500])
@pytest.mark.parametrize("store", [np.asarray, sparse.csr_array])
def test_matrices_explain_the_data(width, store):
    X, Z = mixture(d=3, width=width, n=800)
    model = ICA(3).fit(store(X))
    found = model.transform(store(X))
    assert mcc(found, Z) > 0.99
    np.testing.assert_allclose(np.cov(found.T, bias=True), np.eye(3), atol=1e-9)
    np.testing.assert_allclose((X - model.mean_) @ model.components_.T, found, atol=1e-9)
    np.testing.assert_allclose(model.inverse_transform(found), X, atol=1e-8)
    assert (np.diff(np.linalg.norm(model.mixing_, axis=0)) <= 0).all()


def test_units_of_the_features_do_not_matter():
    X, Z = mixture()
    assert mcc(ICA().fit_transform(X * [1e-9, 1e9]), Z) > 0.99


@pytest.mark.parametrize("dtype", [np.float32, np.float64])
@pytest.mark.parametrize("width", [3, 6])
def test_low_rank(dtype, width):
    with pytest.raises(ValueError, match="rank 2"):
        ICA(3).fit(mixture(width=width)[0].astype(dtype))


def test_entropy_estimates_match_theory():
    rng = np.random.default_rng(0)
    normal = _core.entropy_by_angle(rng.standard_normal((2, 50_000)), 2, 1)
    np.testing.assert_allclose(normal / 2, stats.norm.entropy(), atol=0.02)
    uniform = _core.entropy_by_angle(rng.uniform(-(3**0.5), 3**0.5, (2, 50_000)), 2, 1)
    np.testing.assert_allclose(uniform / 2, [np.log(12) / 2, 0.5 + np.log(6) / 2], atol=0.02)


@pytest.mark.filterwarnings("ignore::sklearn.exceptions.ConvergenceWarning")
@pytest.mark.parametrize("kind", ["rounded", "nearly Gaussian"])
def test_no_worse_than_fastica_where_neither_is_exact(kind):
    gains = []
    for seed in range(6):
        rng = np.random.default_rng(seed)
        Z = rng.laplace(size=(4000, 4)) if kind == "rounded" else rng.random((3, 4000, 4)).sum(0)
        X = 3 * Z @ stats.ortho_group.rvs(4, random_state=seed)
        X = X.round() if kind == "rounded" else X
        peer = FastICA(random_state=0).fit_transform(X)
        gains.append(mcc(ICA().fit_transform(X), Z) - mcc(peer, Z))
    assert min(gains) > -0.002


def test_256_sources():
    X, Z = mixture("exponential", 256, n=12_000)
    assert mcc(ICA().fit_transform(X), Z) > 0.98
    with pytest.raises(ValueError, match="at most 256"):
        ICA().fit(np.c_[X, X[:, 0]])


def test_many_sources_leave_an_exact_saddle():
    Z = mixture("two peaks", 10, n=2000)[1]
    Z = np.vstack([Z, Z[:, [1, 0, *range(2, 10)]]])  # So that no pull favours either of the pair.
    mixed = np.c_[Z[:, 0] + Z[:, 1], Z[:, 0] - Z[:, 1], Z[:, 2:]]
    mixed -= mixed.mean(axis=0)
    white = np.linalg.qr(mixed)[0] * np.sqrt(len(Z))
    assert mcc(white @ rotation(white, "entropy", 0, 1), Z) > 0.99


def test_misleading_gradients_do_not_mix_heavy_tails():
    Z = np.random.default_rng(0).standard_t(5, (2000, 2))
    white = whiten(Z)
    turn = np.linalg.lstsq(white, Z, rcond=None)[0]
    gradients = turn @ [[1, 0.9], [0.9, 1]] @ turn.T
    assert mcc(white @ rotation(white, "entropy", 0, 1, gradients), Z) > 0.99


def test_the_thread_count_changes_nothing():
    white = whiten(mixture("heavy", 30, n=20_000)[0])
    np.testing.assert_array_equal(*(rotation(white, "entropy", 0, threads) for threads in (1, 3)))


def test_answers_an_interrupt(request):
    # A shell starts background jobs with this signal ignored.
    before = signal.signal(signal.SIGINT, signal.default_int_handler)
    request.addfinalizer(lambda: signal.signal(signal.SIGINT, before))
    white = whiten(np.random.default_rng(0).standard_normal((20_000, 256)))
    timer, start = threading.Timer(0.2, _thread.interrupt_main), time.monotonic()
    timer.start()
    with pytest.raises(KeyboardInterrupt):
        rotation(white, "entropy", 0, 1)
    assert time.monotonic() - start < 3


@pytest.mark.parametrize("stored", [np.float32, np.float64])
@pytest.mark.parametrize("width", [3, 6])
def test_low_rank_behind_the_rounding_of_an_offset(stored, width):
    X = (mixture(width=width)[0] + 1000).astype(np.float32).astype(stored)
    with pytest.raises(ValueError, match="rank 2"):
        ICA(3).fit(X)


def test_an_offset_hides_no_source_that_float32_still_holds():
    X, Z = mixture(d=3)
    assert mcc(ICA().fit_transform((X + 1000).astype(np.float32)), Z) > 0.99


def test_histograms_and_products_match_numpy():
    rng = np.random.default_rng(0)
    white, turn = rng.standard_normal((700, 3), np.float32), rng.random((3, 5), np.float32)
    grid, sources = _core.source_grid(), white @ turn
    places, shares = _core.bin_sources(white, turn, 2)
    np.testing.assert_allclose(shares.sum(axis=1), 1)
    np.testing.assert_allclose(shares @ np.tanh(grid), np.tanh(sources).mean(axis=0), atol=1e-4)
    functions = np.tanh(grid - np.arange(5)[:, None]).astype(np.float32)
    expected = white.T @ np.tanh(sources - np.arange(5)) / 700
    np.testing.assert_allclose(
        _core.mean_products(white, places, functions, 2), expected, atol=1e-3
    )


def test_values_beyond_the_grid_stay_on_it():
    wild = np.array([[np.nan], [np.inf], [-1e30], [1e30]], np.float32)
    shares = _core.bin_sources(wild, np.ones((1, 1), np.float32), 1)[1]
    assert shares.sum() == pytest.approx(1)
    assert np.isfinite(_core.mean_products(np.ones_like(wild), wild, shares.astype("f4"), 1)).all()


def test_blurred_entropies_match_theory():
    rng = np.random.default_rng(0)
    white = np.c_[rng.standard_normal(50_000), rng.choice([-1, 1], 50_000)]
    two_blurred_atoms = np.log(2) + stats.norm(scale=0.25).entropy()
    expected = [0, two_blurred_atoms - stats.norm(scale=np.hypot(1, 0.25)).entropy()]
    np.testing.assert_allclose(entropies(white, np.eye(2), 1), expected, atol=0.01)
