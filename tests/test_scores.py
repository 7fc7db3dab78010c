"""`score_samples`, for each kind of map."""

import pickle
from functools import cache

import dask
import dask.array as da
import numpy as np
import pandas as pd
import pytest
from scipy import sparse
from scipy.spatial.distance import cdist
from sklearn.exceptions import NotFittedError
from sklearn.metrics import roc_auc_score

import isofactor as iso
from isofactor._cli import main
from isofactor.datasets import make_gene_sets, make_many_curves, make_swiss_roll

pytestmark = pytest.mark.filterwarnings("ignore::isofactor.VerdictWarning")

QUICK = {"method": "geodesic", "n_neighbors": 12, "n_jobs": 1}
TRAIN, NEW = slice(600), slice(600, None)


def two_sheets():
    X = make_gene_sets(800, genes_per_factor=4, noise=0.005)[0]
    return X + 1.5 * (np.arange(800) % 2)[:, None]


KINDS = {
    "narrow": (lambda: make_gene_sets(800, genes_per_factor=4)[0], QUICK),
    "projected": (lambda: make_gene_sets(800, genes_per_factor=50, noise=0.02)[0], QUICK),
    "each": (two_sheets, QUICK | {"pieces": "each"}),
    "aligned": (two_sheets, QUICK | {"pieces": "align"}),
    "subspaces": (lambda: make_many_curves(800, n_factors=4)[0], {"n_components": 4, "n_jobs": 1}),
}


@cache
def fitted(kind):
    make, settings = KINDS[kind]
    X = make()
    return X, iso.Disentangler(**settings).fit(X[TRAIN])


def test_the_score_is_the_distance_to_ten_neighbours_over_their_usual_reach():
    X, model = fitted("narrow")
    distances = np.sort(cdist(X, X[TRAIN]), axis=1)
    reach = np.quantile(distances[TRAIN, 10], 0.9)
    expected = -np.sqrt(np.mean(distances[:, 1:11] ** 2, axis=1)) / reach
    np.testing.assert_allclose(model.score_samples(X), expected, rtol=1e-5)


@pytest.mark.parametrize("kind", KINDS)
def test_new_rows_score_as_the_training_rows_and_less_the_further_they_are_pushed(kind):
    X, model = fitted(kind)
    assert (model.method_ == "subspaces") == (kind == "subspaces")
    own, new = model.score_samples(X[TRAIN]), model.score_samples(X[NEW])
    assert -1.1 < np.median(own) < -0.3
    assert np.median(new) == pytest.approx(np.median(own), rel=0.2)
    push = np.random.default_rng(1).normal(size=X[NEW].shape) * X[::2].std(axis=0)
    near, far = (model.score_samples(X[NEW] + size * push) for size in (1, 5))
    assert roc_auc_score(np.arange(400) < 200, np.r_[new, near]) > 0.95
    assert (far < near).all()


@pytest.mark.parametrize("kind", KINDS)
def test_stored_models_sparse_rows_and_dask_arrays_give_the_same_scores(kind, tmp_path):
    X, model = fitted(kind)
    expected = model.score_samples(X)
    iso.save(model, tmp_path / "model.npz")
    for copy in (iso.load(tmp_path / "model.npz"), pickle.loads(pickle.dumps(model))):
        np.testing.assert_allclose(copy.score_samples(X), expected)
    np.testing.assert_allclose(model.score_samples(sparse.csr_array(X)), expected, atol=1e-5)
    with dask.config.set(scheduler=lambda *_, **__: pytest.fail("It was computed.")):
        lazy = model.score_samples(da.from_array(X, (300, -1)))
    assert lazy.chunks == ((300, 300, 200),)
    np.testing.assert_allclose(lazy.compute(scheduler="sync"), expected)


def test_batches_are_levelled_before_rows_are_scored():
    X, batch = two_sheets(), np.arange(800) % 2
    model = iso.Disentangler(**QUICK).fit(X, batch=batch)
    assert np.median(model.score_samples(X + 9, batch=batch + 2)) > -1
    assert model.score_samples(X + 9, batch=batch).max() < -5
    with pytest.raises(ValueError, match="needs batch"):
        model.score_samples(X)


def test_an_unfitted_model_is_refused():
    with pytest.raises(NotFittedError):
        iso.Disentangler().score_samples(np.ones((3, 3)))


def test_both_commands_write_the_scores_last_and_outliers_score_lowest(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    X = make_swiss_roll(600)[0]
    X[[5, 50]] += [[100], [-300]]
    np.save("roll.npy", X)
    assert (
        main(
            [
                "fit",
                "roll.npy",
                "-o",
                "out",
                "-d",
                "2",
                "--method",
                "ltsa",
                "-k",
                "12",
                "--jobs",
                "1",
            ]
        )
        == 0
    )
    assert main(["transform", "out", "roll.npy", "-o", "again.csv"]) == 0
    expected = iso.load("out/model.npz").score_samples(X)
    assert np.argsort(expected)[:2].tolist() == [50, 5]
    for name in ("out/factors.csv", "again.csv"):
        np.testing.assert_allclose(pd.read_csv(name).iloc[:, -1], expected)
