"""Read a folder of images into one array of the smallest type that holds them all."""

from collections import defaultdict
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from math import prod
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from .._util.notices import Tally
from .frames import Frames
from .image_files import open_image
from .image_folders import find_images
from .limits import check_values
from .options import ReadOptions
from .pixels import Form, Pixels, have_common_channels, widened, without_grey_axis
from .resizing import STRETCHED, is_stretched, resize_image, target_size
from .samples import Samples, reading_progress


@dataclass(frozen=True)
class ImageSet:
    """What the images of one input have in common. The first sets the size."""

    folder: Path
    first_name: str
    shape: tuple[int, ...]  # The first image's as it is read: height, width and channels.
    dtype: np.dtype[Any]
    size: tuple[int, int] | None  # The width and height, if the images are resized.

    @classmethod
    def find(
        cls, path: Path, options: ReadOptions, noticed: dict[str, list[str]]
    ) -> tuple["ImageSet", list[str]]:
        """The images in a folder, or a single one; and their names."""
        options.refuse("images", "key", "id_column", "aside", "transpose", "na_value", "columns")
        folder, names = (
            (path, find_images(path, noticed)) if path.is_dir() else (path.parent, [path.name])
        )
        first = _read_image(folder / names[0], names[0], defaultdict(list))
        size = None if options.resize is None else target_size(first, options.resize)
        shape = (*(size[::-1] if size else first.shape[:2]), first.shape[2])
        return cls(folder, names[0], shape, first.dtype, size), names

    def no_pixels(self, forms: Iterable[Form] = ()) -> NDArray[Any]:
        """An empty stack that could hold the first image, and images of these forms."""
        stack = np.empty((0, *self.shape), self.dtype)
        for channels, pixel_type in forms:
            stack = widened(stack, like=np.empty((0, channels), pixel_type))
        return stack

    def read(
        self, names: Iterable[str], stack: NDArray[Any], noticed: dict[str, list[str]]
    ) -> NDArray[Any]:
        """The stack filled with these images, and widened if they need it."""
        for index, name in enumerate(names):
            pixels = _read_image(self.folder / name, name, noticed)
            if self.size is not None and is_stretched(pixels, self.size):
                noticed[STRETCHED].append(name)
            pixels = resize_image(pixels, self.size).astype(pixels.dtype, copy=False)
            _check_alike(pixels, name, stack[0], self.first_name)
            stack = widened(stack, like=pixels)
            stack[index] = widened(pixels, like=stack)
        return stack


def read_images(path: Path, options: ReadOptions, *, progress: bool = False) -> Samples:
    noticed: dict[str, list[str]] = defaultdict(list)
    images, names = ImageSet.find(path, options, noticed)
    shape = (len(names), *images.shape)
    advice = "Shrink the images, for example with --resize 64, or add --workers 2."
    check_values(prod(shape), images.dtype.itemsize, advice)
    with reading_progress(names, len(names), "images", progress) as bar:
        stack = images.read(bar, np.zeros(shape, images.dtype), noticed)
    return image_samples(without_grey_axis(stack), names, noticed)


def image_samples(values: Any, names: list[str], noticed: dict[str, list[str]]) -> Samples:
    folders = [name.rpartition("/")[0] for name in names]
    aside = {"folder": np.array(folders)} if len(set(folders)) > 1 else {}
    return Samples(values, names, list(map(str, image_notices(noticed))), aside=aside)


def image_notices(noticed: dict[str, list[str]]) -> list[str]:
    return [Tally(f"{what}: {{rows}}.", len(names), names) for what, names in noticed.items()]


def pixel_form(file: Path, name: str) -> Form:
    """The channels and the type that an image is read in, from its header alone."""
    with _opened(file, name) as image:
        return image.channels, image.pixel_type


def _read_image(file: Path, name: str, noticed: dict[str, list[str]]) -> Pixels:
    with _opened(file, name) as image:
        (pixels,) = image.read([0], None)
    for remark in sorted(image.remarks):
        noticed[remark].append(name)
    return pixels


@contextmanager
def _opened(file: Path, name: str) -> Iterator[Frames]:
    try:
        with open_image(file) as image:
            if image.count != 1:
                raise ValueError(
                    f"it holds {image.count:,} frames. Give that file alone as the input, or save "
                    "each frame as a file of its own."
                )
            yield image
    except (OSError, ValueError) as error:
        raise ValueError(f"{name} cannot be read: {error}") from error


def _check_alike(pixels: Pixels, name: str, first: Pixels, first_name: str) -> None:
    if pixels.shape[:2] != first.shape[:2]:
        raise ValueError(
            f"{name} is {pixels.shape[1]}x{pixels.shape[0]} pixels but {first_name} is "
            f"{first.shape[1]}x{first.shape[0]}. Crop them to one size, or add --resize 64."
        )
    if pixels.dtype.kind != first.dtype.kind:
        raise ValueError(
            f"only one of {first_name} and {name} has 32-bit, signed or floating-point pixels, so "
            "they have no common scale of brightness. Save the images at one depth."
        )
    if not have_common_channels(pixels.shape[2], first.shape[2]):
        raise ValueError(
            f"{name} has {pixels.shape[2]} channel(s), unlike {first_name}. Save the images with "
            "the same channels."
        )
