"""Which samples are drawn as pictures, and which way round."""

from typing import Any

import numpy as np

_MOST_COLOURS = 4


def channels_last(images: Any) -> Any:
    """The last three axes are an image's. PyTorch puts the channels before the rows."""
    first, second, last = images.shape[-3:]
    are_first = last > _MOST_COLOURS and (first <= _MOST_COLOURS or first < second == last)
    return np.moveaxis(images, -3, -1) if are_first else images


def are_images(shape: tuple[int, ...]) -> bool:
    """Whether samples of this shape are."""
    shape = channels_last(np.broadcast_to(0, shape)).shape if len(shape) == 3 else shape
    return len(shape) in (2, 3) and min(shape[:2]) >= 4


def visible(image: Any) -> Any:
    """Grey or RGB. Other numbers of channels have no agreed colours, and are averaged."""
    image = channels_last(image) if image.ndim == 3 else image
    if image.ndim == 3 and image.shape[2] != 3:
        return image.mean(axis=2, dtype=np.float64)
    return image.astype(np.float64)
