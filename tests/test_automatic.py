"""The choice of method, neighbourhood and number of factors, with no labels."""

import numpy as np
import pytest

import isofactor as iso
from isofactor.datasets import make_gene_sets, make_shapes_xc, make_shapes_xy, make_swiss_roll

pytestmark = pytest.mark.filterwarnings("ignore::isofactor.VerdictWarning")


def spearman(model, Z):
    return iso.metrics.mcc(model.embedding_[: len(Z)], Z, "spearman")


def noisy_wide_roll():
    X, Z = make_swiss_roll(1500)
    rng = np.random.default_rng(0)
    return X @ np.linalg.qr(rng.standard_normal((600, 3)))[0].T + rng.normal(0, 0.5, (1500, 600)), Z


def roll_with_short_cuts():
    X, Z = make_swiss_roll(2000, noise=0.1)
    return np.vstack(
        [X, np.random.default_rng(0).uniform(X.min(axis=0), X.max(axis=0), (50, 3))]
    ), Z


def unequal_gaussians():
    Z = np.random.default_rng(0).standard_normal((1500, 2))
    return np.c_[4 * np.cos(Z[:, 0] / 2), 4 * np.sin(Z[:, 0] / 2), Z[:, 1]], Z


# No one method with one k passes all of these.
CASES = {
    "thin strip": lambda: make_swiss_roll(1500, height=4, noise=0.1),
    "thin images": lambda: make_shapes_xc(1200, side=1 / 3, travel=1),
    "noisy genes": lambda: make_gene_sets(1500, noise=0.25),
    "skewed genes": lambda: make_gene_sets(1200, skewed=True),
    "three factors": lambda: make_gene_sets(1500, n_factors=3, noise=0.1),
    "noise in 600 columns": noisy_wide_roll,
    "short cuts": roll_with_short_cuts,
    "unequal Gaussians": unequal_gaussians,
}


@pytest.mark.parametrize("case", CASES)
def test_finds_the_factors_and_their_number(case):
    X, Z = CASES[case]()
    model = iso.Disentangler("auto").fit(X)
    assert model.n_components_ == Z.shape[1]
    assert not model.periodic_.any()
    assert spearman(model, Z) > 0.98


@pytest.mark.parametrize("n", [80, 800])
def test_pseudotime_is_open(n):
    X, Z = make_gene_sets(n, n_factors=1, noise=0.1)
    model = iso.Disentangler("auto").fit(X)
    assert model.periodic_.tolist() == [False]
    assert spearman(model, Z) > 0.99
    assert "hlle" not in {tried["method"] for tried in model.candidates_}


def test_data_that_fill_their_columns_have_that_many_factors():
    rng = np.random.default_rng(0)
    for d in (1, 2, 3):
        assert iso.Disentangler("auto").fit(rng.random((700, d))).n_components_ == d


def test_lists_the_centre_of_the_consensus_and_then_the_best():
    model = iso.Disentangler().fit(make_swiss_roll(1200)[0])
    scores = [tried["score"] for tried in model.candidates_]
    assert scores[1:] == sorted(scores[1:])
    assert {"pca", "geodesic", "lem", "ltsa"} <= {tried["method"] for tried in model.candidates_}
    best = model.candidates_[0]
    assert (model.method_, model.n_neighbors_) == (best["method"], best["n_neighbors"])
    assert model.method_ in ("ltsa", "hlle", "geodesic", "subspaces")


@pytest.mark.parametrize("method", ["hlle", "ltsa", "lem", "geodesic"])
def test_a_named_method_chooses_only_its_neighbourhood(method):
    X, Z = make_shapes_xy(1000, size=16, blur=1)
    model = iso.Disentangler(method=method).fit(X)
    assert {tried["method"] for tried in model.candidates_} == {method}
    assert len({tried["n_neighbors"] for tried in model.candidates_}) > 2
    assert spearman(model, Z) > 0.97


def test_a_given_neighbourhood_chooses_only_the_method():
    model = iso.Disentangler(n_neighbors=14).fit(make_swiss_roll(1200)[0])
    assert {tried["n_neighbors"] for tried in model.candidates_} == {14, None}


def test_a_named_method_and_neighbourhood_run_exactly_that():
    X, _ = make_swiss_roll(1200)
    model = iso.Disentangler(method="ltsa", n_neighbors=11).fit(X)
    expected = iso.ICA().fit_transform(iso.LTSA(n_neighbors=11).fit_transform(X))
    assert iso.metrics.mcc(model.embedding_, expected) > 0.9999
    assert (model.method_, model.n_neighbors_, model.candidates_) == ("ltsa", 11, [])


@pytest.mark.parametrize(("height", "first"), [(2, 0), (5, 1)])
def test_the_longest_factor_comes_first(height, first):
    Z = np.random.default_rng(0).random((800, 2))
    X = np.c_[np.cos(3 * Z[:, 0]), np.sin(3 * Z[:, 0]), height * Z[:, 1]]
    found = iso.Disentangler().fit_transform(X)
    assert iso.metrics.mcc(found[:, 0], Z[:, first], "spearman") > 0.98


def test_factors_measure_length_along_the_data():
    Z = np.random.default_rng(0).beta(2, 4, (1500, 1))
    X = np.c_[np.cos(5 * Z), np.sin(5 * Z)]
    assert iso.metrics.mcc(iso.Disentangler(1).fit_transform(X), Z) > 0.999


def tight_spiral(n, turns, height, seed):
    Z = np.random.default_rng(seed).random((n, 2))
    turn = 2 * np.pi * np.sqrt(1 + ((turns + 1) ** 2 - 1) * Z[:, 0])
    return np.c_[turn * np.cos(turn), turn * np.sin(turn), height * Z[:, 1]], Z


@pytest.fixture
def by_neighbours_alone(monkeypatch):
    """A spiral and its height are independent subspaces, which would hide the search's result."""
    monkeypatch.setattr("isofactor._fit.proposers.subspaces.FEWEST_ROWS", np.inf)


def test_a_spiral_too_tight_for_a_samples_neighbours():
    X, Z = tight_spiral(16_000, turns=6, height=60, seed=0)
    assert spearman(iso.Disentangler().fit(X), Z) > 0.98


@pytest.mark.parametrize("seed", [10, 13])
@pytest.mark.usefixtures("by_neighbours_alone")
def test_a_candidate_that_a_short_cut_has_folded_gives_way(seed):
    X, Z = tight_spiral(2500, turns=3, height=30, seed=seed)
    assert spearman(iso.Disentangler().fit(X), Z) > 0.99


def test_factors_are_counted_again_where_a_sample_looks_solid():
    X, Z = tight_spiral(16_000, turns=6, height=60, seed=1)
    model = iso.Disentangler("auto").fit(X)
    assert model.n_components_ == 2
    assert spearman(model, Z) > 0.98


@pytest.mark.parametrize("seed", range(3))
def test_a_small_spot_on_an_open_track_is_one_open_factor(seed):
    position = np.random.default_rng(seed).uniform(-1, 1, 300)
    frames = 1.0 * (np.abs(np.linspace(-1.2, 1.2, 2000) - position[:, None]) < 0.05)
    model = iso.Disentangler("auto", view="raw").fit(frames)
    assert model.periodic_.tolist() == [False]
    assert iso.metrics.mcc(model.embedding_, position[:, None], "spearman") > 0.99


@pytest.mark.parametrize("offset", [100, 5000])
def test_a_far_tenth_of_the_rows_is_a_piece(offset):
    X, Z = iso.datasets.make_swiss_roll(4000)
    X[-400:] += offset
    with pytest.raises(ValueError, match="2 disconnected pieces, of 3600 and 400 rows"):
        iso.Disentangler(2, pieces="raise").fit(X)
    model = iso.Disentangler(2).fit(X)
    assert np.bincount(model.piece_).tolist() == [3600, 400]
    assert iso.metrics.mcc(model.embedding_[-400:], Z[-400:], "spearman") > 0.95
