"""The estimators that every contract is checked on, and clean fits to compare with."""

import warnings
from functools import cache

import numpy as np
import pytest
from sklearn.base import clone

import isofactor as iso

EMBEDDERS = {
    "hessian": iso.HessianEigenmaps(),
    "ltsa": iso.LTSA(),
    "laplacian": iso.LaplacianEigenmaps(),
    "geodesic": iso.GeodesicEmbedding(),
}
DISENTANGLERS = {
    "automatic": iso.Disentangler(),
    "each": iso.Disentangler(pieces="each"),
    "named": iso.Disentangler(method="hlle", n_neighbors=12),
}
NONLINEAR = EMBEDDERS | DISENTANGLERS
ALL = NONLINEAR | {"ica": iso.ICA(2)}

every_estimator = pytest.mark.parametrize("name", ALL)
every_nonlinear = pytest.mark.parametrize("name", NONLINEAR)


def frozen(*arrays):
    for array in arrays:
        array.flags.writeable = False
    return arrays


ROLL, ROLL_FACTORS = frozen(*iso.datasets.make_swiss_roll(2000))
# Wide enough to be projected, and quick to fit.
GENES, GENE_FACTORS = frozen(*iso.datasets.make_gene_sets(400, genes_per_factor=40))


def make(name, **settings):
    return clone(ALL[name]).set_params(**settings)


def fit(name, X, neighbors=None, **settings):
    given = {} if neighbors is None else {"neighbors": neighbors}
    with warnings.catch_warnings():
        warnings.simplefilter("ignore", iso.VerdictWarning)
        return make(name, **settings).fit(X, **given)


def factors(name, X, **settings):
    model = fit(name, X, **settings)
    return model.transform(X) if name == "ica" else model.embedding_


@cache
def on_roll(name):
    return fit(name, ROLL)


@cache
def on_genes(name):
    return fit(name, GENES)


def agreement(found, expected):
    return iso.metrics.mcc(found, expected, "spearman")


def assert_same(found, expected, tolerance=1e-6):
    np.testing.assert_allclose(found, expected, rtol=0, atol=tolerance)


def with_far_rows(X, count, distance=3.0):
    """Appends rows in random directions, at 1 to 2 times `distance` times the data's radius."""
    rng = np.random.default_rng(count)
    steps = rng.standard_normal((count, X.shape[1]))
    steps *= rng.uniform(1, 2, (count, 1)) / np.linalg.norm(steps, axis=1, keepdims=True)
    radius = np.linalg.norm(X - X.mean(axis=0), axis=1).max()
    return np.vstack([X, X.mean(axis=0) + distance * radius * steps])
