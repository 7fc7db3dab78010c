"""What the factors must not depend on, and how they extend to new rows."""

import numpy as np
import pytest
from scipy.stats import ortho_group
from subjects import (
    DISENTANGLERS,
    GENE_FACTORS,
    GENES,
    ROLL,
    ROLL_FACTORS,
    agreement,
    assert_same,
    every_estimator,
    every_nonlinear,
    factors,
    fit,
    on_genes,
    on_roll,
    with_far_rows,
)

import isofactor as iso
from references import linear_fit


@every_estimator
def test_the_same_call_twice(name):
    assert_same(factors(name, GENES), on_genes(name).transform(GENES))


@every_nonlinear
@pytest.mark.parametrize("n_jobs", [1, 5])
def test_any_number_of_threads(name, n_jobs):
    assert_same(factors(name, ROLL, n_jobs=n_jobs), on_roll(name).embedding_)
    model, clean, new = fit(name, GENES, n_jobs=n_jobs), on_genes(name), GENES[:50] + 0.01
    assert_same(model.transform(new), clean.transform(new))
    assert_same(*(m.inverse_transform(GENE_FACTORS) for m in (model, clean)))


def skewed_sheet(rng):
    """Both factors are skewed and their extents differ, so order and signs are determined."""
    u, v = (rng.beta(1.2, 2.2, (900, 2)) * [rng.uniform(2.5, 3), 1.5]).T
    return np.c_[2 * np.sin(u / 2), 2 * np.cos(u / 2), v]


@every_estimator
@pytest.mark.parametrize("seed", range(4))
def test_shuffling_rotating_shifting_and_scaling(name, seed):
    rng = np.random.default_rng(seed)
    X = skewed_sheet(rng)
    order, width = rng.permutation(len(X)), (3, 8, 30, 100)[seed]
    rotated = X[order] @ ortho_group.rvs(width, random_state=seed)[:3]
    moved = (rotated + rng.normal(scale=100, size=width)) * 10 ** rng.uniform(-8, 8)
    clean, found = factors(name, X)[order], factors(name, moved)
    for column in range(2):
        assert agreement(found[:, [column]], clean[:, [column]]) >= 0.99
        assert found[:, column] @ clean[:, column] > 0


@every_estimator
def test_the_roll_shuffled_and_rotated(name):
    order = np.random.default_rng(0).permutation(len(ROLL))
    found = factors(name, ROLL[order] @ ortho_group.rvs(3, random_state=0))
    assert agreement(found, on_roll(name).transform(ROLL)[order]) >= 0.99


@pytest.mark.parametrize("name", ["hessian", "ltsa", "named", "automatic"])
@pytest.mark.parametrize("bend", [0, 1e-7, 1e-4])
def test_a_multiple_bottom_eigenvalue(name, bend):
    Z = np.random.default_rng(0).random((1200, 2)) * [2, 1]
    assert linear_fit(factors(name, np.c_[Z, bend * Z[:, 0] ** 2]), Z) > 0.999


@pytest.mark.parametrize("name", ["hessian", "ltsa"])
def test_flat_data_have_one_embedding_in_any_order(name):
    rng = np.random.default_rng(0)
    X, order = rng.beta(1.2, 2.2, (900, 2)) * [2, 1], rng.permutation(900)
    assert_same(factors(name, X[order][:, ::-1]), factors(name, X)[order])


@pytest.mark.parametrize("name", ["hessian", "ltsa", "laplacian", "named"])
def test_an_eigensolver_that_does_not_converge_says_so(name, monkeypatch):
    monkeypatch.setattr(iso._numerics.spectrum, "_MOST_ITERATIONS", 1)
    monkeypatch.setattr(iso._numerics.spectrum, "_FACTOR_SHARE_OF_MEMORY", 0)
    with pytest.raises(iso.ConvergenceError, match="converge"):
        fit(name, ROLL)


@every_nonlinear
def test_training_rows_transform_to_the_embedding(name):
    for model, X in ((on_roll(name), ROLL), (on_genes(name), GENES)):
        assert_same(model.transform(X), model.embedding_, 1e-12)
        assert_same(model.transform(X[7:8]), model.embedding_[7:8], 1e-12)
        assert_same([model.embedding_.mean(axis=0), model.embedding_.std(axis=0)], [[0, 0], [1, 1]])


def test_ica_unmixes_new_rows_as_the_training_rows():
    Z = np.random.default_rng(0).random((4000, 2))
    X = Z @ [[1, 2, 0], [1, -1, 3]]
    found = fit("ica", X[:2000]).transform(X)
    assert agreement(found[2000:], Z[2000:]) > max(agreement(found[:2000], Z[:2000]) - 0.01, 0.98)


@every_nonlinear
def test_new_rows_score_as_the_training_rows(name):
    X, Z = iso.datasets.make_swiss_roll(8000, random_state=1)
    model = on_roll(name)
    assert agreement(model.transform(X), Z) > agreement(model.transform(ROLL), ROLL_FACTORS) - 0.01


@pytest.mark.parametrize("name", ["ltsa", "geodesic", *DISENTANGLERS])
def test_new_images_score_as_the_training_images(name):
    X, Z = iso.datasets.make_shapes_xy(1600, size=16, blur=0.5)
    model = fit(name, X[:800])
    assert (
        agreement(model.transform(X[800:]), Z[800:]) > agreement(model.embedding_, Z[:800]) - 0.01
    )


@every_nonlinear
@pytest.mark.parametrize("width", [3, 100])
def test_new_rows_far_from_the_training_rows_are_told_apart(name, width):
    turn = ortho_group.rvs(width, random_state=0)[:3]
    X = skewed_sheet(np.random.default_rng(0)) @ turn
    far = fit(name, X[:700])._place(with_far_rows(X[700:], 10), []).outliers
    assert far[-10:].all()
    assert far[:-10].mean() < 0.02


@pytest.mark.parametrize("algorithm", ["entropy", "fastica"])
def test_ica_never_stops_at_the_saddle(algorithm):
    for seed in range(100):
        Z = np.random.default_rng(seed).random((1000, 2))
        found = iso.ICA(algorithm=algorithm, random_state=seed).fit_transform(Z @ [[1, 1], [1, -1]])
        assert iso.metrics.mcc(found, Z) > 0.99, seed


def test_metrics_take_continuous_factors():
    found = on_roll("automatic").embedding_
    mixed = found @ [[1, 1], [1, -1]]
    for metric in (iso.metrics.mcc, iso.metrics.mig, iso.metrics.sap):
        assert metric(found, ROLL_FACTORS) > metric(mixed, ROLL_FACTORS) + 0.2
