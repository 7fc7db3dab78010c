import numpy as np
import pytest
from scipy import sparse
from scipy.spatial.distance import pdist
from sklearn.decomposition import PCA

from isofactor._util.beside import Beside
from isofactor._views.catalogue import requested_views
from isofactor._views.chain import ViewChain, read_for
from isofactor._views.counts import looks_like_counts
from isofactor._views.preprocessing import after_steps
from isofactor._views.variable_features import Selection
from isofactor.datasets import make_gene_sets, make_shapes_xy
from made_counts import make_counts

COUNTS = make_counts(200)[0].toarray().astype(int)
STORAGE = pytest.mark.parametrize("stored", [np.array, sparse.csr_array])


def fit(X, notices=None, **steps):
    """The chain, the rows before scaling and PCA, and the rows to embed."""
    views = requested_views(after_steps([], **steps))[0]
    beside = Beside(notices=[] if notices is None else notices)
    chain, rows = ViewChain(X.shape[1:]).extended(views, read_for(views, X, 1), beside)
    return chain, chain.leading(lambda view: view.is_legible).step(X, Beside()), rows.shaped


@STORAGE
def test_counts_are_normalised_logged_and_projected(stored):
    X = stored(COUNTS.astype(float))
    learned, shown, rows = fit(X, counts=True)
    totals = COUNTS.sum(axis=1, keepdims=True)
    expected = np.log1p(COUNTS / totals * np.median(totals))
    assert sparse.issparse(shown) == sparse.issparse(X)
    np.testing.assert_allclose(sparse.csr_array(shown).toarray(), expected)
    np.testing.assert_allclose(pdist(rows), pdist(PCA(30).fit_transform(expected)))
    # New rows go to the training depth, however deep they are.
    np.testing.assert_allclose(learned.step(3 * COUNTS[:5], Beside()), rows[:5], atol=1e-9)
    np.testing.assert_array_equal(sparse.csr_array(X).toarray(), COUNTS)


@STORAGE
def test_standardising_equalises_columns_and_spares_constant_ones(stored):
    X = np.c_[COUNTS[:, :5] * [1, 1e-9, 1e6, 3, 4], np.full(200, 0.1), np.zeros(200)]
    rows = sparse.csr_array(fit(stored(X), standardize=True)[2]).toarray()
    np.testing.assert_allclose(rows.std(axis=0), [1, 1, 1, 1, 1, 0, 0], atol=1e-12)
    np.testing.assert_array_equal(rows[:, 5:], X[:, 5:])


@STORAGE
def test_the_variable_genes_are_those_that_follow_the_factors(stored):
    counts = make_counts(400, n_flat=900)[0].toarray()
    kept = fit(stored(counts), counts=True, n_genes=100)[0].find(Selection).kept
    assert len(kept) == 100
    assert (kept < 120).mean() > 0.9


def test_undoing_returns_the_inputs_units():
    X = COUNTS[:, :6].reshape(-1, 2, 3).astype(float)
    learned, _, rows = fit(X, log=True, standardize=True, n_pcs=6)
    np.testing.assert_allclose(learned.undo(rows), X, atol=1e-9)


@STORAGE
@pytest.mark.parametrize("step", ["log", "counts"])
def test_a_negative_value_is_named(stored, step):
    X = COUNTS.astype(float)
    X[7, 2] = -0.5
    with pytest.raises(ValueError, match=r"holds -0\.5 at row 7, column 2 "):
        fit(stored(X), **{step: True})


@STORAGE
def test_doubtful_counts_are_noticed(stored):
    X, notices = np.log1p(COUNTS), []
    X[:2] = 0
    assert np.isfinite(fit(stored(X), notices, counts=True)[2]).all()
    assert "not whole numbers" in notices[0]
    assert "2 of the samples have no counts" in notices[1]


def test_only_counts_look_like_counts():
    rng = np.random.default_rng(0)
    bulk = rng.poisson(rng.lognormal(5, 2, 300) * rng.uniform(0.5, 2, (40, 1)))
    assert all(map(looks_like_counts, [COUNTS, sparse.csr_array(COUNTS), bulk]))
    pixels = np.uint8(255 * make_shapes_xy(50, size=16)[0])
    others = [np.log1p(COUNTS), COUNTS > 0, make_gene_sets(50)[0], pixels]
    assert not any(map(looks_like_counts, [*others, rng.integers(1, 6, (100, 80))]))
