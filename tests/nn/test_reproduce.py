from dataclasses import replace
from types import SimpleNamespace

import numpy as np
import pandas as pd
import pytest

from isofactor import metrics, nn
from isofactor._cli import main
from isofactor._reproduce import methods, outcome, settings, study
from isofactor._util.angles import wrap

TINY = replace(settings.SETTINGS["quick"], n_samples=400, size=8, epochs=1)


@pytest.fixture
def reproduce(tmp_path, monkeypatch):
    monkeypatch.setitem(settings.SETTINGS, "quick", TINY)

    def run(*flags):
        return main(["reproduce", "-o", str(tmp_path), "--jobs", "1", "--manifolds", *flags])

    return run


def test_a_study_resumes_and_writes_its_tables_and_figures(
    reproduce, tmp_path, monkeypatch, capsys
):
    fitted, measure = [], study.measure

    def interrupt_the_sixth(model, *data, **options):
        fitted.append(model)
        if len(fitted) == 6:
            raise KeyboardInterrupt
        return measure(model, *data, **options)

    monkeypatch.setattr(study, "measure", interrupt_the_sixth)
    assert reproduce("morphing") == 130
    assert reproduce("morphing") == 0
    results = pd.read_csv(tmp_path / "results.csv", index_col="method")
    assert list(results.index) == [*settings.COMPARED, "AE 10x", "HAE 10x"]
    assert len(fitted) == len(results) + 1
    assert results.mcc["automatic"] > 0.95
    assert results.reconstruction_error["HAE 10x"] < results.reconstruction_error["HAE"] / 2
    assert results.final_loss.isna().tolist() == [True] * 4 + [False] * 8
    shown = f"| {results.mcc['automatic']:.3f} "
    assert shown in capsys.readouterr().out
    assert shown in (tmp_path / "table.md").read_text(encoding="utf-8")
    assert results.verdict["VAE heavy KL"] == "collapsed"
    assert np.isnan(results.mcc["VAE heavy KL"])
    assert "| collapsed " in (tmp_path / "table.md").read_text(encoding="utf-8")
    assert len(list((tmp_path / "figures").glob("*.png"))) == 5
    assert not list(tmp_path.rglob("*checkpoint*"))
    assert results.dci["automatic"] > 0.8
    assert results.mig["automatic"] > 0.6
    assert list(results.columns[-4:]) == ["verdict", "dci", "mig", "factor_vae"]


def test_a_run_of_an_earlier_release_is_scored_from_its_codes(tmp_path):
    genes = settings.MANIFOLDS["genes"]
    pca = methods.make_model("PCA", TINY, genes, 0)
    arrays = outcome.measure(pca, *genes.sample(TINY, 0), resumed=False)
    np.savez(tmp_path / "pca.npz", **arrays, mcc=0.0)
    loaded = outcome.Outcome.load(tmp_path / "pca.npz", genes, "PCA")
    found, true = arrays["found"], arrays["true"]
    assert loaded.mcc == metrics.mcc(found, true, "spearman")
    assert loaded.dci == metrics.dci(found, true).disentanglement


@pytest.fixture
def own_arrays():
    """Channels-first images with a patch for each factor. The classes' greys are out of order."""
    Z = np.random.default_rng(0).integers(0, [3, 5], (400, 2))
    X = np.zeros((400, 1, 6, 5), np.uint8)
    X[:, 0, 0] = np.array([120, 0, 240])[Z[:, :1]]
    X[:, 0, 1] = 15 * Z[:, 1:]
    X[:, 0, 2] = np.random.default_rng(1).integers(0, 3, (400, 5))
    return {"X": X, "Z": Z, "categorical": [True, False], "names": ["$kind_$", "grey"]}


def test_chosen_methods_run_on_a_users_own_file(reproduce, tmp_path_factory, tmp_path, own_arrays):
    np.savez(file := tmp_path_factory.mktemp("data") / "mine.npz", **own_arrays)
    assert reproduce(str(file), "--methods", "AE", "pca") == 0
    results = pd.read_csv(tmp_path / "results.csv", index_col="method")
    assert list(results.index) == ["PCA", "AE"]
    assert results.mcc["PCA"] > 0.98
    assert results.factor_vae["PCA"] == 1
    table = (tmp_path / "table.md").read_text(encoding="utf-8")
    assert "mine: 400 images of 5x6" in table
    assert "failed" not in table
    assert len(list((tmp_path / "figures").glob("mine-*.png"))) == 3


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ({"Z": None}, "their true factors in Z"),
        ({"Z": np.eye(300, 2)}, "X has 400 rows but Z has 300"),
        ({"Z": np.ones((400, 2))}, "Column 0 of Z is constant"),
        ({"X": np.full((400, 3), np.nan)}, "X contains NaN"),
        ({"periodic": [0, 1]}, "one bool for each"),
        ({"names": ["one"]}, "one name for each"),
        ({"names": np.array(["a", "b"], object)}, "not an .npz archive"),
    ],
)
def test_a_bad_file_is_refused_before_any_work(
    reproduce, tmp_path, capsys, own_arrays, change, message
):
    arrays = {name: array for name, array in (own_arrays | change).items() if array is not None}
    np.savez(file := tmp_path / "mine.npz", **arrays)
    assert reproduce(str(file)) == 1
    error = capsys.readouterr().err
    assert "mine.npz: " in error
    assert message in error
    assert list(tmp_path.iterdir()) == [file]


def test_hessian_eigenmaps_get_the_neighbours_that_their_factors_need():
    manifolds = [settings.MANIFOLDS[name] for name in ("cartoon-face", "sprites")]
    models = [methods.make_model("HLLE+FastICA", TINY, manifold, 0) for manifold in manifolds]
    assert [model.n_neighbors for model in models] == [12, 15]


def test_the_sprites_rotation_is_scored_as_an_angle():
    sprites = settings.MANIFOLDS["sprites"]
    X, Z = sprites.sample(replace(TINY, n_samples=1000), 0)
    oracle = SimpleNamespace(
        periodic_=sprites.periodic,
        fit=lambda X: None,
        transform=lambda X: np.where(sprites.periodic, wrap(1 - Z), Z)[-len(X) :],
        inverse_transform=lambda found: X[: len(found)],
    )
    arrays = outcome.measure(oracle, X, Z, resumed=False)
    scores = outcome.code_scores(arrays["found"], arrays["true"], sprites)
    assert min(scores["mcc"], scores["dci"], scores["mig"]) > 0.95


def test_a_failed_run_is_shown_as_failed_and_fails_the_command(
    reproduce, tmp_path, monkeypatch, capsys
):
    def fail(*_, **__):
        raise RuntimeError("Training diverged.")

    for kind in (nn.Autoencoder, nn.HessianAutoencoder, nn.IRMAE, nn.VAE):
        monkeypatch.setattr(kind, "fit", fail)
    assert reproduce("genes", "--quiet", "--seeds", "2") == 1
    out, err = capsys.readouterr()
    assert not out
    assert "genes, seed 1, IRMAE failed: Training diverged." in err
    assert "14 of 22 runs failed" in err
    row = (tmp_path / "table.md").read_text(encoding="utf-8").split("| genes")[1].splitlines()[0]
    assert (row.count("±"), row.count("failed")) == (4, 6)


@pytest.mark.parametrize(
    ("name", "message"), [("setting.json", "another setting"), ("table.md", "other files")]
)
def test_a_folder_with_other_contents_is_left_alone(reproduce, tmp_path, capsys, name, message):
    (tmp_path / name).write_text("mine")
    assert reproduce("genes") == 1
    assert message in capsys.readouterr().err
    assert [path.read_text() for path in tmp_path.iterdir()] == ["mine"]


@pytest.mark.parametrize("manifold", settings.MANIFOLDS.values(), ids=settings.MANIFOLDS)
def test_every_manifold_names_its_factors_and_has_the_papers_size(manifold):
    X, Z = manifold.sample(replace(settings.SETTINGS["paper"], n_samples=3), 0)
    assert Z.shape == (3, len(manifold.factor_names))
    assert X.ndim == 2 or X.shape[1:3] == (64, 64)
    assert np.ptp(X, axis=0).any()
