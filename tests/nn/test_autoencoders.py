import pickle

import numpy as np
import pandas as pd
import pytest
import torch
from scipy import sparse
from sklearn.base import clone
from sklearn.exceptions import NotFittedError
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import FunctionTransformer

from isofactor.datasets import make_gene_sets
from isofactor.nn import IRMAE, VAE, Autoencoder, HessianAutoencoder
from isofactor.nn._objectives import Step, _noise_shaped_like

pytestmark = pytest.mark.filterwarnings("ignore::isofactor.VerdictWarning")


def images(*shape):
    return np.random.default_rng(0).random((6, *shape), np.float32)


def test_every_kind_learns_to_reconstruct_new_samples(model):
    X = make_gene_sets(700)[0]
    model.set_params(epochs=20).fit(X[:600])
    decoded = model.inverse_transform(model.transform(X[600:]))
    assert np.square(decoded - X[600:]).mean() < 0.05 * X.var(axis=0).mean()


def test_the_history_holds_each_term_and_they_add_up(model, table):
    history = model.fit(table).history_
    term, weight = {"VAE": ("kl", 1 / 24), "HessianAutoencoder": ("hlle", 1)}.get(
        type(model).__name__, ("loss", 0)
    )
    assert set(history) == {"loss", "reconstruction", term}
    assert len(history["loss"]) == 3
    total = np.add(history["reconstruction"], weight * np.array(history[term]))
    np.testing.assert_allclose(history["loss"], total, rtol=1e-5)


def test_the_seed_alone_decides_the_result_and_global_state_is_left_alone(model, table):
    before = torch.get_rng_state()
    first = model.fit_transform(table)
    assert torch.equal(torch.get_rng_state(), before)
    torch.manual_seed(99)
    with torch.no_grad():
        np.testing.assert_array_equal(clone(model).fit_transform(table), first)
    assert not np.allclose(model.set_params(random_state=1).fit_transform(table), first)


def test_the_modules_compute_transform_and_its_inverse(model, table):
    Y = model.fit_transform(table)
    code = model.encoder_(torch.tensor(table))
    np.testing.assert_allclose(code.detach(), Y, atol=1e-5)
    np.testing.assert_allclose(model.decoder_(code).detach(), model.inverse_transform(Y), atol=1e-5)


def test_it_works_as_a_scikit_learn_transformer(model, table):
    with pytest.raises(NotFittedError):
        model.transform(table)
    frame = pd.DataFrame(table).add_prefix("gene")
    pipeline = make_pipeline(FunctionTransformer(), model).set_output(transform="pandas")
    found = pipeline.fit_transform(frame)
    assert list(found.columns) == list(model.get_feature_names_out())
    pd.testing.assert_frame_equal(pickle.loads(pickle.dumps(pipeline)).transform(frame), found)


@pytest.mark.parametrize(
    "shape", [(28, 28), (17, 45, 3), (3, 200), (1, 2), (33, 33, 1), (9, 10, 4), (70, 66, 7)]
)
def test_images_of_any_shape_get_convolutions_and_come_back_in_that_shape(shape):
    model = Autoencoder(epochs=1).fit(images(*shape))
    assert any(isinstance(layer, torch.nn.Conv2d) for layer in model.encoder_.modules())
    assert model.inverse_transform(np.zeros((3, 2))).shape == (3, *shape)
    flat = images(*shape).reshape(6, -1)
    np.testing.assert_array_equal(model.transform(flat), model.transform(images(*shape)))


def test_an_oblong_colour_image_is_not_scrambled():
    X = np.zeros((64, 6, 11, 3), np.float32)
    X[:, :2, 7:, 1] = np.linspace(0, 1, 64)[:, None, None]
    model = Autoencoder(1, epochs=60, batch_size=16).fit(X)
    np.testing.assert_allclose(model.inverse_transform(model.transform(X)), X, atol=0.1)


def test_the_papers_network_has_its_four_convolutions():
    model = Autoencoder(epochs=1, network="paper").fit(images(20, 13, 3))
    layers = [layer for layer in model.encoder_.modules() if isinstance(layer, torch.nn.Conv2d)]
    assert [layer.out_channels for layer in layers] == [128, 256, 512, 1024]
    assert model.inverse_transform(np.zeros((1, 2))).shape == (1, 20, 13, 3)


@pytest.mark.parametrize(
    "convert", [sparse.csr_array, torch.tensor, lambda X: X * 1e12, lambda X: X * 1e-3 + 1e6]
)
def test_storage_and_units_do_not_matter(table, convert):
    plain, other = (Autoencoder(epochs=1).fit_transform(X) for X in (table, convert(table)))
    np.testing.assert_allclose(other, plain, atol=0.01 * plain.std())


def test_own_modules_are_copied_trained_and_seeded(table):
    encoder = torch.nn.Sequential(torch.nn.Dropout(0.2), torch.nn.Linear(24, 2))
    before = encoder[1].weight.clone()
    model = Autoencoder(epochs=2, encoder=encoder, decoder=torch.nn.Linear(2, 24))
    first = model.fit_transform(table)
    assert torch.equal(encoder[1].weight, before)
    assert not torch.equal(model.encoder_.network[1].weight, before)
    torch.manual_seed(5)
    np.testing.assert_array_equal(model.fit_transform(table), first)


def test_irmae_trains_its_linear_layers(table):
    layers = IRMAE(epochs=1, n_linear_layers=3).fit(table).encoder_.to_factors
    assert [layer.bias for layer in layers] == [None] * 3
    assert not any(torch.equal(layer.weight, torch.eye(2)) for layer in layers)


def test_the_code_noise_has_the_codes_own_covariance():
    generator = torch.Generator().manual_seed(0)
    code = torch.randn(4000, 2, generator=generator) @ torch.tensor([[3.0, 2.0], [0.0, 0.5]]) + 7
    noise = _noise_shaped_like(code, Step(code, None, 0, generator))
    np.testing.assert_allclose(noise.T.cov(), code.T.cov(), rtol=0.2)


def test_a_heavy_kl_term_collapses_the_vae(table):
    history = VAE(epochs=5, kl_weight=1200).fit(table).history_
    assert history["kl"][-1] < 0.01
    assert history["reconstruction"][-1] > 0.95


def test_a_diverging_loss_stops_and_leaves_the_model_unfitted(model, table):
    with pytest.raises(RuntimeError, match=r"epoch 1.*(NaN|infinite).*learning_rate"):
        model.set_params(learning_rate=1e30).fit(table)
    with pytest.raises(NotFittedError):
        model.transform(table)


def test_only_verbose_shows_progress(table, capsys):
    Autoencoder(epochs=2).fit(table)
    assert capsys.readouterr() == ("", "")
    Autoencoder(epochs=2, verbose=True).fit(table)
    assert "epoch 2/2, loss" in capsys.readouterr().err


@pytest.mark.parametrize(
    ("model", "message"),
    [
        (Autoencoder(0), "n_components"),
        (Autoencoder(epochs=0), "epochs"),
        (Autoencoder(batch_size=1.5), "batch_size"),
        (Autoencoder(learning_rate="fast"), "learning_rate"),
        (Autoencoder(network="huge"), "network"),
        (Autoencoder(network="paper"), "X is a table"),
        (Autoencoder(device="gpu"), "device"),
        (Autoencoder(encoder=len), "torch.nn.Module"),
        (Autoencoder(encoder=torch.nn.Linear(5, 2)), r"encoder must map.*\(batch, 24\)"),
        (Autoencoder(decoder=torch.nn.Linear(2, 1)), r"decoder must map.*gave \(2, 1\)"),
        (VAE(encoder=torch.nn.Linear(24, 2)), r"to \(batch, 4\)"),
        (VAE(kl_weight=-1), "kl_weight"),
        (IRMAE(n_linear_layers=0), "n_linear_layers"),
        (HessianAutoencoder(head_start=1.5), "head_start"),
        (HessianAutoencoder(hlle_weight=np.nan), "hlle_weight"),
        (HessianAutoencoder(disentangler="hlle"), "disentangler"),
    ],
)
def test_a_bad_argument_is_named(model, message, table):
    with pytest.raises(ValueError, match=message):
        model.fit(table)


@pytest.mark.parametrize(
    ("X", "message"),
    [
        (images(4, 4, 4, 4), "Flatten"),
        (np.full((5, 3), 0.1), "All rows of X are equal"),
        (np.full((5, 3), np.nan), "NaN, first at row 0"),
    ],
)
def test_bad_samples_are_refused(X, message):
    with pytest.raises(ValueError, match=message):
        Autoencoder().fit(X)


def test_a_missing_device_is_an_error_and_not_the_cpu(table):
    with pytest.raises(RuntimeError, match='cannot use the device "cuda:99"'):
        Autoencoder(device="cuda:99").fit(table)
