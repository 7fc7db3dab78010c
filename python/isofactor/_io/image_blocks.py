"""A folder of images that stay in their files, from which each worker reads its own."""

from collections import defaultdict
from dataclasses import replace
from functools import partial
from math import prod
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from .._blocks import Blocks
from .._blocks.tasks import Read, Rows
from .._util.beside import Beside
from .file_rows import FileRows, block_height
from .images import ImageSet, image_notices, image_samples, pixel_form
from .options import ReadOptions
from .pixels import without_grey_axis
from .samples import Samples


def images_in_blocks(path: Path, options: ReadOptions, *, progress: bool = False) -> Samples:
    noticed: dict[str, list[str]] = defaultdict(list)
    images, names = ImageSet.find(path, options, noticed)
    images = replace(images, folder=images.folder.absolute())

    def blocks(read: Any, like: NDArray[Any]) -> Blocks:
        def reader(rows: Rows) -> Read:
            return partial(read, [names[row] for row in rows])

        height = block_height(len(names), prod(images.shape))
        source = FileRows(path, len(names), height, reader)
        return Blocks(source, like.shape[1:], like.dtype, verbose=progress)

    # One file in colour or at 16 bits raises all the others, so every header is needed first.
    headers = blocks(partial(_forms, images.folder), images.no_pixels())
    forms = set().union(*(found for _, found in headers.map(_as_set, "Looking at the images")))
    like = images.no_pixels(forms)
    values = blocks(partial(_pixels, images, like), without_grey_axis(like))
    return image_samples(values, names, noticed)


def _forms(folder: Path, names: list[str], chunks: None, notices: list[str]) -> Any:
    folder.stat()  # A worker that cannot see the folder should not blame an image.
    return {pixel_form(folder / name, name) for name in names}


def _as_set(forms: Any, beside: Beside) -> set[Any]:
    return set(forms)


def _pixels(
    images: ImageSet, like: NDArray[Any], names: list[str], chunks: None, notices: list[str]
) -> Any:
    noticed: dict[str, list[str]] = defaultdict(list)
    stack = images.read(names, np.zeros((len(names), *like.shape[1:]), like.dtype), noticed)
    notices += image_notices(noticed)
    return without_grey_axis(stack)
