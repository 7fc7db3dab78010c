"""Bring images to one size."""

from collections.abc import Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray
from PIL import Image

# Rounding each side to whole pixels changes the shape a little.
_UNNOTICED_STRETCH = 0.05
_MOST_COLOUR_CHANNELS = 4
STRETCHED = "Stretched to the common shape"


def target_size(first: NDArray[Any], resize: int | Sequence[int]) -> tuple[int, int]:
    """Width and height. A single number is the longer side, in the first image's proportions."""
    if not isinstance(resize, int):
        return resize[0], resize[1]
    height, width = first.shape[:2]
    scale = resize / max(height, width)
    return max(1, round(width * scale)), max(1, round(height * scale))


def is_stretched(pixels: NDArray[Any], size: tuple[int, int] | None) -> bool:
    height, width = pixels.shape[:2]
    return size is not None and abs(width * size[1] / (height * size[0]) - 1) > _UNNOTICED_STRETCH


def resize_image(pixels: NDArray[Any], size: tuple[int, int] | None) -> NDArray[Any]:
    """``(H, W, C)`` pixels at the new size, if there is one, and in their own type."""
    if size is None or pixels.shape[1::-1] == size:
        return pixels
    # Pillow widens this filter as it shrinks, so small shifts stay smooth changes of brightness.
    planes = [
        Image.fromarray(plane.astype(np.float32)).resize(size, Image.Resampling.BILINEAR)
        for plane in np.moveaxis(pixels, -1, 0)
    ]
    resized = np.dstack([np.asarray(plane) for plane in planes])
    return resized.round().astype(pixels.dtype) if pixels.dtype.kind in "iu" else resized


def resize_stack(
    images: NDArray[Any], resize: int | Sequence[int], notices: list[str]
) -> NDArray[Any]:
    if images.size == 0:
        return images
    if images.ndim == 4:
        images = _with_channels_last(images, notices)
    size = target_size(images[0], resize)
    if is_stretched(images[0], size):
        notices.append(f"{STRETCHED}: every image.")
    stack = np.stack([resize_image(np.atleast_3d(image), size) for image in images])
    return stack if images.ndim == 4 else stack[..., 0]


def _with_channels_last(images: NDArray[Any], notices: list[str]) -> NDArray[Any]:
    """PyTorch puts the channels before the rows. Only their small number gives them away."""
    first, second, last = images.shape[1:]
    read_as = f"Read each image's {first} x {second} x {last} values as"
    if first <= _MOST_COLOUR_CHANNELS < last:
        notices.append(f"{read_as} channels, height and width, and moved the channels last.")
        return np.moveaxis(images, 1, -1)
    if first < min(second, last):
        notices.append(
            f"{read_as} height, width and channels. If the channels come first, move them last."
        )
    return images
