"""StyleGAN2's layers (Karras et al., 2020), for inference. Each takes its own stored tensors.

Stored weights are unscaled, so every constant factor is multiplied in once, here.
"""

from math import sqrt

import torch
from torch import Tensor, nn
from torch.nn import functional

from ._weights import Weights

_SLOPE, _GAIN = 0.2, sqrt(2)
_MAPPING_RATE = 0.01
EPSILON = 1e-8


def frozen(tensor: Tensor) -> nn.Parameter:
    return nn.Parameter(tensor, requires_grad=False)


class Affine(nn.Module):
    def __init__(
        self, weights: Weights, name: str, outputs: int | None, inputs: int | None, scale: float = 1
    ) -> None:
        super().__init__()
        weight = weights.take(f"{name}.weight", outputs, inputs)
        self.outputs, self.inputs = weight.shape
        self.weight = frozen(weight * (scale / sqrt(self.inputs)))
        self.bias = frozen(weights.take(f"{name}.bias", self.outputs) * scale)

    def forward(self, x: Tensor) -> Tensor:
        return functional.linear(x, self.weight, self.bias)


class MappingLayer(Affine):
    def __init__(self, weights: Weights, name: str, inputs: int | None) -> None:
        # A positive gain commutes with leaky ReLU.
        super().__init__(weights, name, None, inputs, _MAPPING_RATE * _GAIN)

    def forward(self, x: Tensor) -> Tensor:
        return functional.leaky_relu_(super().forward(x), _SLOPE)


def _blur_kernel(weights: Weights, name: str, channels: int) -> nn.Parameter:
    """One copy for each channel. Some exports leave the kernel out, since it is a constant."""
    taps = torch.tensor([1, 3, 3, 1], dtype=torch.float32) / 4
    kernel = weights.take(name, 4, 4) if name in weights else torch.outer(taps, taps)
    return frozen(kernel.repeat(channels, 1, 1, 1))


class StyledConvolution(nn.Module):
    def __init__(
        self, weights: Weights, name: str, inputs: int, w_dim: int, noise: Tensor, *, doubles: bool
    ) -> None:
        super().__init__()
        weight = weights.take(f"{name}.conv.weight", 1, None, inputs, 3, 3)[0] / sqrt(9 * inputs)
        self.outputs = len(weight)
        self.style = Affine(weights, f"{name}.conv.modulation", inputs, w_dim)
        self.energy = frozen(weight.square().sum((2, 3)))
        oriented = weight.transpose(0, 1) if doubles else weight
        self.weight = frozen(oriented.contiguous(memory_format=torch.channels_last))
        kernel = f"{name}.conv.blur.kernel"
        self.blur = _blur_kernel(weights, kernel, self.outputs) if doubles else None
        self.noise = frozen(noise * weights.take(f"{name}.noise.weight", 1) * _GAIN)
        bias = weights.take(f"{name}.activate.bias", self.outputs)
        self.bias = frozen(bias[:, None, None] * _GAIN)

    def forward(self, x: Tensor, w: Tensor) -> Tensor:
        # A sample's kernel is d_o W_oi s_i, with d_o = (sum_i s_i^2 |W_oi|^2 + eps)^(-1/2).
        # Scaling the input by s and the output by d lets the whole batch share W.
        s = self.style(w)
        d = (s.square() @ self.energy.T + EPSILON).rsqrt()
        x = (x * s[:, :, None, None]).contiguous(memory_format=torch.channels_last)
        if self.blur is None:
            x = functional.conv2d(x, self.weight, padding=1)
        else:
            x = functional.conv_transpose2d(x, self.weight, stride=2)
            x = functional.conv2d(x, self.blur.flip(2, 3), padding=1, groups=self.outputs)
        x = (x * (_GAIN * d)[:, :, None, None]).add_(self.noise).add_(self.bias)
        return functional.leaky_relu_(x, _SLOPE)


class ToRGB(nn.Module):
    def __init__(self, weights: Weights, name: str, inputs: int, w_dim: int, *, adds: bool) -> None:
        super().__init__()
        weight = weights.take(f"{name}.conv.weight", 1, 3, inputs, 1, 1)
        self.weight = frozen(weight.reshape(3, inputs) / sqrt(inputs))
        self.style = Affine(weights, f"{name}.conv.modulation", inputs, w_dim)
        self.bias = frozen(weights.take(f"{name}.bias", 1, 3, 1, 1))
        self.blur = _blur_kernel(weights, f"{name}.upsample.kernel", 3) if adds else None

    def forward(self, x: Tensor, w: Tensor, coarser: Tensor | None) -> Tensor:
        image = torch.einsum("nihw,noi->nohw", x, self.weight * self.style(w)[:, None]) + self.bias
        if coarser is None or self.blur is None:
            return image
        # The same as inserting zeros, padding by (2, 1) and blurring.
        doubled = functional.conv_transpose2d(coarser, self.blur, stride=2, padding=1, groups=3)
        return image + doubled
