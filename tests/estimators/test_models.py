"""A model stands alone, holds little, and comes back from a file unchanged."""

import gc
import pickle
import subprocess
import sys
import weakref
from dataclasses import asdict, is_dataclass
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from scipy import sparse
from subjects import (
    GENE_FACTORS,
    GENES,
    ROLL,
    assert_same,
    every_estimator,
    fit,
    with_far_rows,
)

import isofactor as iso
from isofactor._storage.model import read_bare

STORED = Path(__file__).with_name("stored")


def reloaded(model, folder):
    iso.save(model, folder / "model")
    return iso.load(str(folder / "model"))


def public_state(model):
    state = {name: value for name, value in vars(model).items() if not name.startswith("_")}
    return {name: asdict(value) if is_dataclass(value) else value for name, value in state.items()}


SAMPLES = {
    "narrow": with_far_rows(ROLL[:1500], 5),
    "middling": GENES[:, ::2],
    "images": with_far_rows(GENES, 5).reshape(-1, 8, 10),
    "sparse": sparse.csr_array(GENES),
    "frame": pd.DataFrame(GENES).add_prefix("gène "),
}


@every_estimator
@pytest.mark.parametrize("kind", SAMPLES)
def test_saving_changes_nothing(name, kind, tmp_path):
    X = SAMPLES[kind]
    model = fit(name, X)
    copy = reloaded(model, tmp_path)
    assert type(copy) is type(model)
    np.testing.assert_equal(public_state(copy), public_state(model))
    for rows in (X, X * 1.01):
        assert_same(copy.transform(rows), model.transform(rows), 0)
    assert_same(copy.inverse_transform(GENE_FACTORS), model.inverse_transform(GENE_FACTORS), 0)
    assert [path.name for path in tmp_path.iterdir()] == ["model"]


def test_saving_keeps_pieces_and_angles(tmp_path):
    angle = 2.4 * np.arange(500)
    X = np.c_[np.cos(angle), np.sin(angle), 50.0 * (np.arange(500) >= 300)]
    model = fit("each", X, n_components=1)
    copy = reloaded(model, tmp_path)
    assert copy.periodic_.all()
    np.testing.assert_equal(public_state(copy), public_state(model))
    np.testing.assert_equal(copy._place(X * 1.001, []), model._place(X * 1.001, []))
    assert_same(*(m.inverse_transform(angle[:, None], piece=1) for m in (copy, model)), 0)


@pytest.mark.parametrize(
    ("seed", "saved"), [(np.int64(3), 3), (np.random.default_rng(0), None), (None, None)]
)
def test_any_seed_can_be_saved(seed, saved, tmp_path):
    assert reloaded(fit("geodesic", GENES, random_state=seed), tmp_path).random_state == saved


@every_estimator
@pytest.mark.parametrize("stored", [np.copy, sparse.csr_array])
@pytest.mark.parametrize("step", [1, 2])
def test_a_model_does_not_depend_on_the_array_it_was_fitted_on(name, stored, step):
    rows = with_far_rows(GENES, 3)[:, ::step].copy()
    X = stored(rows)
    model, untouched = fit(name, X), fit(name, stored(rows))
    values = X.data if sparse.issparse(X) else X
    values[:] = 0
    assert_same(model.transform(rows), untouched.transform(rows), 0)
    assert_same(*(m.inverse_transform(GENE_FACTORS) for m in (model, untouched)), 0)
    alive = weakref.ref(values)
    del X, values
    gc.collect()
    assert alive() is None


def unexplained(found, X):
    return ((found - X) ** 2).sum() / ((X - X.mean(axis=0)) ** 2).sum()


@pytest.mark.parametrize("name", ["ltsa", "named", "automatic"])
def test_a_model_of_images_is_small(name, tmp_path):
    X = iso.datasets.make_shapes_xc(1000, size=32, blur=1)[0]
    model = fit(name, X)
    assert len(pickle.dumps(model)) < X.nbytes / 4
    iso.save(model, tmp_path / "model.npz")
    assert (tmp_path / "model.npz").stat().st_size < X.nbytes / 4
    assert unexplained(model.inverse_transform(model.embedding_), X) < 1e-3


@pytest.mark.parametrize("name", ["geodesic", "automatic"])
def test_sharp_images_are_reconstructed(name):
    X = iso.datasets.make_shapes_xy(1500, size=24)[0]
    model = fit(name, X[:1300])
    assert unexplained(model.inverse_transform(model.embedding_), X[:1300]) < 0.01
    assert unexplained(model.inverse_transform(model.transform(X[1300:])), X[1300:]) < 0.05


def test_noise_is_not_stored(tmp_path):
    X, clean = (
        iso.datasets.make_gene_sets(1000, genes_per_factor=500, noise=noise)[0]
        for noise in (0.1, 0)
    )
    model = reloaded(fit("geodesic", X), tmp_path)
    assert (tmp_path / "model").stat().st_size < X.nbytes / 3
    assert unexplained(model.inverse_transform(model.embedding_), clean) < unexplained(X, clean) / 2


@pytest.mark.filterwarnings("ignore::isofactor.VerdictWarning")
def test_preprocessing_is_applied_after_loading_and_survives_saving(tmp_path):
    from isofactor._cli import main

    raw = np.expm1(GENES.astype(float) * 3)
    np.save(tmp_path / "raw.npy", raw)
    main(["fit", str(tmp_path / "raw.npy"), "-d", "2", "--log", "-o", str(tmp_path / "out")])
    model = reloaded(iso.load(tmp_path / "out" / "model.npz"), tmp_path)
    assert_same(model.transform(raw), model.embedding_)
    assert unexplained(model.inverse_transform(model.embedding_), raw) < 0.01
    before = model.embedding_
    assert_same(model.fit(raw).embedding_, before)


def test_networks_go_through_the_same_two_functions(tmp_path):
    pytest.importorskip("torch")
    model = iso.nn.Autoencoder(epochs=1).fit(GENES)
    assert_same(reloaded(model, tmp_path).transform(GENES), model.transform(GENES), 0)
    with pytest.raises(ValueError, match="holds an autoencoder"):
        read_bare(tmp_path / "model")


def test_other_models_need_no_torch(tmp_path):
    script = (
        "import sys, isofactor as iso; iso.save(iso.load(sys.argv[1]), sys.argv[2]); "
        "sys.exit('torch' in sys.modules)"
    )
    paths = [STORED / "version-1-disentangler.npz", tmp_path / "copy"]
    subprocess.run([sys.executable, "-c", script, *paths], check=True)


@pytest.mark.parametrize("name", ["disentangler", "laplacian", "ica"])
def test_files_of_version_1_still_open(name):
    """These files are never written again: every later release must read them."""
    model = iso.load(STORED / f"version-1-{name}.npz")
    with np.load(STORED / "version-1-results.npz") as results:
        found = model.transform(results[f"{name}/rows"])
        assert_same(found, results[f"{name}/factors"])
        piece = {"piece": 1} if name == "disentangler" else {}
        assert_same(model.inverse_transform(found, **piece), results[f"{name}/samples"], 1e-5)


def test_the_model_of_noisy_frames_is_smaller_than_they_are_and_draws_them(tmp_path):
    random, (y, x) = np.random.default_rng(0), np.mgrid[:60, :80]
    places = 15 + random.random((400, 2, 1, 1)) * [[[50]], [[30]]]
    clean = 30 + 150 * np.exp(-((x - places[:, 0]) ** 2 + (y - places[:, 1]) ** 2) / 75)
    frames = (clean + random.normal(0, 3, clean.shape)).round().astype(np.uint8)
    model = iso.LTSA(2, n_neighbors=12).fit(frames)
    iso.save(model, tmp_path / "model.npz")
    assert (tmp_path / "model.npz").stat().st_size < frames.nbytes
    drawn = iso.load(tmp_path / "model.npz").inverse_transform(model.embedding_)
    np.testing.assert_array_equal(drawn, model.inverse_transform(model.embedding_))
    assert (drawn - clean).std() < 2
