"""The generator against the formulas of Karras et al. (2020), one sample and kernel at a time."""

import numpy as np
import pytest
import torch
from scipy.signal import convolve2d, correlate2d
from untrained_stylegan2 import untrained_tensors

from isofactor import gan


def activate(x):
    return np.where(x > 0, x, 0.2 * x) * np.sqrt(2)


def with_zeros(plane):
    return np.kron(plane, [[1, 0], [0, 0]])


def blur(planes, kernel, padding):
    return np.array([convolve2d(np.pad(plane, padding), kernel, "valid") for plane in planes])


def reference_mapping(t, z):
    w, layer = z / np.sqrt(np.mean(z**2) + 1e-8), 1
    while f"style.{layer}.weight" in t:
        product = t[f"style.{layer}.weight"] @ w / np.sqrt(len(w))
        w, layer = activate(0.01 * (product + t[f"style.{layer}.bias"])), layer + 1
    return w


def reference_synthesis(t, w):
    def modulated(name):
        style = t[f"{name}.conv.modulation.weight"] @ w / np.sqrt(len(w))
        style += t[f"{name}.conv.modulation.bias"]
        kernels = t[f"{name}.conv.weight"][0]
        return kernels * style[:, None, None] / np.sqrt(kernels[0].size)

    def styled(name, x, noise):
        kernels = modulated(name)
        kernels /= np.sqrt(np.square(kernels).sum(axis=(1, 2, 3), keepdims=True) + 1e-8)
        if f"{name}.conv.blur.kernel" in t:
            spread = [with_zeros(plane)[:-1, :-1] for plane in x]
            y = [sum(map(convolve2d, spread, row)) for row in kernels]
            y = blur(y, t[f"{name}.conv.blur.kernel"], 1)
        else:
            y = np.array([sum(map(correlate2d, x, row, ["same"] * len(x))) for row in kernels])
        y += t[f"{name}.noise.weight"] * t[f"noises.noise_{noise}"][0]
        return activate(y + t[f"{name}.activate.bias"][:, None, None])

    def rgb(name, x):
        return np.tensordot(modulated(name)[:, :, 0, 0], x, 1) + t[f"{name}.bias"][0]

    x = styled("conv1", t["input.input"][0], 0)
    image, level = rgb("to_rgb1", x), 0
    while f"to_rgbs.{level}.bias" in t:
        for layer in (2 * level, 2 * level + 1):
            x = styled(f"convs.{layer}", x, layer + 1)
        skip = blur(map(with_zeros, image), t[f"to_rgbs.{level}.upsample.kernel"], (2, 1))
        image, level = skip + rgb(f"to_rgbs.{level}", x), level + 1
    return image


@pytest.mark.parametrize(
    ("sizes", "image_shape"),
    [
        ({"channels": (5,), "w_dim": 3, "depth": 1}, (4, 4)),
        ({"channels": (7, 3, 5, 2), "w_dim": 12, "depth": 8}, (32, 32)),
        ({"channels": (4, 1, 3), "w_dim": 6, "depth": 2, "z_dim": 9, "start": (3, 5)}, (12, 20)),
    ],
)
@pytest.mark.filterwarnings("ignore:The last mapping layer")
def test_any_size_matches_the_formulas(saved, sizes, image_shape):
    tensors = untrained_tensors(**sizes)
    for name in tensors:
        if name.endswith("kernel"):  # A lopsided kernel shows a flip or a shift.
            tensors[name] *= torch.linspace(0.5, 1.5, 16).reshape(4, 4)
    generator = gan.load_stylegan2(saved({"g_ema": tensors}))
    z = np.random.default_rng(0).standard_normal((3, generator.z_dim))
    w = generator.mapping(torch.tensor(z, dtype=torch.float32))
    images = generator.synthesis(w)

    exact = {name: tensor.double().numpy() for name, tensor in tensors.items()}
    true_w = [reference_mapping(exact, row) for row in z]
    assert images.shape == (3, 3, *image_shape)
    np.testing.assert_allclose(w, true_w, atol=1e-5)
    np.testing.assert_allclose(images, [reference_synthesis(exact, w) for w in true_w], atol=1e-5)
    assert torch.equal(generator(z), images)


def test_gradients_reach_z_and_not_the_weights(checkpoint):
    generator = gan.load_stylegan2(checkpoint).double()
    z = torch.linspace(-1, 2, 8, dtype=torch.float64)[None].requires_grad_()
    assert torch.autograd.gradcheck(lambda z: generator(z).sum((2, 3)), z)
    assert not generator(z.detach()).requires_grad


@pytest.mark.parametrize("method", ["mapping", "synthesis"])
@pytest.mark.parametrize("shape", [(8,), (2, 7), (2, 6, 8)])
def test_a_wrong_shape_is_named(checkpoint, method, shape):
    with pytest.raises(ValueError, match=r"must have the shape \(n, 8\)"):
        getattr(gan.load_stylegan2(checkpoint), method)(torch.zeros(shape))
