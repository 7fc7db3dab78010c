"""Classes that nobody declared, and factors that come from different views of images."""

import numpy as np
import pytest
from sklearn.metrics import adjusted_rand_score

import isofactor as iso

pytestmark = pytest.mark.filterwarnings("ignore::isofactor.VerdictWarning")
RNG = np.random.default_rng


def classes_of_a_curve(count, gap, n=900):
    z, label = RNG(0).random(n), RNG(1).integers(count, size=n)
    X = np.c_[np.cos(2 * z), np.sin(2 * z), gap * np.eye(count)[label]]
    return X + 0.01 * RNG(2).normal(size=X.shape), z, label


def check(model, Y, z, label):
    assert sorted(model.categorical_) == [False, True]
    assert iso.metrics.mcc(Y[:, ~model.categorical_], z[:, None], "spearman") > 0.98
    [found] = Y[:, model.categorical_].T
    assert set(found) == set(range(label.max() + 1))
    assert adjusted_rand_score(label, found) > 0.99


@pytest.mark.parametrize("n_components", [2, "auto"])
@pytest.mark.parametrize(("count", "gap"), [(2, 0.15), (3, 0.4), (4, 5)])
def test_a_category_is_found_placed_and_inverted(tmp_path, count, gap, n_components):
    X, z, label = classes_of_a_curve(count, gap)
    model = iso.Disentangler(n_components).fit(X[:700])
    check(model, model.embedding_, z[:700], label[:700])
    iso.save(model, tmp_path / "model.npz")
    loaded = iso.load(tmp_path / "model.npz")
    check(loaded, Y := loaded.transform(X[700:]), z[700:], label[700:])
    assert np.abs(loaded.inverse_transform(Y) - X[700:]).mean() < 0.02


def test_each_class_may_have_a_subspace_of_its_own():
    X, z, label = classes_of_a_curve(3, 0.5)
    turns = np.linalg.qr(np.eye(6) + 0.3 * RNG(3).normal(size=(3, 6, 6)))[0][:, :2]
    model = iso.Disentangler(2).fit(
        np.c_[np.einsum("ni,nij->nj", X[:, :2], turns[label]), X[:, 2:]]
    )
    check(model, model.embedding_, z, label)


@pytest.mark.parametrize(("levels", "repeats"), [((5, 4), 20), ((8, 6), 5), ((3, 10), 10)])
def test_the_levels_of_a_grid_keep_their_order_at_unequal_steps(levels, repeats):
    cells = np.indices(levels).reshape(2, -1).repeat(repeats, axis=1)
    Z = np.column_stack(
        [np.cumsum(RNG(n).uniform(0.5, 1.5, n))[i] / n for n, i in zip(levels, cells, strict=True)]
    )
    X = np.c_[np.cos(2 * Z), np.sin(2 * Z)] + 0.01 * RNG(0).normal(size=(len(Z), 4))
    model = iso.Disentangler("auto").fit(X)
    assert model.categorical_.tolist() == [False, False]
    # Ties in the truth cap a rank correlation: at 0.94 for three levels.
    assert iso.metrics.mcc(model.embedding_, Z, "spearman") > 0.96


def test_hues_come_from_the_colours_and_the_geometry_from_the_outlines(tmp_path):
    X, Z = iso.datasets.make_scenes(2000)
    X = X.reshape(-1, 32, 32, 3)
    iso.save(iso.Disentangler(6, periodic=3, n_jobs=1).fit(X[:1800]), tmp_path / "model.npz")
    model = iso.load(tmp_path / "model.npz")
    Y, Z = model.transform(X[1800:]), Z[1800:]
    assert model.view_ == "outlined"
    assert iso.metrics.circular_correlation(Y[:, model.periodic_], Z[:, :3]) > 0.95
    assert iso.metrics.mcc(Y[:, ~model.periodic_], Z[:, 5:], "spearman") > 0.95


def test_edges_ignore_the_colours_on_their_two_sides():
    place, x = RNG(0).uniform(6, 18, 200), np.arange(24) + 0.5
    inside = np.clip(x - place[:, None] + 0.5, 0, 1)[:, None, :, None]
    first = RNG(1).random((200, 1, 1, 3))
    X = (inside * first + (1 - inside) * ((first + 0.5) % 1)).repeat(12, axis=1)
    scores = [
        iso.metrics.mcc(
            iso.Disentangler(1, view=view, n_jobs=1).fit_transform(X), place[:, None], "spearman"
        )
        for view in ("edges", "raw")
    ]
    assert scores[0] > 0.98
    assert scores[1] < 0.5
