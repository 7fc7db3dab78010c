import subprocess
import sys
from types import SimpleNamespace

import matplotlib.pyplot as plt
import numpy as np
import pytest
import torch
from PIL import Image
from scipy.stats import kstest, ortho_group
from untrained_stylegan2 import untrained_tensors

from isofactor import gan

SIGMAS = np.array([5, 3, 2, 1, 0.5, 0.01])
DIRECTIONS = ortho_group.rvs(12, random_state=0)[:6]
Z_DIRECTIONS = ortho_group.rvs(6, random_state=1)


class Linear(torch.nn.Module):
    """w has known components, and the image is w itself."""

    z_dim = 6

    def __init__(self, mean=1.0):
        super().__init__()
        self.register_buffer("matrix", torch.tensor(Z_DIRECTIONS.T * SIGMAS @ DIRECTIONS))
        self.mean, self.batches, self.drawn = mean, [], []

    def mapping(self, z):
        self.batches.append(len(z))
        return self.mean + z @ self.matrix

    def synthesis(self, w):
        self.drawn.append(w)
        return w.reshape(-1, 3, 2, 2)


def styles(X):
    return (2 * X - 1).transpose(0, 3, 1, 2).reshape(len(X), -1)


def changed(**methods):
    linear = Linear().float()
    usual = {"z_dim": 6, "mapping": linear.mapping, "synthesis": linear.synthesis}
    return SimpleNamespace(**usual | methods)


@pytest.fixture(scope="module")
def space():
    return gan.GANSpace(Linear())


@pytest.mark.parametrize("mean", [0, 1e3])
@pytest.mark.parametrize("dtype", [torch.float32, torch.float64])
def test_a_linear_generators_directions_and_sigmas_are_recovered(mean, dtype):
    space = gan.GANSpace(Linear(mean).to(dtype))
    # The standard error of a sigma is 0.13%, and that of the mean is under 0.01.
    np.testing.assert_allclose(space.sigmas, SIGMAS, rtol=0.005)
    np.testing.assert_allclose(np.abs(space.directions @ DIRECTIONS.T), np.eye(6), atol=0.01)
    np.testing.assert_allclose(space.mean, mean, atol=0.03)
    assert (space.directions.max(axis=1) > -space.directions.min(axis=1)).all()


def test_batches_add_up_to_the_pca_of_all_300_000_samples():
    generator = Linear()
    space = gan.GANSpace(generator, random_state=3)
    assert max(generator.batches) < 50_000
    w = 1 + np.random.RandomState(3).standard_normal((300_000, 6)) @ generator.matrix.numpy()
    _, values, vectors = np.linalg.svd(w - w.mean(axis=0), full_matrices=False)
    np.testing.assert_allclose(space.mean, w.mean(axis=0), rtol=1e-9)
    np.testing.assert_allclose(space.sigmas, values[:6] / np.sqrt(len(w) - 1), rtol=1e-9)
    np.testing.assert_allclose(np.abs(space.directions), np.abs(vectors[:6]), atol=1e-9)


def test_a_wide_w_gets_the_leading_components_of_the_exact_pca():
    matrix = torch.tensor(np.random.default_rng(0).normal(size=(6, 2100)) * SIGMAS[:, None]).float()
    generator = changed(mapping=lambda z: (z @ matrix).relu())
    space = gan.GANSpace(generator, n_samples=600)
    z = torch.tensor(np.random.RandomState(0).standard_normal((600, 6))).float()
    w = generator.mapping(z).double().numpy()
    _, values, vectors = np.linalg.svd(w - w.mean(axis=0), full_matrices=False)
    assert space.directions.shape == (128, 2100)
    np.testing.assert_allclose(space.sigmas, values[:128] / np.sqrt(599), rtol=1e-3)
    assert abs((space.directions * vectors[:128]).sum(axis=1))[:32].min() > 0.9999


def test_a_manifold_moves_its_components_by_its_factors_and_no_others(space):
    X, Z = space.make_manifold([3, 1], size=None)
    assert (X.shape, X.dtype, Z.shape) == ((3000, 2, 2, 3), np.float32, (3000, 2))
    coefficients = (styles(X) - space.mean) @ space.directions.T / space.sigmas
    np.testing.assert_allclose(coefficients[:, [3, 1]], Z, atol=1e-5)
    np.testing.assert_allclose(coefficients[:, [0, 2, 4, 5]], 0, atol=1e-3)
    assert all(kstest(factor, "uniform", (-2, 4)).pvalue > 0.01 for factor in Z.T)
    assert abs(np.corrcoef(Z.T)[0, 1]) < 0.06


def test_the_seed_decides_the_samples(space):
    first, again, other = (space.make_manifold([0], 5, random_state=s)[1] for s in (1, 1, None))
    assert (first == again).all()
    assert (first != other).all()


def test_a_grid_covers_the_extent_row_by_row(space):
    _, Z = space.make_manifold((0, 2), grid=3, extent=1.5)
    assert Z.tolist() == [[a, b] for a in (-1.5, 0, 1.5) for b in (-1.5, 0, 1.5)]


def test_resizing_is_anti_aliased_and_keeps_the_proportions(saved):
    tensors = untrained_tensors(channels=(4, 4, 4, 4), w_dim=8, depth=1, start=(3, 5))
    space = gan.GANSpace(gan.load_stylegan2(saved(tensors)), n_samples=100)
    whole, small = (space.make_manifold([0], 1, size=size)[0][0] for size in (None, 15))
    assert (whole.shape, small.shape) == ((24, 40, 3), (9, 15, 3))
    for channel in range(3):
        expected = Image.fromarray(whole[..., channel]).resize((15, 9), Image.Resampling.BILINEAR)
        np.testing.assert_allclose(small[..., channel], expected, atol=1e-5)


def test_a_w_repeated_for_each_layer_counts_once(space):
    linear = Linear().float()
    repeating = SimpleNamespace(
        mapping=lambda z: linear.mapping(z)[:, None].repeat(1, 4, 1),
        synthesis=lambda w: linear.synthesis(w[:, 3]),
    )
    other = gan.GANSpace(repeating, z_dim=6)
    np.testing.assert_allclose(other.sigmas, space.sigmas, rtol=1e-4)
    X, expected = (each.make_manifold([0, 1], 4)[0] for each in (other, space))
    np.testing.assert_allclose(X, expected, atol=1e-4)


def test_a_preset_gives_its_components_and_checks_the_resolution(saved):
    tensors = untrained_tensors(channels=(2,) * 7, w_dim=16, depth=1)
    space = gan.GANSpace(gan.load_stylegan2(saved(tensors)), n_samples=100)
    X, expected = space.make_manifold("bedroom", 2), space.make_manifold((5, 9), 2, extent=1.5)
    np.testing.assert_equal(X, expected)
    assert " ".join(gan.PRESETS) == "ffhq cat1 cat2 horse car kitchen bedroom church"
    with pytest.raises(ValueError, match=r"expects stylegan2_ffhq_1024\.pt.* draws 256x256"):
        space.make_manifold("ffhq")


@pytest.mark.parametrize(("where", "starts", "rows"), [("w", None, 1), ("w", 3, 3), ("z", None, 2)])
def test_a_sheet_moves_one_component_in_each_row(where, starts, rows):
    generator = Linear()
    space = gan.GANSpace(generator)
    figure = space.plot_components([2, 0], space=where, starts=starts, extent=3)
    labels = [label.get_text().split("\n")[0] for label in figure.axes[0].get_yticklabels()]
    plt.close(figure)
    assert labels == ["component 2"] * rows + ["component 0"] * rows
    w = torch.cat(generator.drawn)[-2 * rows * 7 :].numpy().reshape(2, rows, 7, 12)
    coefficients = (w - space.mean) @ space.directions.T / space.sigmas
    # With a linear mapping, the direction in Z does just what the component does.
    for block, number in zip(coefficients, [2, 0], strict=True):
        np.testing.assert_allclose(block[..., number], [np.arange(-3, 4)] * rows, atol=0.05)
        others = np.delete(block, number, axis=2)
        assert np.ptp(others, axis=1).max() < 0.1
        assert (np.abs(others).max() < 1e-6) == (rows == 1)


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ({"components": [0, 6]}, "no component 6.* 6 directions"),
        ({"components": [12]}, "no component 12"),
        ({"components": [1, 1]}, "different components"),
        ({"components": []}, "different components"),
        ({"components": [-1]}, "Each component"),
        ({"components": 2}, "must list numbers"),
        ({"components": "dog"}, 'one of "ffhq"'),
        ({"n": 0}, "number of samples"),
        ({"n": 9, "grid": 3}, "not both"),
        ({"grid": True}, "grid must be an integer"),
        ({"extent": np.nan}, "extent must be"),
        ({"size": 0}, "size must be"),
        ({"random_state": -1}, "seed must be"),
        ({"n": 10**9, "size": 1024}, "would need about"),
    ],
)
def test_a_bad_manifold_is_refused(space, arguments, message):
    with pytest.raises(ValueError, match=message):
        space.make_manifold(**{"components": [0, 1], **arguments})


@pytest.mark.parametrize(
    ("generator", "message"),
    [
        ("cat.pt", "this str has no mapping"),
        (SimpleNamespace(mapping=abs, synthesis=abs), "give z_dim"),
        (changed(mapping=lambda z: z.numpy()), "mapping must return a tensor.*ndarray"),
        (changed(mapping=lambda z: z / 0), "mapping gave NaN"),
        (changed(mapping=torch.ones_like), "the same w for every z"),
        (changed(synthesis=lambda w: w), r"must return \(n, C, H, W\)"),
        (changed(synthesis=lambda w: torch.rand(len(w), 3, 4, 4)), "two different images"),
    ],
)
def test_a_bad_generator_is_refused(generator, message):
    with pytest.raises(ValueError, match=message):
        gan.GANSpace(generator, n_samples=50).make_manifold([0], 2)


def test_without_torch_the_error_says_what_to_install(tmp_path):
    script = """
import sys
import isofactor
from isofactor._cli import main

assert not {"torch", "matplotlib"} & set(sys.modules)

class WithoutTorch:
    def find_spec(self, name, *_):
        if name == "torch":
            raise ModuleNotFoundError(name="torch")

sys.meta_path.insert(0, WithoutTorch())
assert main(["reproduce"]) == 1
assert main(["gan", "components", "cat.pt"]) == 1
assert main(["gan", "sample", "cat.pt", "--preset", "cat1", "-o", "cat1.npz"]) == 1
isofactor.gan
"""
    run = subprocess.run([sys.executable, "-c", script], capture_output=True, cwd=tmp_path)
    first, second, third, *_, last = run.stderr.decode().splitlines()
    message = (
        "The autoencoders and the GAN tools need PyTorch, which is not installed. "
        "Run: pip install 'isofactor[torch]'"
    )
    assert first == second == third == f"isofactor: error: {message}"
    assert last == f"ModuleNotFoundError: {message}"


class WithBatchState(Linear):
    def __init__(self):
        super().__init__()
        self.dropout, self.norm = torch.nn.Dropout(0.5), torch.nn.BatchNorm2d(3).double()

    def mapping(self, z):
        return self.dropout(super().mapping(z))

    def synthesis(self, w):
        return self.norm(super().synthesis(w))


@pytest.mark.parametrize("wrapped", [False, True])
def test_a_generator_in_training_mode_is_evaluated_and_left_as_it_was(wrapped):
    def images(model):
        return gan.GANSpace(model, n_samples=500).make_manifold((0, 1), grid=3, size=None)[0]

    model = given = WithBatchState().float()
    if wrapped:
        given = changed(network=model, mapping=lambda z: model.mapping(z))
        given.synthesis = lambda w: model.synthesis(w)
    found = images(given)
    assert all(module.training for module in model.modules())
    assert model.norm.num_batches_tracked == 0
    np.testing.assert_array_equal(found, images(model.eval()))


def test_images_with_the_channels_last_are_refused():
    generator = changed(synthesis=lambda w: w[:, None, None, :3].expand(-1, 8, 6, 3))
    with pytest.raises(ValueError, match="8 x 6 x 3, with the channels last"):
        gan.GANSpace(generator, n_samples=100).make_manifold((0, 1), 5)


def test_images_of_bytes_get_a_warning():
    generator = changed(synthesis=lambda w: 255 * w.sigmoid().reshape(-1, 3, 2, 2))
    with pytest.warns(UserWarning, match="from 0 to 255"):
        gan.GANSpace(generator, n_samples=100).make_manifold((0, 1), 5)
