"""The Hessian autoencoder against the plain one, after 30 epochs, on held-out images."""

import numpy as np
import pytest

from isofactor import Disentangler, datasets, nn
from isofactor._reproduce.settings import MANIFOLDS, SETTINGS
from isofactor.metrics import mcc

N_TRAINING, N_SAMPLES = 1600, 2000


def images(make, size=32, **options):
    X, Z = make(N_SAMPLES, size=size, random_state=7, **options)
    return X.reshape(N_SAMPLES, size, size, -1), Z


def oblong_grey():
    X, Z = images(datasets.make_pivoting, size=42)
    return X[:, :, 6:-7, 0], Z


def flattened():
    return datasets.make_shapes_xy(N_SAMPLES, random_state=7)


CASES = {
    "shapes-xy": lambda: images(datasets.make_shapes_xy),
    "shapes-xc": lambda: images(datasets.make_shapes_xc),
    "shapes-xc, thin": lambda: images(datasets.make_shapes_xc, side=1 / 3, travel=1.0),
    "pivoting, 42 x 29 grey": oblong_grey,
    "shapes-xy, flattened": flattened,
}


def held_out_scores(kind, X, Z):
    model = kind(Z.shape[1], epochs=30).fit(X[:N_TRAINING])
    new = X[N_TRAINING:]
    found = model.transform(new)
    error = np.square(model.inverse_transform(found) - new).mean() / new.var(axis=0).mean()
    return mcc(found, Z[N_TRAINING:], "spearman"), error


@pytest.mark.parametrize("case", CASES)
def test_hae_disentangles_and_is_as_sharp_as_the_plain_autoencoder(case):
    X, Z = CASES[case]()
    hae_mcc, hae_error = held_out_scores(nn.HessianAutoencoder, X, Z)
    ae_mcc, ae_error = held_out_scores(nn.Autoencoder, X, Z)
    print(
        f"\n{case}: MCC {hae_mcc:.3f} (AE {ae_mcc:.3f}), "
        f"error {hae_error:.2%} (AE {ae_error:.2%}), ratio {hae_error / ae_error:.2f}"
    )
    assert hae_mcc >= 0.99
    assert hae_error <= 1.25 * ae_error
    assert max(hae_error, ae_error) < 0.05


@pytest.mark.parametrize("name", [name for name in MANIFOLDS if name != "sprites"])
def test_the_automatic_choice_solves_each_of_the_papers_manifolds(name):
    X, Z = MANIFOLDS[name].sample(SETTINGS["quick"], 7)
    model = Disentangler(Z.shape[1]).fit(X)
    score = mcc(model.embedding_, Z, "spearman")
    print(f"\n{name}: MCC {score:.3f}, {model.method_}, {model.diagnostics_.verdict}")
    assert score >= 0.95
