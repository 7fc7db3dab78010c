import numpy as np
import pytest
from scipy import sparse, stats

from isofactor import ICA, _core
from isofactor.metrics import mcc

SOURCES = {
    "uniform": lambda rng, shape: rng.random(shape),
    "skewed": lambda rng, shape: rng.beta(2, 4, shape),
    "exponential": lambda rng, shape: rng.exponential(size=shape),
    "heavy": lambda rng, shape: rng.standard_t(3, shape),
    "two peaks": lambda rng, shape: rng.choice([-2, 2], shape) + rng.standard_normal(shape),
}


def mixture(kind="uniform", d=2, width=None, n=3000, seed=0):
    rng = np.random.default_rng(seed)
    Z = SOURCES[kind](rng, (n, d))
    return Z @ rng.standard_normal((d, width or d)) + 5, Z


@pytest.mark.parametrize("kind", SOURCES)
@pytest.mark.parametrize("d", [2, 5])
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
