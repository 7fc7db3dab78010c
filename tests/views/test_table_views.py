"""Each view against its formula, and as part of a model."""

import pickle

import numpy as np
import pandas as pd
import pytest
from scipy import sparse, stats
from scipy.spatial.distance import cdist, pdist
from scipy.spatial.transform import Rotation
from sklearn.compose import make_column_transformer
from sklearn.decomposition import PCA
from sklearn.impute import SimpleImputer
from sklearn.manifold import TSNE
from sklearn.preprocessing import FunctionTransformer, StandardScaler

import isofactor as iso
from isofactor._numerics.matrix import as_matrix
from isofactor._util.beside import Beside
from isofactor._views.catalogue import requested_views
from isofactor._views.chain import ViewChain

pytestmark = pytest.mark.filterwarnings("ignore::isofactor.VerdictWarning")

RNG = np.random.default_rng
GENES, TRUTH = iso.datasets.make_gene_sets(400, genes_per_factor=10)
COUNTS = RNG(0).poisson(3 * GENES).astype(float)
QUICK = {"method": "geodesic", "n_neighbors": 10}
ELEMENTWISE = ["standardize", "rank", "log", "sqrt", "cosine", "correlation", "hellinger", "counts"]


def viewed(X, view):
    samples = as_matrix(X, 1)
    views = requested_views(view)[0] if isinstance(view, str) else view
    return ViewChain(samples.sample_shape).extended(views, samples, Beside())[1].values


def hellinger(p, q):
    return ((np.sqrt(p / p.sum()) - np.sqrt(q / q.sum())) ** 2).sum() / 2


@pytest.mark.parametrize(
    ("view", "metric"),
    [("cosine", "cosine"), ("correlation", "correlation"), ("hellinger", hellinger)],
)
def test_rows_at_unit_length_give_the_named_distance(view, metric):
    X = COUNTS[:60]
    np.testing.assert_allclose(pdist(viewed(X, view)) ** 2 / 2, pdist(X, metric), atol=1e-12)


@pytest.mark.parametrize(
    ("view", "X", "expected", "tolerance"),
    [
        ("standardize", COUNTS, stats.zscore(COUNTS), 1e-9),
        ("sqrt", COUNTS, np.sqrt(COUNTS), 0),
        ("log", COUNTS, np.log1p(COUNTS), 1e-12),
        ("log", np.exp(9 * TRUTH), 9 * TRUTH, 0.01),
        ("rank", COUNTS, stats.rankdata(COUNTS, axis=0) / 400, 0.005),
        ("rank", np.exp(9 * TRUTH), stats.rankdata(TRUTH, axis=0) / 400, 0.005),
    ],
)
def test_a_column_view_is_its_formula_but_for_a_shift(view, X, expected, tolerance):
    found = viewed(X, view)
    np.testing.assert_allclose(found - found[0], expected - expected[0], rtol=0, atol=tolerance)


@pytest.mark.parametrize("view", ELEMENTWISE)
def test_sparse_rows_stay_sparse_and_give_the_same(view):
    X = sparse.csr_array(COUNTS)
    found = viewed(X, view)
    assert sparse.issparse(found) == (view not in ("correlation", "counts"))
    dense = sparse.csr_array(found).toarray()
    np.testing.assert_allclose(pdist(dense), pdist(viewed(COUNTS, view)), atol=1e-9)
    np.testing.assert_array_equal(X.toarray(), COUNTS)


@pytest.mark.parametrize("views", ["standardize", "pcs:4"])
def test_a_few_wild_cells_change_neither_scales_nor_components(views):
    spoiled = GENES.astype(float)
    spoiled[[0, 1, 2], [3, 3, 11]] = -999
    found, clean = viewed(spoiled, views)[3:], viewed(GENES[3:], views)
    np.testing.assert_allclose(pdist(found), pdist(clean), atol=0.01 * pdist(clean).max())


def test_the_derivative_ignores_the_baseline():
    bands, bend, tilt = np.arange(120.0), TRUTH[:, :1], TRUTH[:, 1:]
    curves = bend * bands**2 + tilt * bands + RNG(0).normal(0, 100, (len(TRUTH), 1))
    np.testing.assert_allclose(viewed(curves, "derivative"), 2 * bend * bands + tilt, atol=1e-8)


def test_the_spectrum_ignores_delay():
    rng, times = RNG(0), np.arange(64) - 32
    width, pitch = 1.5 + 1.5 * TRUTH[:, :1], 0.8 + 1.2 * TRUTH[:, 1:]
    pulses = np.exp(-0.5 * (times / width) ** 2) * np.cos(pitch * times)
    delayed = np.array([np.roll(pulse, rng.integers(64)) for pulse in pulses])
    np.testing.assert_allclose(viewed(delayed, "spectrum"), viewed(pulses, "spectrum"), atol=1e-6)
    assert viewed(delayed.reshape(-1, 2, 32), "spectrum").shape == (400, 34)


@pytest.mark.parametrize("count", [6, 300])
def test_distances_between_points_ignore_rigid_motion(count):
    shapes = RNG(0).normal(size=(20, count, 3))
    moved = shapes @ Rotation.random(20, random_state=0).as_matrix() + RNG(1).normal(
        size=(20, 1, 3)
    )
    np.testing.assert_allclose(viewed(moved, "points"), viewed(shapes, "points"), atol=1e-12)
    if count == 6:
        np.testing.assert_allclose(viewed(shapes, "points")[3], pdist(shapes[3]))


def test_precomputed_distances_give_the_fit_of_their_rows(tmp_path):
    train, new = GENES[:350], GENES[350:]
    direct = iso.Disentangler(**QUICK).fit(train)
    iso.save(iso.Disentangler(view="precomputed", **QUICK).fit(cdist(train, train)), tmp_path / "m")
    model = iso.load(tmp_path / "m")
    np.testing.assert_allclose(model.embedding_, direct.embedding_, atol=1e-3)
    np.testing.assert_allclose(model.transform(cdist(new, train)), direct.transform(new), atol=0.01)


@pytest.mark.parametrize(
    "view", [*ELEMENTWISE, "spectrum", "derivative", "points", ["sqrt", "standardize"]]
)
def test_a_model_keeps_its_view_in_a_file_and_a_pickle(view, tmp_path):
    X = GENES.reshape(-1, 10, 2) if view == "points" else np.round(500 * GENES)
    model = iso.Disentangler(view=view, **QUICK).fit(X)
    iso.save(model, tmp_path / "m.npz")
    for copy in (model, iso.load(tmp_path / "m.npz"), pickle.loads(pickle.dumps(model))):
        assert (copy.view, copy.view_, copy.view_reason_) == (view, view, "")
        np.testing.assert_allclose(copy.transform(X[::7]), model.embedding_[::7], atol=1e-4)
        rebuilt = copy.inverse_transform(model.embedding_)
        assert rebuilt.shape == X.shape
        if view != "counts":  # Which come back at one depth.
            assert np.median(np.abs(rebuilt - X)) < 1e-3 * X.max()


def test_a_transformer_is_cloned_and_fitted_and_cannot_be_saved(tmp_path):
    scaler, X = StandardScaler(), GENES * np.geomspace(1, 1e6, 20)
    model = iso.Disentangler(view=[scaler, PCA(8), "raw"], **QUICK).fit(X)
    by_hand = iso.Disentangler(**QUICK).fit(PCA(8).fit_transform(stats.zscore(X)))
    np.testing.assert_allclose(model.embedding_, by_hand.embedding_, atol=1e-6)
    assert not hasattr(scaler, "mean_")
    assert model.view_[1].components_.shape == (8, 20)
    np.testing.assert_allclose(model.inverse_transform(model.transform(X[:5])), X[:5], rtol=1e-3)
    with pytest.raises(ValueError, match=r"cannot hold the StandardScaler.*pickle"):
        iso.save(model, tmp_path / "m.npz")
    assert not list(tmp_path.iterdir())


def test_a_transformer_gets_names_shapes_and_gaps():
    frame = pd.DataFrame(GENES).add_prefix("g").assign(clock=np.arange(400.0))
    dropping = make_column_transformer(("drop", ["clock"]), remainder="passthrough")
    mean_of_channels = FunctionTransformer(lambda images: images.mean(axis=-1))
    gappy = GENES.copy()
    gappy[5, 5] = np.nan
    plain = iso.Disentangler(**QUICK).fit_transform(GENES)
    for X, view in [
        (frame, dropping),
        (GENES.reshape(-1, 4, 5, 1).repeat(3, axis=3), mean_of_channels),
        (gappy, SimpleImputer()),
    ]:
        model = iso.Disentangler(view=view, **QUICK).fit(X)
        assert iso.metrics.mcc(model.embedding_, plain) > 0.999
        np.testing.assert_allclose(model.transform(X), model.embedding_, atol=1e-6)
        assert np.isfinite(model.inverse_transform(model.embedding_ + 0.01)).all()


def spoiled(X, value, *place):
    X = X.copy()
    X[place] = value
    return X


DISTANCES = cdist(GENES, GENES)


@pytest.mark.parametrize(
    ("view", "X", "message"),
    [
        *((v, spoiled(COUNTS, -1, 7, 2), "-1 at row 7, column 2") for v in ("log", "sqrt")),
        ("hellinger", sparse.csr_array(spoiled(COUNTS, -1, 7, 2)), "-1 at row 7, column 2"),
        ("cosine", spoiled(COUNTS, 0, 9), "all zero, first at row 9 "),
        ("correlation", spoiled(COUNTS, 0.1, 9), "constant, first at row 9 "),
        ("points", GENES, r"\(n, points, 2 or 3\)"),
        ("spectrum", GENES.reshape(-1, 10, 2), "last axis"),
        ("derivative", GENES.reshape(-1, 5, 4), "last axis"),
        ("precomputed", GENES, r"square.*\(400, 20\)"),
        ("precomputed", np.exp(-DISTANCES), "similarities"),
        ("precomputed", spoiled(DISTANCES, 99, 3, 8), "transpose at row 3, column 8"),
        ("precomputed", sparse.csr_array(DISTANCES), "sparse"),
        ("cosin", GENES, 'one of "auto", "raw"'),
        (["auto", "log"], GENES, "last entry"),
        (TSNE(), GENES, "fit and transform"),
        (PCA, GENES, "fit and transform"),
        (FunctionTransformer(lambda X: X[1:]), GENES, "a row for each row"),
        (FunctionTransformer(lambda X: X * np.nan), GENES, "FunctionTransformer contains NaN"),
    ],
)
def test_a_view_that_cannot_apply_says_why(view, X, message):
    with pytest.raises(ValueError, match=message):
        iso.Disentangler(view=view).fit(X)
