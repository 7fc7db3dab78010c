"""Whole fits with device="cuda"."""

import numpy as np
import pytest

import isofactor as iso
from isofactor._cli import main
from isofactor._numerics import spectrum
from isofactor.metrics import mcc
from references import curved_sheet

pytestmark = [
    pytest.mark.usefixtures("cuda"),
    pytest.mark.filterwarnings("ignore::isofactor.VerdictWarning"),
]
STAGES = ("neighbors", "patches", "eigensolver")


def sheet(n, d, width):
    """Sides of different lengths, so that no two eigenvalues are close."""
    rng = np.random.default_rng(0)
    Z = rng.random((n, d)) * np.linspace(1, 0.6, d)
    return np.sin(Z @ np.linalg.qr(rng.standard_normal((width, d)))[0].T + rng.random(width))


def fit_on_both(kind, X, *arguments, **settings):
    return [kind(*arguments, n_jobs=1, device=on, **settings).fit(X) for on in ("cuda", "cpu")]


@pytest.mark.parametrize(
    ("kind", "d", "k"),
    [
        (iso.LTSA, 1, 9),
        (iso.HessianEigenmaps, 2, 11),
        (iso.HessianEigenmaps, 3, 13),
        (iso.LTSA, 4, 13),
        (iso.LTSA, 5, 15),
    ],
)
def test_embedders_with_the_direct_solver(kind, d, k):
    ours, theirs = fit_on_both(kind, sheet(173, d, 19), d, n_neighbors=k)
    np.testing.assert_allclose(ours.embedding_, theirs.embedding_, atol=1e-4)
    assert ours.solver_ == "direct"
    assert ours.devices_ == {"neighbors": "cuda", "patches": "cuda", "eigensolver": "cpu"}
    assert theirs.devices_ == dict.fromkeys(STAGES, "cpu")


@pytest.mark.parametrize(
    ("kind", "d"), [(iso.HessianEigenmaps, 3), (iso.LTSA, 5), (iso.LaplacianEigenmaps, 2)]
)
def test_embedders_wholly_on_the_device(kind, d, monkeypatch):
    X = sheet(149, d, 11).astype(np.float32)
    expected = kind(d, n_neighbors=14, n_jobs=1).fit(X)
    monkeypatch.setattr(spectrum, "_FACTOR_SHARE_OF_MEMORY", 0)
    model = kind(d, n_neighbors=14, n_jobs=1, device="cuda").fit(X)
    np.testing.assert_allclose(model.embedding_, expected.embedding_, atol=1e-3)
    np.testing.assert_allclose(model.eigenvalues_, expected.eigenvalues_, rtol=1e-5)
    assert model.solver_ == "iterative"
    assert model.devices_["eigensolver"] == model.devices_["neighbors"] == "cuda"


@pytest.mark.usefixtures("full_speed")
@pytest.mark.parametrize("kind", [iso.LTSA, iso.HessianEigenmaps])
def test_two_factors_stay_on_the_device(kind):
    ours, theirs = fit_on_both(kind, sheet(8000, 2, 19), 2, n_neighbors=14)
    assert ours.devices_ == dict.fromkeys(STAGES, "cuda")
    assert theirs.solver_ == "direct"
    np.testing.assert_allclose(ours.embedding_, theirs.embedding_, atol=1e-4)


def test_geodesics_use_only_the_search():
    ours, theirs = fit_on_both(iso.GeodesicEmbedding, curved_sheet(140, 2, 5))
    np.testing.assert_allclose(ours.embedding_, theirs.embedding_, atol=1e-9)
    assert ours.devices_ == {"neighbors": "cuda"}


def test_the_automatic_choice_with_duplicates_and_an_outlier(tmp_path):
    X = sheet(200, 2, 21)
    X = np.vstack([X, X[:9], np.full((1, 21), 9.0)])
    ours, theirs = fit_on_both(iso.Disentangler, X, 2)
    assert mcc(ours.embedding_, theirs.embedding_) > 0.9999
    assert ours.diagnostics_.verdict == theirs.diagnostics_.verdict
    np.testing.assert_array_equal(ours.outliers_, theirs.outliers_)
    assert ours.devices_["neighbors"] == ours.devices_["patches"] == "cuda"

    iso.save(ours, tmp_path / "model.npz")
    loaded = iso.load(tmp_path / "model.npz")
    assert loaded.devices_ == ours.devices_
    np.testing.assert_allclose(loaded.transform(X[:5]), ours.embedding_[:5], atol=1e-9)


def test_info_lists_the_device(cuda, capsys):
    assert main(["info"]) == 0
    assert f"cuda:0     {cuda.devices()[0][0]}, capability" in capsys.readouterr().out
