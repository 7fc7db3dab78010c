"""The networks on torch's GPU: a short training, and the pretrained view beside the CPU's."""

import os
import time

import numpy as np
import pytest

import isofactor as iso
from isofactor._views.images.weights import Weights
from isofactor.metrics import mcc

pytestmark = pytest.mark.filterwarnings("ignore::isofactor.VerdictWarning")


@pytest.fixture(scope="module")
def device():
    if not pytest.importorskip("torch").cuda.is_available():
        pytest.skip("torch sees no GPU")
    return "cuda"


def test_a_short_training_of_the_hessian_autoencoder(device, add_row):
    X, Z = iso.datasets.make_shapes_xy(2000, size=32, random_state=7)
    X = X.reshape(2000, 32, 32, -1)
    start = time.perf_counter()
    model = iso.nn.HessianAutoencoder(2, epochs=10, device=device).fit(X[:1600])
    seconds = time.perf_counter() - start
    found = model.transform(X[1600:])
    score = mcc(found, Z[1600:], "spearman")
    error = np.square(model.inverse_transform(found) - X[1600:]).mean() / X.var(axis=0).mean()
    add_row(
        "Hessian autoencoder, 10 epochs",
        {"Seconds": f"{seconds:.1f}", "Held-out MCC": f"{score:.3f}", "Error": f"{error:.1%}"},
    )
    assert score >= 0.99
    assert error < 0.1


def real_weights(_):
    source = os.environ.get("DINOV2") or "facebook/dinov2-small"
    try:
        return Weights.find(source).folder
    except ValueError:
        if os.environ.get("DINOV2"):
            raise
        pytest.skip("DINOv2's weights are not in the hub's cache, and DINOV2 names no folder")


def random_weights(folder):
    """A small network of the same kind, which takes the same path through the code."""
    import torch
    import transformers

    torch.manual_seed(0)
    config = transformers.Dinov2Config(hidden_size=32, num_hidden_layers=2, num_attention_heads=2)
    transformers.Dinov2Model(config).save_pretrained(folder)
    return folder


@pytest.mark.parametrize("weights", [random_weights, real_weights])
def test_the_dinov2_view(device, weights, tmp_path, add_row):
    pytest.importorskip("transformers")
    from sklearn.datasets import load_sample_image

    view, lefts = f"hub:{weights(tmp_path)}", 4 * np.arange(48)
    photograph = load_sample_image("china.jpg")
    images = np.stack([photograph[100:300, left : left + 260] for left in lefts])
    row, found = {"Weights": weights.__name__.removesuffix("_weights")}, []
    for name, on in {"GPU": device, "CPU": "cpu"}.items():
        start = time.perf_counter()
        model = iso.Disentangler(1, view=view, method="geodesic", n_neighbors=5, device=on)
        found.append(model.fit(images).embedding_)
        row[f"{name} seconds"] = f"{time.perf_counter() - start:.1f}"
    agreement = mcc(*found)
    add_row("The DINOv2 view, 48 images, with loading", row | {"Agreement": f"{agreement:.5f}"})
    assert agreement > 0.999
    if weights is real_weights:
        assert mcc(found[0], lefts[:, None], "spearman") > 0.97
