"""`view="auto"`, the candidates for noisy data, declared angles, and pieces that are joined."""

import numpy as np
import pytest
from scipy import sparse

import isofactor as iso
from isofactor.datasets import make_gene_sets, make_swiss_roll

pytestmark = pytest.mark.filterwarnings("ignore::isofactor.VerdictWarning")

RNG = np.random.default_rng
GENES, TRUTH = make_gene_sets(500, genes_per_factor=15, random_state=7)
GAINED = GENES * RNG(0).lognormal(0, 1, (500, 1))
# A logarithm turns a gain into a shift, and levels a loud column.
NORMALISING = {"cosine", "correlation", "hellinger", "log"}


def score(found, truth=TRUTH):
    return iso.metrics.mcc(found, truth, "spearman")


def noisy_ring(n=400):
    angle = RNG(1).uniform(-np.pi, np.pi, n)
    rhythms = np.cos(angle[:, None] + RNG(2).uniform(0, 2 * np.pi, 60))
    return rhythms + 2 * RNG(3).normal(size=rhythms.shape), angle


def test_clean_data_keep_the_raw_fit_and_try_no_other_view():
    X = make_gene_sets(500, genes_per_factor=30, random_state=7)[0]
    raw = iso.Disentangler(view="raw").fit(X)
    model = iso.Disentangler().fit(X)
    np.testing.assert_array_equal(model.embedding_, raw.embedding_)
    assert (model.view_, raw.view_reason_) == ("raw", "")
    assert {tried["view"] for tried in model.candidates_} == {"raw"}


@pytest.mark.parametrize(
    ("X", "views"),
    [
        (GAINED, NORMALISING),
        (sparse.csr_array(GAINED), NORMALISING),
        (np.c_[GENES, 1e3 * RNG(0).random(500)], {"standardize", "rank", "log"}),
        (np.exp(12 * GENES + 0.2 * RNG(0).normal(size=GENES.shape)), {"log", "rank"}),
    ],
    ids=["gain", "sparse gain", "loud column", "log-normal"],
)
def test_a_nuisance_is_taken_out_by_the_view_that_suits_it(X, views, tmp_path):
    iso.save(iso.Disentangler().fit(X[:450]), tmp_path / "m.npz")
    model = iso.load(tmp_path / "m.npz")
    assert model.view_ in views
    assert model.view_reason_.endswith(".")
    np.testing.assert_allclose(model.transform(X[:450]), model.embedding_, atol=1e-4)
    assert score(model.transform(X)) > 0.95


def test_the_count_is_made_in_the_winning_view():
    u, v = TRUTH.T
    model = iso.Disentangler("auto").fit(np.c_[1e4 * u, 15 + 10 * v, v**2, np.sin(2 * v)])
    assert model.n_components_ == 2
    assert score(model.embedding_) > 0.95


def test_a_list_may_end_in_auto_and_a_named_method_is_kept():
    model = iso.Disentangler(view=["sqrt", "auto"], method="geodesic").fit(GAINED**2)
    assert model.view_[0] == "sqrt"
    assert model.view_[1] in NORMALISING
    assert {tried["method"] for tried in model.candidates_} == {"geodesic"}
    assert score(model.embedding_) > 0.95


def test_auto_means_raw_for_an_exact_method_or_given_neighbours():
    assert iso.Disentangler(method="lem", n_neighbors=20).fit(GAINED).view_ == "raw"
    assert iso.Disentangler().fit(GAINED, neighbors=iso.knn_graph(GAINED, 20)).view_ == "raw"


def test_a_chosen_view_warns_of_new_rows_that_a_named_one_would_refuse():
    model = iso.Disentangler().fit(GAINED)
    blank = -np.ones(30) if model.view_ == "log" else np.zeros(30)
    with pytest.warns(UserWarning, match="1 of the samples"):
        assert np.isfinite(model.transform(np.vstack([GAINED[:3], blank]))).all()


def test_many_views_do_not_make_noise_trusted():
    assert iso.Disentangler().fit(RNG(0).random((300, 20))).diagnostics_.verdict == "failed"


def test_repeated_readings_are_fitted_as_one_sheet():
    spots = np.mgrid[:9, :9].reshape(2, -1).T.repeat(20, axis=0) / 8
    beacons = RNG(0).uniform(-0.5, 1.5, (8, 2))
    X = np.linalg.norm(spots[:, None] - beacons, axis=2) + 0.004 * RNG(1).normal(size=(1620, 8))
    X = np.vstack([X + 0.004 * RNG(seed).normal(size=X.shape) for seed in range(3)])
    model = iso.Disentangler().fit(X)
    assert score(model.embedding_, np.tile(spots, (3, 1))) > 0.95
    assert model.piece_.max() == 0
    assert model.diagnostics_.measurements["n_joined"] == 81
    np.testing.assert_allclose(model.transform(X[::50]), model.embedding_[::50], atol=1e-6)


def test_a_narrow_gap_is_bridged_and_a_wide_one_refused():
    X, Z = make_swiss_roll(8000, height=30)
    half = Z[:, 1] > np.median(Z[:, 1])
    X[half, 1] += 5.2
    with pytest.raises(ValueError, match="2 disconnected pieces"):
        iso.Disentangler(n_neighbors=50, method="geodesic", pieces="raise").fit(X)
    assert score(iso.Disentangler().fit_transform(X), Z) > 0.98
    X[half, 1] += 30
    with pytest.raises(ValueError, match="2 disconnected pieces"):
        iso.Disentangler(pieces="raise").fit(X)


def test_a_ring_that_noise_has_filled_is_found_if_it_is_declared():
    X, angle = noisy_ring()
    model = iso.Disentangler(1, periodic=1).fit(X)
    assert model.periodic_.all()
    assert model.diagnostics_.verdict != "trusted"
    assert iso.metrics.circular_correlation(model.embedding_, angle) > 0.88


@pytest.mark.parametrize("settings", [{}, {"method": "ltsa", "n_neighbors": 12}])
@pytest.mark.parametrize("count", [0, 1, 2])
def test_the_declared_number_of_angles_comes_back(count, settings):
    angle, height = RNG(0).random((2, 1500)) * [[2 * np.pi], [3]]
    X = np.c_[np.cos(angle), np.sin(angle), height]
    model = iso.Disentangler(periodic=count, **settings).fit(X)
    assert model.periodic_.sum() == count
    assert (model.diagnostics_.verdict == "trusted") == (count == 1)
    if count == 1:
        assert iso.metrics.circular_correlation(model.embedding_[:, model.periodic_], angle) > 0.99


@pytest.mark.parametrize("periodic", [3, -1, True, "yes", [True, False]])
def test_a_bad_number_of_angles(periodic):
    with pytest.raises(ValueError, match="periodic"):
        iso.Disentangler(2, periodic=periodic).fit(GENES)
