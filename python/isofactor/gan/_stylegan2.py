"""The StyleGAN2 generator, with every size read from its tensors."""

import warnings
from itertools import count
from pathlib import Path
from typing import Any

import numpy as np
import torch
from torch import Tensor, nn

from .._util.archive import FilePath
from .._util.errors import within
from .._util.runtime import require_memory
from ..nn._batches import usable_device
from ._checkpoint_file import read_checkpoint
from ._layers import EPSILON, MappingLayer, StyledConvolution, ToRGB, frozen
from ._weights import Weights

# A layer's input, its output, and a scaled copy of each, in float32.
_BYTES_PER_ACTIVATION = 16
# Of the mapping network: in StyleGAN2-ADA's automatic configuration, and in all the others.
_USUAL_DEPTHS = (2, 8)


def load_stylegan2(path: FilePath, *, device: str | torch.device = "cpu") -> "StyleGAN2":
    """Read a generator in the layout of rosinality/stylegan2-pytorch. No code in the file is run.

    Parameters
    ----------
    path : a PyTorch checkpoint or a safetensors file, with the tensors alone or under ``g_ema``.
    device : where the generator computes.

    Returns
    -------
    torch.nn.Module
        With ``mapping(z) -> w``, ``synthesis(w) -> (n, 3, H, W)`` and ``z_dim``. Its noise is
        fixed, every layer gets the same ``w``, and there is no truncation.

    References
    ----------
    Karras, T., Laine, S., Aittala, M., Hellsten, J., Lehtinen, J. and Aila, T. (2020). Analyzing
    and improving the image quality of StyleGAN. IEEE/CVF Conference on Computer Vision and Pattern
    Recognition, 8110-8119.

    Examples
    --------
    With a checkpoint of your own in ``stylegan2.pt``:

    >>> import torch
    >>> import isofactor as iso
    >>> generator = iso.gan.load_stylegan2("stylegan2.pt")
    >>> images = generator.synthesis(generator.mapping(torch.randn(2, generator.z_dim)))
    >>> tuple(images.shape[:2])
    (2, 3)
    """
    chosen = usable_device(device)
    with within(source=path):
        weights = Weights(read_checkpoint(Path(path)))
        has_noise = weights.has_any("noises.")
        generator = StyleGAN2(weights, has_noise=has_noise)
        weights.check_all_taken()
        depth, stated = len(generator._mapping), weights.stated_depth
        if stated is not None and depth < stated:
            raise ValueError(
                f"the mapping layer style.{depth + 1} is missing: the rest of the checkpoint "
                f"shows that there are {stated}."
            )
    if stated is None and depth not in _USUAL_DEPTHS:
        warnings.warn(
            f"The last mapping layer in {path} is style.{depth}, but StyleGAN2 has 8, or sometimes "
            "2. Unless it was trained so, layers are missing and the images will be wrong.",
            stacklevel=2,
        )
    if not has_noise:
        warnings.warn(
            f"{path} holds no noise maps, as early checkpoints do not. Fixed ones are used.",
            stacklevel=2,
        )
    return generator.to(chosen).eval()


class StyleGAN2(nn.Module):
    def __init__(self, weights: Weights, *, has_noise: bool) -> None:
        super().__init__()
        layers = [MappingLayer(weights, "style.1", None)]
        while weights.has_any(f"style.{len(layers) + 1}."):
            layers.append(MappingLayer(weights, f"style.{len(layers) + 1}", layers[-1].outputs))
        self._mapping = nn.Sequential(*layers)
        self.z_dim, self._w_dim = layers[0].inputs, layers[-1].outputs

        self._constant = frozen(weights.take("input.input", 1, None, None, None))
        self._convolutions, self._to_rgbs = nn.ModuleList(), nn.ModuleList()
        channels = self._constant.shape[1]
        for level in count():
            names = [f"convs.{2 * level - 2}", f"convs.{2 * level - 1}"] if level else ["conv1"]
            if level and not weights.has_any(f"{names[0]}."):
                break
            height, width = (side << level for side in self._constant.shape[2:])
            needed = _BYTES_PER_ACTIVATION * channels * height * width
            require_memory(needed, f"one image of {width}x{height}", "Use a smaller generator.")
            for name in names:
                noise = _noise(weights, len(self._convolutions), height, width, stored=has_noise)
                first = level > 0 and name == names[0]
                layer = StyledConvolution(
                    weights, name, channels, self._w_dim, noise, doubles=first
                )
                self._convolutions.append(layer)
                channels = layer.outputs
            name = f"to_rgbs.{level - 1}" if level else "to_rgb1"
            self._to_rgbs.append(ToRGB(weights, name, channels, self._w_dim, adds=level > 0))

    def mapping(self, z: Tensor) -> Tensor:
        """``(n, z_dim)`` standard normal draws to ``(n, w_dim)`` styles."""
        z = self._rows("z", z, self.z_dim)
        return self._mapping(z * (z.square().mean(1, keepdim=True) + EPSILON).rsqrt())

    def synthesis(self, w: Tensor) -> Tensor:
        """``(n, w_dim)`` styles to ``(n, 3, H, W)`` images, in which -1 is black and 1 is white."""
        w = self._rows("w", w, self._w_dim)
        x = self._convolutions[0](self._constant, w)
        image = self._to_rgbs[0](x, w, None)
        for level in range(1, len(self._to_rgbs)):
            x = self._convolutions[2 * level - 1](x, w)
            x = self._convolutions[2 * level](x, w)
            image = self._to_rgbs[level](x, w, image)
        return image.contiguous()

    def forward(self, z: Tensor) -> Tensor:
        return self.synthesis(self.mapping(z))

    def _rows(self, name: str, given: Any, width: int) -> Tensor:
        rows = torch.as_tensor(given).to(self._constant)
        if rows.ndim != 2 or rows.shape[1] != width:
            raise ValueError(f"{name} must have the shape (n, {width}), not {tuple(rows.shape)}.")
        return rows


def _noise(weights: Weights, layer: int, height: int, width: int, *, stored: bool) -> Tensor:
    if stored:
        return weights.take(f"noises.noise_{layer}", 1, 1, height, width)
    # Of NumPy's streams, only RandomState's is the same in every version.
    draws = np.random.RandomState(layer).standard_normal((1, 1, height, width))
    return torch.tensor(draws, dtype=torch.float32)
