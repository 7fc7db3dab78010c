import numpy as np
import pytest
from sklearn import manifold
from sklearn.neighbors import kneighbors_graph

import isofactor as iso
from isofactor.datasets import make_gene_sets, make_swiss_roll
from references import linear_fit

X, Z = make_swiss_roll(1500)


def test_ltsa_matches_scikit_learn():
    peer = manifold.LocallyLinearEmbedding(n_neighbors=12, method="ltsa", eigen_solver="dense")
    assert linear_fit(iso.LTSA().fit_transform(X), peer.fit_transform(X)) > 0.999


def test_laplacian_eigenmaps_match_scikit_learn():
    lengths = kneighbors_graph(X, 12, mode="distance")
    weights = lengths.maximum(lengths.T)
    weights.data = np.exp(-((weights.data / 3) ** 2))
    expected = manifold.spectral_embedding(weights, n_components=3, random_state=0)
    found = iso.LaplacianEigenmaps(3, sigma=3).fit_transform(X)
    for ours, theirs in zip(found.T, expected.T, strict=True):
        assert abs(np.corrcoef(ours, theirs)[0, 1]) > 1 - 1e-8


def test_geodesic_embedding_matches_isomap():
    expected = manifold.Isomap(n_neighbors=12).fit_transform(X)
    assert linear_fit(iso.GeodesicEmbedding().fit_transform(X), expected) > 0.999


@pytest.mark.parametrize("estimator", [iso.HessianEigenmaps, iso.LTSA])
def test_unrolls_to_arc_length(estimator):
    turn = np.hypot(X[:, 0], X[:, 2])
    arc = turn * np.sqrt(1 + turn**2) + np.arcsinh(turn)
    assert linear_fit(estimator().fit_transform(X), np.c_[arc, X[:, 1]]) > 0.999


@pytest.mark.parametrize("estimator", [iso.HessianEigenmaps, iso.LTSA])
def test_three_factors(estimator):
    genes, factors = make_gene_sets(3000, n_factors=3)
    assert linear_fit(estimator(3, n_neighbors=20).fit_transform(genes), factors) > 0.95


def test_one_factor_needs_ltsa():
    curve, time = make_gene_sets(500, n_factors=1)
    with pytest.raises(ValueError, match="LTSA"):
        iso.HessianEigenmaps(1).fit(curve)
    with pytest.raises(ValueError, match="LTSA"):
        iso.Disentangler(1, method="hlle").fit(curve)
    assert (
        iso.metrics.mcc(iso.LTSA(1, n_neighbors=20).fit_transform(curve), time, "spearman") > 0.999
    )


def test_too_narrow_a_kernel_is_refused():
    with pytest.raises(ValueError, match="sigma"):
        iso.LaplacianEigenmaps(sigma=0.01).fit(X)


def test_constant_columns_change_nothing_and_come_back():
    genes = make_gene_sets(600)[0]
    padded = np.insert(genes, [0, 0, 50, 120], 7, axis=1)
    plain, model = iso.LTSA().fit(genes), iso.LTSA().fit(padded)
    np.testing.assert_array_equal(model.embedding_, plain.embedding_)
    np.testing.assert_allclose(model.transform(padded), model.embedding_, atol=1e-9)
    np.testing.assert_allclose(model.inverse_transform(model.embedding_), padded, atol=0.05)
