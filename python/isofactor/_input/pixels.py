"""The channels and depths that images are held in, and the ways from one to another."""

from collections.abc import Sequence
from typing import Any, TypeAlias

import numpy as np
from numpy.typing import NDArray

Pixels: TypeAlias = NDArray[Any]  # The channels are the last axis, even if there is only one.
Form: TypeAlias = tuple[int, str]  # The number of channels, and one of the PIXEL_TYPES.

PIXEL_TYPES = ("uint8", "uint16", "float32", "float64")
_8_TO_16_BITS = np.uint16(65535 // 255)
# Black or white would hide a drawing of that colour on a clear background.
_BACKDROP = 128 / 255


def over_grey(pixels: Pixels, remarks: set[str], premultiplied: bool = False) -> Pixels:
    """The other channels, as they look on mid-grey if the last one is their opacity."""
    colour = pixels[..., :-1]
    white = np.iinfo(pixels.dtype).max if pixels.dtype.kind == "u" else 1.0
    if pixels[..., -1].min() >= white:
        return colour
    remarks.add("Laid transparent parts over mid-grey")
    opacity = pixels[..., -1:] / np.float32(white)
    laid = colour * (1 if premultiplied else opacity) + (1 - opacity) * _BACKDROP * white
    return (laid.round().clip(0, white) if pixels.dtype.kind == "u" else laid).astype(pixels.dtype)


def turned(pixels: Pixels, transpose: bool, flip_rows: bool, flip_columns: bool) -> Pixels:
    """Any quarter turn or mirroring. The flips follow the transposition."""
    pixels = pixels.swapaxes(0, 1) if transpose else pixels
    return pixels[:: -1 if flip_rows else 1, :: -1 if flip_columns else 1]


def widened(pixels: Pixels, like: Pixels) -> Pixels:
    """Raise grey to colour, and the depth to that of ``like``, keeping the brightness."""
    if pixels.dtype == np.uint8 and like.dtype == np.uint16:
        pixels = np.multiply(pixels, _8_TO_16_BITS, dtype=np.uint16)
    if pixels.dtype == np.float32 and like.dtype == np.float64:
        pixels = pixels.astype(np.float64)
    if (pixels.shape[-1], like.shape[-1]) == (1, 3):
        pixels = pixels.repeat(3, axis=-1)
    return pixels


def check_alike(name: str, stack: Pixels, other: str, like: Pixels, resize: str) -> None:
    """Refuses two stacks that `widened` cannot bring to one form."""
    (_, height, width, channels), (_, its_height, its_width, its_channels) = stack.shape, like.shape
    if (width, height) != (its_width, its_height):
        fault = f"{name} is {width}x{height} pixels but {other} is {its_width}x{its_height}."
        raise ValueError(f"{fault} Crop them to one size, or add --resize {resize}.")
    if stack.dtype.kind != like.dtype.kind:
        raise ValueError(
            f"only one of {other} and {name} has 32-bit, signed or floating-point pixels, so "
            "they have no common scale of brightness. Save the images at one depth."
        )
    if channels != its_channels and {channels, its_channels} != {1, 3}:
        raise ValueError(f"{name} has {channels} channel(s), but {other} has {its_channels}.")


def is_grey(stack: Pixels) -> bool:
    return all((image == image[..., :1]).all() for image in stack)


def without_grey_axis(stack: Pixels) -> NDArray[Any]:
    return stack[..., 0] if stack.shape[-1] == 1 else stack


def match_images(images: NDArray[Any], shape: Sequence[int], pixel_type: str) -> NDArray[Any]:
    """New images in the channels and on the scale of brightness that a model was fitted on."""
    stack = images if images.ndim == 4 else images[..., None]
    like = np.empty((0, *shape, 1)[:4], pixel_type)
    check_alike("The input", stack, "the model's", like, f"{shape[1]}x{shape[0]}")
    if stack.shape[-1] > like.shape[-1]:
        if not is_grey(stack):
            raise ValueError("The images are in colour, but the model was fitted on grey ones.")
        stack = stack[..., :1]
    stack = widened(stack, like)
    if stack.dtype == np.uint16 and like.dtype == np.uint8:
        stack = np.divide(stack, _8_TO_16_BITS, dtype=np.float32)
    return stack.reshape(-1, *shape)
