"""The built-in encoders and decoders. They work on standardised samples, channels first."""

from itertools import pairwise
from math import prod

import torch
from torch import nn

from ._fixed_layers import Scale, Sine, has_channels_first

Shape = tuple[int, ...]

LEARNING_RATES = {"small": 1e-2, "paper": 1e-4}
_PATCH, _CHANNELS, _HIDDEN, _LARGEST_GRID = 4, 32, 128, 5
_HIGHEST_FREQUENCY, _FIRST_CODE_SCALE, _FIRST_OUTPUT_SCALE = 5.0, 0.05, 0.1
_STEADY_INPUTS = 48
_PAPER_CHANNELS = (128, 256, 512, 1024)


def network_shape(sample_shape: Shape) -> Shape:
    """The shape of a sample as the networks see it: ``(features,)`` or ``(C, H, W)``."""
    if len(sample_shape) == 1 or has_channels_first(sample_shape):
        return sample_shape
    if len(sample_shape) > 3:
        raise ValueError(
            f"X must be a table (n, features) or images (n, H, W[, C]), but its samples have "
            f"shape {sample_shape}. Flatten them with X.reshape(len(X), -1)."
        )
    height, width, channels = (*sample_shape, 1)[:3]
    return channels, height, width


def build_networks(
    name: str, shape: Shape, outputs: int, inputs: int, generator: torch.Generator
) -> tuple[nn.Module, nn.Module]:
    """An encoder with `outputs` columns, and a decoder that takes `inputs` columns."""
    if name == "paper" and len(shape) == 1:
        raise ValueError(
            'network="paper" is convolutional, and X is a table. Use network="small", or '
            "reshape images to (n, H, W[, C])."
        )
    return (_paper if name == "paper" else _small)(shape, outputs, inputs, generator)


def _small(
    shape: Shape, outputs: int, inputs: int, generator: torch.Generator
) -> tuple[nn.Module, nn.Module]:
    down, up, grid = _small_convolutions(shape) if len(shape) == 3 else ([], [], shape)
    # With no convolutions after it, this layer's width bounds the rank of the reconstructions.
    widest = _HIDDEN if up else 2 * _HIDDEN
    waves = nn.Linear(inputs, _HIDDEN)
    encoder = nn.Sequential(*down, nn.Flatten(), *_dense(prod(grid), _HIDDEN, _HIDDEN, outputs))
    # Sines of the code let the decoder draw sharp edges after few steps.
    decoder = nn.Sequential(
        waves, Sine(), *_dense(_HIDDEN, widest, prod(grid)), nn.Unflatten(1, grid), *up
    )
    last_of_encoder, last_of_decoder = (_initialise(net, generator) for net in (encoder, decoder))
    with torch.no_grad():
        # More factors leave fewer samples along each, and fine waves would fit their noise.
        highest = _HIGHEST_FREQUENCY * min(1, 2 / inputs) ** 2
        waves.weight *= torch.linspace(0, highest, _HIDDEN + 1)[1:, None]
        waves.bias.uniform_(-torch.pi, torch.pi, generator=generator)
        # A code that grows from near zero learns the coarse layout first, and seldom folds.
        last_of_encoder *= _FIRST_CODE_SCALE
        last_of_decoder *= _FIRST_OUTPUT_SCALE
    return _damped(encoder), decoder


@torch.no_grad()
def _damped(network: nn.Sequential) -> nn.Sequential:
    """The same function, but its layers with many inputs learn more slowly.

    Adam moves all weights equally far, so a step moves a layer's output in proportion to its number
    of inputs. At the rate that the decoder wants, such steps would tear the code apart.
    """
    layers: list[nn.Module] = []
    for layer in network:
        if isinstance(layer, nn.Linear | nn.Conv2d) and layer.weight[0].numel() > _STEADY_INPUTS:
            gain = _STEADY_INPUTS / layer.weight[0].numel()
            layer.weight /= gain
            layers.append(Scale(gain))
        layers.append(layer)
    return nn.Sequential(*layers)


def _small_convolutions(shape: Shape) -> tuple[list[nn.Module], list[nn.Module], Shape]:
    """Cut the image into patches, which costs little at any size, then halve it to a small grid."""
    channels, height, width = shape
    below, right = -height % _PATCH, -width % _PATCH
    down: list[nn.Module] = [
        nn.ZeroPad2d((0, right, 0, below)) if below or right else nn.Identity(),
        nn.Conv2d(channels, _CHANNELS, _PATCH, _PATCH),
        nn.SiLU(),
    ]
    up: list[nn.Module] = [
        nn.SiLU(),
        # This pair does the work of a transposed convolution, several times faster on a CPU.
        nn.Conv2d(_CHANNELS, channels * _PATCH**2, 1),
        nn.PixelShuffle(_PATCH),
        nn.ZeroPad2d((0, -right, 0, -below)) if below or right else nn.Identity(),
    ]
    grid = ((height + below) // _PATCH, (width + right) // _PATCH)
    while prod(grid) > _LARGEST_GRID**2:
        halve, double, grid = _halving(_CHANNELS, _CHANNELS, grid)
        down, up = [*down, halve, nn.SiLU()], [nn.SiLU(), double, *up]
    return down, up, (_CHANNELS, *grid)


def _paper(
    shape: Shape, outputs: int, inputs: int, generator: torch.Generator
) -> tuple[nn.Module, nn.Module]:
    down: list[nn.Module] = []
    up: list[nn.Module] = []
    grid = (shape[1], shape[2])
    for narrow, wide in pairwise((shape[0], *_PAPER_CHANNELS)):
        halve, double, grid = _halving(narrow, wide, grid)
        down, up = [*down, halve, nn.ReLU()], [nn.ReLU(), double, *up]
    maps = (_PAPER_CHANNELS[-1], *grid)
    encoder = nn.Sequential(*down, nn.Flatten(), nn.Linear(prod(maps), outputs))
    decoder = nn.Sequential(nn.Linear(inputs, prod(maps)), nn.Unflatten(1, maps), *up)
    for network in (encoder, decoder):
        _initialise(network, generator)
    return encoder, decoder


def _halving(
    narrow: int, wide: int, grid: tuple[int, int]
) -> tuple[nn.Module, nn.Module, tuple[int, int]]:
    """A convolution that halves each side, rounding up, its mirror, and the halved grid."""
    odd = (grid[0] % 2, grid[1] % 2)
    padding = (1 + odd[0], 1 + odd[1])
    return (
        nn.Conv2d(narrow, wide, 4, 2, padding),
        nn.ConvTranspose2d(wide, narrow, 4, 2, padding, output_padding=odd),
        ((grid[0] + 1) // 2, (grid[1] + 1) // 2),
    )


def _dense(*widths: int) -> list[nn.Module]:
    layers: list[nn.Module] = []
    for before, after in pairwise(widths):
        layers += [nn.Linear(before, after), nn.SiLU()]
    return layers[:-1]


def _initialise(network: nn.Module, generator: torch.Generator) -> torch.Tensor:
    """Draw weights that keep the signal's size from the run's generator. Returns the last ones."""
    for layer in network.modules():
        if isinstance(layer, nn.Linear | nn.Conv2d | nn.ConvTranspose2d):
            fan_in = layer.weight[0].numel()
            if isinstance(layer, nn.ConvTranspose2d):
                fan_in = layer.weight[:, 0].numel() // prod(layer.stride)
            weights = nn.init.normal_(layer.weight, std=fan_in**-0.5, generator=generator)
            if layer.bias is not None:
                nn.init.normal_(layer.bias, std=fan_in**-0.5, generator=generator)
    return weights
