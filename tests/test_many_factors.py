"""Factors that neighbours cannot see: in separate subspaces, linear, discrete or faint."""

import pickle
from functools import cache

import dask
import dask.array as da
import numpy as np
import pytest
from scipy import sparse

import isofactor as iso
from isofactor._blocks import sampling
from isofactor._cli import main
from isofactor.datasets import make_gene_sets, make_many_curves

pytestmark = pytest.mark.filterwarnings("ignore::isofactor.VerdictWarning")

RNG = np.random.default_rng
X, Z = make_many_curves(3500, n_factors=20, random_state=3)
TRAIN, NEW = slice(3000), slice(3000, None)


@cache
def twenty():
    return iso.Disentangler("auto").fit(X[TRAIN])


def score(found, truth):
    return iso.metrics.mcc(found, truth, "spearman")


def mixed(*blocks, noise=0.01):
    columns = np.column_stack(blocks)
    basis = np.linalg.qr(RNG(1).normal(size=(columns.shape[1] + 8, columns.shape[1])))[0]
    return columns @ basis.T + noise * RNG(2).normal(size=(len(columns), len(basis)))


def arc(z, turn=3.5):
    return np.c_[np.cos(turn * z), np.sin(turn * z)]


def unexplained(found, rows):
    return ((found - rows) ** 2).sum() / ((rows - rows.mean(axis=0)) ** 2).sum()


def test_twenty_factors_are_counted_and_found():
    model = twenty()
    assert (model.n_components_, model.method_) == (20, "subspaces")
    assert model.diagnostics_.verdict == "trusted"
    assert score(model.embedding_, Z[TRAIN]) > 0.99
    np.testing.assert_allclose(model.embedding_.mean(axis=0), 0, atol=1e-9)
    np.testing.assert_allclose(model.embedding_.std(axis=0), 1)


def test_the_model_maps_both_ways_and_survives_storing(tmp_path):
    iso.save(twenty(), tmp_path / "m.npz")
    for model in (twenty(), iso.load(tmp_path / "m.npz"), pickle.loads(pickle.dumps(twenty()))):
        np.testing.assert_allclose(model.transform(X[:50]), model.embedding_[:50], atol=1e-9)
        assert score(factors := model.transform(X[NEW]), Z[NEW]) > 0.99
        assert unexplained(model.inverse_transform(factors), X[NEW]) < 0.02
    far = np.vstack([X[NEW], X[:5] + RNG(0).normal(0, 0.5, (5, X.shape[1]))])
    assert np.flatnonzero(twenty()._place(far, []).outliers).tolist() == list(range(500, 505))


def test_every_array_of_its_file_is_checked(tmp_path):
    model = iso.Disentangler(4, view="cosine").fit(make_many_curves(600, n_factors=4)[0])
    assert model.method_ == "subspaces"
    iso.save(model, path := tmp_path / "m.npz")
    with np.load(path) as file:
        arrays = dict(file)
    for name in set(arrays) - {"header"}:
        np.savez(path, **arrays | {name: np.concatenate([arrays[name], arrays[name][:1]])})
        with pytest.raises(ValueError, match="damaged model"):
            iso.load(path)


def test_the_command_and_the_plots_show_many_factors(tmp_path):
    np.save(tmp_path / "x.npy", make_many_curves(1500, n_factors=8)[0])
    assert main(["fit", str(tmp_path / "x.npy"), "-o", str(tmp_path), "--quiet"]) == 0
    page = (tmp_path / "report.html").read_text(encoding="utf-8")
    assert "Independent subspaces" in page
    assert "<h3>factor_8 <span" in page
    figure = iso.plot.traversals(twenty(), X[:200], steps=3)
    assert len(figure.axes) > 0
    iso.plot.plt.close(figure)


@pytest.mark.parametrize("given", ["sparse", "blocks", "wide blocks"])
def test_sparse_rows_and_blocks_split_too(given, monkeypatch):
    rows, truth = make_gene_sets(1500, n_factors=6, genes_per_factor=20, noise=0.05)
    monkeypatch.setattr(sampling, "_WHOLE_BYTES", 1 if given == "wide blocks" else 1 << 28)
    held = sparse.csr_array(rows) if given == "sparse" else da.from_array(rows, (500, -1))
    with dask.config.set(scheduler="synchronous"):
        model = iso.Disentangler(6, view="raw", sample_size=1200).fit(held)
    assert score(model.embedding_, truth) > 0.99
    np.testing.assert_allclose(model.transform(rows), model.embedding_, atol=1e-5)
    assert unexplained(model.inverse_transform(model.embedding_), rows) < 0.1


def test_a_subspace_may_hold_an_angle_or_a_pair():
    u, v, w, angle = RNG(0).random((4, 2000))
    turn = 3 * (u + v)  # A sheet rolled along its diagonal, which no subspace can part.
    pair = np.c_[np.cos(turn) / 3, np.sin(turn) / 3, u - v] * 2
    model = iso.Disentangler("auto").fit(mixed(pair, arc(w), arc(angle, 2 * np.pi)))
    assert sorted(model.periodic_) == [False, False, False, True]
    assert score(model.embedding_[:, ~model.periodic_], np.c_[u, v, w]) > 0.98
    found = model.embedding_[:, model.periodic_]
    assert iso.metrics.circular_correlation(found, 2 * np.pi * angle) > 0.99


def test_a_torus_of_three_loops():
    angles = RNG(0).random((1500, 3))
    rows = mixed(
        *(radius * arc(a, 2 * np.pi) for radius, a in zip((1, 1.2, 1.4), angles.T, strict=True))
    )
    model = iso.Disentangler("auto").fit(rows)
    assert model.periodic_.tolist() == [True] * 3
    assert iso.metrics.circular_correlation(model.embedding_, 2 * np.pi * angles) > 0.99


@pytest.mark.parametrize("marginal", ["random", "laplace"])
def test_an_ill_conditioned_linear_mixture(marginal):
    sources = getattr(RNG(0), marginal)(size=(800, 3))
    left, right = (np.linalg.qr(RNG(seed).normal(size=(3, 3)))[0] for seed in (1, 2))
    rows = sources @ left @ np.diag([1, 0.1, 0.003]) @ right
    model = iso.Disentangler(3).fit(rows)
    assert score(model.embedding_, sources) > 0.99
    np.testing.assert_allclose(model.inverse_transform(model.embedding_), rows, atol=1e-6)


def test_a_factor_with_a_few_levels_is_counted_but_far_copies_are_groups():
    z, level = RNG(0).random(1200), RNG(1).integers(5, size=1200)
    model = iso.Disentangler("auto").fit(mixed(arc(z), arc(level / 4, 2.5)))
    assert model.n_components_ == 2
    assert score(model.embedding_, np.c_[z, level]) > 0.98
    model = iso.Disentangler("auto").fit(mixed(arc(z), 20 * (level > 1)))
    assert (model.categorical_.tolist(), model.piece_.tolist()) == (
        [False, True],
        (level <= 1).tolist(),
    )
    assert score(model.embedding_[:, :1], z) > 0.98
    assert model.embedding_[:, 1].tolist() == model.piece_.tolist()


def test_a_faint_factor_is_peeled_off_and_noise_is_not(tmp_path):
    strong, truth = make_many_curves(2000, n_factors=2, noise=0.001)
    angle = 2 * np.pi * RNG(5).random(2000)
    # A small ring within the span of the two curves, so that no linear map isolates it.
    span = np.linalg.svd(strong - strong.mean(axis=0), full_matrices=False)[2][:10]
    rows = strong + 0.005 * arc(angle, 1) @ RNG(1).normal(size=(2, 10)) @ span
    assert iso.Disentangler("auto").fit(strong).n_components_ == 2
    model = iso.Disentangler("auto").fit(rows)
    assert (model.method_, model.periodic_.tolist()) == ("peeling", [False, False, True])
    assert score(model.embedding_[:, :2], truth) > 0.99
    assert iso.metrics.circular_correlation(model.embedding_[:, 2], angle) > 0.9
    iso.save(model, tmp_path / "m.npz")
    loaded = iso.load(tmp_path / "m.npz")
    np.testing.assert_allclose(loaded.transform(rows), model.embedding_, atol=1e-6)
    assert unexplained(loaded.inverse_transform(model.embedding_), rows) < 0.01


def test_noise_columns_are_no_factors_and_pure_noise_fails():
    truth = RNG(0).random((1000, 2))
    rows = np.c_[arc(truth[:, 0]), arc(truth[:, 1]), 0.1 * RNG(1).normal(size=(1000, 12))]
    model = iso.Disentangler("auto").fit(rows)
    assert model.n_components_ == 2
    assert score(model.embedding_, truth) > 0.98
    assert iso.Disentangler("auto").fit(rows[:, 4:]).diagnostics_.verdict == "failed"


def test_the_count_of_a_forked_lineage_does_not_run_away():
    time, arm = 2 * RNG(0).random(1200), RNG(1).integers(2, size=1200)
    late = np.maximum(time - 1, 0)
    model = iso.Disentangler("auto").fit(
        mixed(time - late, late * arm, late * (1 - arm), noise=0.05)
    )
    assert model.n_components_ <= 2
    assert model.diagnostics_.verdict != "trusted"


@pytest.mark.parametrize("seed", range(4))
def test_an_embeddings_own_errors_are_not_peeled_off(seed):
    flat = RNG(seed).random((300, 2)) * [2, 1]
    for rows in (flat, np.c_[arc(flat[:, 0], 1), flat[:, 1]]):
        assert iso.Disentangler("auto").fit(rows).n_components_ == 2


@pytest.mark.parametrize("count", [4, 10])
def test_far_copies_along_a_line_are_no_levels(count):
    rolls = [iso.datasets.make_swiss_roll(200, random_state=i) for i in range(count)]
    model = iso.Disentangler(2).fit(np.vstack([own[0] + 200 * i for i, own in enumerate(rolls)]))
    assert np.bincount(model.piece_).tolist() == [200] * count
    assert score(model.embedding_, np.vstack([own[1] for own in rolls])) > 0.95


@pytest.mark.parametrize(("d", "width"), [(2, 40), ("auto", 8)])
def test_independent_columns_of_noise_are_not_trusted(d, width):
    rows = RNG(0).exponential(size=(600, width))
    assert iso.Disentangler(d, view="raw").fit(rows).diagnostics_.verdict != "trusted"


def test_rounding_does_not_move_the_training_rows():
    nudged = X[TRAIN] + 1e-6 * RNG(0).normal(size=X[TRAIN].shape)
    moves = np.abs(twenty().transform(nudged) - twenty().embedding_)
    assert np.quantile(moves, 0.999) < 1e-3
    assert moves.max() < 0.01


def test_neither_heavy_tailed_noise_nor_the_error_at_a_few_rows_passes_for_a_factor():
    noise = iso.Disentangler("auto", view="raw").fit(RNG(0).lognormal(size=(600, 30)))
    assert noise.diagnostics_.verdict != "trusted"
    genes = iso.datasets.make_gene_sets(400, random_state=2)[0]
    assert iso.Disentangler("auto", view="raw").fit(genes).n_components_ == 2


def noisy_plane(rng):
    return (
        np.c_[rng.random((800, 2)), 0.02 * rng.normal(size=800)]
        @ np.linalg.qr(rng.random((3, 3)))[0]
    )


def holed_sheet(rng):
    u, v = rng.random((2, 1500))
    return np.c_[arc(u), v][np.hypot(u - 0.5, v - 0.5) > 0.22]


def test_a_hole_lowers_the_confidence_in_factors_that_are_right():
    X = holed_sheet(RNG(0))
    model = iso.Disentangler(view="raw").fit(X)
    truth = np.c_[np.arctan2(X[:, 1], X[:, 0]) % (2 * np.pi), X[:, -1]]
    assert iso.metrics.mcc(model.embedding_, truth, "spearman") > 0.98
    assert model.diagnostics_.measurements["association"] > 0.2
    assert min(model.diagnostics_.confidence) < 0.98


def bent_gaussians(rng):
    return np.hstack([arc(z, 0.6) for z in rng.normal(size=(2, 1000))])


@pytest.mark.parametrize(
    ("draw", "d", "reason"),
    [
        (lambda rng: rng.random((800, 3)) * [4, 2, 1], 2, "n_components=3"),
        (noisy_plane, 3, "n_components=2"),
        (bent_gaussians, 2, "look Gaussian"),
    ],
)
def test_a_split_does_not_hide_that_there_is_no_answer(draw, d, reason):
    diagnostics = iso.Disentangler(d, view="raw").fit(draw(RNG(0))).diagnostics_
    assert diagnostics.verdict != "trusted"
    assert reason in " ".join(diagnostics.reasons)


def test_one_strong_gaussian_beside_a_lone_curve_is_counted():
    u, v = RNG(0).normal(size=(2, 1500))
    assert iso.Disentangler("auto", view="raw").fit(np.c_[arc(u, 0.6), 0.3 * v]).n_components_ == 2
