"""A folder of images that stay in their files, from which each worker reads its own."""

from collections import defaultdict
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from .._util.beside import Beside
from .file_rows import image_blocks
from .images import ImageSet, image_notices, image_samples, pixel_form
from .options import ReadOptions
from .pixels import without_grey_axis
from .samples import Samples


def images_in_blocks(path: Path, options: ReadOptions, *, progress: bool = False) -> Samples:
    noticed: dict[str, list[str]] = defaultdict(list)
    images, names = ImageSet.find(path, options, noticed)
    images = replace(images, folder=images.folder.absolute())

    # One file in colour or at 16 bits raises all the others, so every header is needed first.
    headers = image_blocks(
        path, names, progress, partial(_forms, images.folder), images.no_pixels()
    )
    forms = set().union(*(found for _, found in headers.map(_as_set, "Looking at the images")))
    like = images.no_pixels(forms)
    values = image_blocks(
        path, names, progress, partial(_pixels, images, like), without_grey_axis(like)
    )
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
