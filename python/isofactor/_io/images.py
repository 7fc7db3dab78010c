"""Read a folder of images, at once or block by block, in the smallest type that holds them all."""

from collections import defaultdict
from collections.abc import Iterator
from contextlib import contextmanager
from functools import partial
from math import prod
from pathlib import Path
from typing import Any

import numpy as np

from .._input.limits import check_values
from .._input.options import NOT_FOR_IMAGES, ReadOptions
from .._input.pixels import Form, Pixels, check_alike, widened, without_grey_axis
from .._input.resizing import STRETCHED, is_stretched, resize_image, target_size
from .._input.samples import Samples, reading_progress
from .._util.notices import Tally
from .file_rows import image_blocks
from .frames import Frames, open_frames
from .image_folders import find_images


def read_images(path: Path, options: ReadOptions, progress: bool) -> Samples:
    """Those in a folder, or a single one. The first sets the size."""
    options.refuse("images", *NOT_FOR_IMAGES)
    noticed: dict[str, list[str]] = defaultdict(list)
    names = find_images(path, noticed) if path.is_dir() else [path.name]
    folder, notices = (path if path.is_dir() else path.parent).absolute(), _notices(noticed)
    with _opened(folder, names[0]) as image:
        (like,) = image.read([0], None)
    size = None if options.resize is None else target_size(like, options.resize)
    like = np.empty((0, *(size[::-1] if size else like.shape[:2]), like.shape[2]), like.dtype)
    read = partial(_stacked, folder, names[0], size)
    if options.in_blocks:
        # One file in colour or at 16 bits raises all the others, so every header is needed first.
        headers = image_blocks(path, names, progress, partial(_forms, folder), like)
        for _, forms in headers.map(lambda forms, _: set(forms), "Looking at the images"):
            for channels, pixel_type in forms:
                like = widened(like, np.empty((0, channels), pixel_type))
        values = image_blocks(path, names, progress, partial(read, like), without_grey_axis(like))
    else:
        advice = "Shrink the images, for example with --resize 64, or add --workers 2."
        check_values(len(names) * prod(like.shape[1:]), like.itemsize, advice)
        with reading_progress(names, len(names), "images", progress) as bar:
            values = read(like, bar, None, notices)
    folders = [name.rpartition("/")[0] for name in names]
    aside = {"folder": np.array(folders)} if len(set(folders)) > 1 else {}
    return Samples(values, names, list(map(str, notices)), aside=aside)


def _stacked(
    folder: Path, first: str, size: Any, like: Pixels, names: Any, _: None, notices: list[str]
) -> Any:
    """The stack is `like` that, unless some image needs more channels or depth."""
    noticed: dict[str, list[str]] = defaultdict(list)
    stack = np.zeros((len(names), *like.shape[1:]), like.dtype)
    for index, name in enumerate(names):
        with _opened(folder, name) as image:
            (pixels,) = image.read([0], None)
        for remark in sorted(image.remarks) + [STRETCHED] * is_stretched(pixels, size):
            noticed[remark].append(name)
        pixels = resize_image(pixels, size).astype(pixels.dtype, copy=False)
        check_alike(name, pixels[None], first, stack, resize="64")
        stack = widened(stack, like=pixels)
        stack[index] = widened(pixels, like=stack)
    notices += _notices(noticed)
    return without_grey_axis(stack)


def _notices(noticed: dict[str, list[str]]) -> list[str]:
    return [Tally(f"{what}: {{rows}}.", len(names), names) for what, names in noticed.items()]


def _forms(folder: Path, names: list[str], *_: Any) -> list[Form]:
    folder.stat()  # A worker that cannot see the folder should not blame an image.
    forms = []
    for name in names:
        with _opened(folder, name) as image:
            forms.append((image.channels, image.pixel_type))
    return forms


@contextmanager
def _opened(folder: Path, name: str) -> Iterator[Frames]:
    try:
        with open_frames(folder / name) as image:
            if image.count != 1:
                raise ValueError(
                    f"it holds {image.count:,} frames. Give that file alone as the input, or save "
                    "each frame as a file of its own."
                )
            yield image
    except (OSError, ValueError) as error:
        raise ValueError(f"{name} cannot be read: {error}") from error
