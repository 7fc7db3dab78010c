"""pieces="align": separate groups get one set of factors."""

import pickle

import numpy as np
import pandas as pd
import pytest

import isofactor as iso
from isofactor._cli import main

pytestmark = pytest.mark.filterwarnings("error::isofactor.VerdictWarning")
QUICK = {"method": "ltsa", "n_neighbors": 12}


def sheet(Z, bend=1.0):
    """Two arcs at unit speed, and two empty columns for the groups to differ in."""
    angles = Z * [3.0, 2.0] * bend
    return np.hstack([np.cos(angles), np.sin(angles), np.zeros((len(Z), 2))]) / bend


def shifted(sizes, gap, seed=0):
    """Copies of a sheet in a row, and the factors and the group of each sample."""
    random = np.random.default_rng(seed)
    labels = np.repeat(np.arange(len(sizes)), sizes)
    Z = random.random((len(labels), 2))
    X = sheet(Z) + gap * labels[:, None] * np.array([0.3, 0, 0.2, 0, 1, 0])
    return X + 0.002 * random.normal(size=X.shape), Z, labels


def align(X, n_components=2, **settings):
    return iso.Disentangler(n_components, pieces="align", n_jobs=1, **settings).fit(X)


def score(factors, Z):
    return iso.metrics.mcc(factors, Z, "spearman")


@pytest.fixture(scope="module")
def three():
    X, Z, labels = shifted([400, 300, 200], gap=3)
    return X, Z, labels, align(X)


def test_groups_share_their_factors_on_one_scale(three):
    _, Z, labels, model = three
    assert score(model.embedding_, Z) > 0.99
    np.testing.assert_array_equal(model.piece_, labels)
    np.testing.assert_allclose(model.embedding_.mean(axis=0), 0, atol=1e-9)
    np.testing.assert_allclose(model.embedding_.std(axis=0), 1)


def test_the_refusal_names_both_ways():
    with pytest.raises(ValueError, match=r'pieces="each".*pieces="align"'):
        iso.Disentangler(pieces="raise", n_jobs=1).fit(shifted([300, 300], gap=30)[0])


def test_by_default_copies_are_aligned_and_strangers_fitted_alone(three):
    X, Z, labels, _ = three
    model = iso.Disentangler(n_jobs=1).fit(X)
    np.testing.assert_array_equal(model.piece_, labels)
    assert score(model.embedding_, Z) > 0.99
    own = sheet(Z)[:, :4]
    apart = np.block([[own[:500], np.zeros((500, 4))], [np.full((400, 4), 9), own[500:]]])
    model = iso.Disentangler(n_jobs=1).fit(apart)
    assert not model._map.is_aligned
    assert min(score(model.embedding_[at], Z[at]) for at in (slice(500), slice(500, None))) > 0.99


def test_the_position_of_the_group_is_a_factor_only_if_asked_for(three):
    X, Z, labels, _ = three
    assert align(X, "auto", **QUICK).n_components_ == 2
    factors = align(X, 3, **QUICK).embedding_
    assert score(factors[:, :2], Z) > 0.99
    assert score(factors[:, 2:], labels[:, None]) > 0.999


def test_a_curve_that_short_lists_break_is_no_group():
    along = np.random.default_rng(0).normal(size=(800, 1)) + 4 * (np.arange(800) % 2)[:, None]
    assert not align(np.hstack([along, np.cos(along), np.sin(along)]), 1).piece_.any()


@pytest.mark.parametrize("gap", [0.4, 0.05])
def test_close_sheets_are_groups_too(gap):
    X, Z, labels = shifted([350, 300], gap)
    model = align(X)
    np.testing.assert_array_equal(model.piece_, labels)
    assert score(model.embedding_, Z) > 0.99
    new, _, new_labels = shifted([100, 100], gap, seed=1)
    assert (model._place(new, []).piece == new_labels).mean() > 0.97


def test_a_group_may_be_too_small_to_fit_alone():
    X, Z, labels = shifted([700, 25], gap=5)
    model = align(X)
    np.testing.assert_array_equal(model.piece_, labels)
    assert not model.outliers_.any()
    assert score(model.embedding_[labels == 1], Z[labels == 1]) > 0.97
    assert score(model.embedding_, Z) > 0.99


def test_a_group_may_cover_part_of_a_factor():
    X, Z, labels = shifted([500, 500], gap=3)
    kept = (labels == 0) | (Z[:, 0] < 0.6)
    assert score(align(X[kept]).embedding_, Z[kept]) > 0.99


def test_groups_of_different_shape_are_matched():
    Z, labels = np.random.default_rng(0).random((900, 2)), np.repeat([0, 1, 2], [350, 300, 250])
    # The longer factor differs from group to group, so that the order cannot come from it.
    widths = np.array([[1, 1, 1, 1, 1, 1], [0.5, 2, 0.5, 2, 1, 1], [2, 1, 2, 1, 1, 1]])
    model = align(sheet(Z) * widths[labels] + 10 * labels[:, None])
    np.testing.assert_array_equal(model.piece_, labels)
    assert score(model.embedding_, Z) > 0.99


def test_angles_get_one_zero_and_direction():
    angle, labels = np.random.default_rng(0).uniform(-3.14, 3.14, 600), np.repeat([0, 1, 2], 200)
    ring = np.column_stack([np.cos(angle), np.sin(angle), 0.2 * np.cos(2 * angle + labels)])
    model = align(ring * (1 + labels[:, None]) + 20 * labels[:, None], 1)
    assert model.periodic_.all()
    turned = [np.exp(1j * (model.embedding_[:, 0] + way * angle)).mean() for way in (1, -1)]
    assert np.abs(turned).max() > 0.98


def test_it_says_so_when_groups_do_not_share_their_factors():
    own = sheet(np.random.default_rng(0).random((600, 2)))[:, :4]
    X = np.block([[own[:320], np.zeros((320, 4))], [np.full((280, 4), 9), own[320:]]])
    with pytest.warns(iso.VerdictWarning, match="Piece 1: The groups do not share their factors"):
        assert align(X).diagnostics_.verdict == "doubtful"


@pytest.mark.parametrize("d", [1, 2])
def test_connected_data_give_the_ordinary_fit(d):
    X = sheet(np.random.default_rng(0).random((500, 2)) * [1, d - 1])
    model = align(X, d)
    assert not model.piece_.any()
    np.testing.assert_array_equal(model.embedding_, iso.Disentangler(d, n_jobs=1).fit_transform(X))


def test_a_named_method_aligns_too(three):
    X, Z, *_ = three
    assert score(align(X, **QUICK).embedding_, Z) > 0.99


def test_a_view_is_chosen_for_groups():
    random = np.random.default_rng(0)
    Z, labels = random.random((700, 2)), np.repeat([0, 1], [400, 300])
    bumps = np.exp(-(((Z[:, :, None] - np.linspace(-0.2, 1.2, 12)) / 0.3) ** 2)).reshape(700, -1)
    X = np.hstack([bumps, 6 * np.eye(2)[labels]]) * random.lognormal(0, 0.2, (700, 1))
    model = align(X)
    assert {tried["view"] for tried in model.candidates_} > {"raw"}
    np.testing.assert_array_equal(model.piece_, labels)
    assert score(model.embedding_, Z) > 0.97


def test_new_rows_and_the_way_back(three, tmp_path):
    X, _, labels, model = three
    new, Z, _ = shifted([60, 60, 60], gap=3, seed=1)
    iso.save(model, tmp_path / "model.npz")
    for each in (model, iso.load(tmp_path / "model.npz"), pickle.loads(pickle.dumps(model))):
        assert each._map.get(1).is_aligned
        np.testing.assert_allclose(each.transform(X), model.embedding_, atol=1e-6)
        assert score(each.transform(new), Z) > 0.99
        # The factors of one group's samples give their twins in another.
        twins = each.inverse_transform(model.embedding_[labels == 0], piece=1)
        expected = X[labels == 0] + 3 * np.array([0.3, 0, 0.2, 0, 1, 0])
        assert np.median(np.linalg.norm(twins - expected, axis=1)) < 0.1


def test_a_dask_array_keeps_one_scale():
    array = pytest.importorskip("dask.array")
    X, Z, labels = shifted([900, 600], gap=3)
    model = align(array.from_array(X, chunks=(500, -1)), 3, sample_size=1000)
    np.testing.assert_array_equal(model.piece_, labels)
    assert score(model.embedding_, np.column_stack([Z, labels])) > 0.99


def test_anndata_gets_the_pieces(three):
    adata = pytest.importorskip("anndata").AnnData(three[0])
    iso.fit_anndata(adata, pieces="align", n_jobs=1, **QUICK)
    np.testing.assert_array_equal(adata.obs["isofactor_piece"].cat.codes, three[2])


def test_the_command(three, tmp_path, monkeypatch, capsys):
    X, _, labels, _ = three
    monkeypatch.chdir(tmp_path)
    np.save("groups.npy", X)
    flags = ["-d", "3", "--pieces", "align", "--method", "ltsa", "-k", "12"]
    assert main(["fit", "groups.npy", "-o", "out", *flags]) == 0
    assert "Pieces:   3, aligned" in capsys.readouterr().out
    np.testing.assert_array_equal(pd.read_csv("out/factors.csv")["piece"], labels)
    report = (tmp_path / "out/report.html").read_text()
    assert report.count("<article>") == 3  # The factor that parts the pieces is explained too.
    assert main(["transform", "out/model.npz", "groups.npy", "-o", "again.csv"]) == 0
    np.testing.assert_array_equal(pd.read_csv("again.csv")["piece"], labels)


@pytest.mark.parametrize("levels", [4, 6])
def test_the_levels_of_a_designed_experiment_count_as_a_factor(levels):
    random = np.random.default_rng(4)
    axes = np.linalg.qr(random.normal(size=(20, 2)))[0].T
    Z = np.c_[np.repeat(np.linspace(0, 1, levels), 100), random.random(100 * levels)]
    X = Z @ axes + random.normal(0, 0.003, (len(Z), 20))
    found = iso.Disentangler("auto", n_jobs=1).fit_transform(X)
    assert found.shape[1] == 2
    assert score(found, Z) > 0.97
