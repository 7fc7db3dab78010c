"""Read a file whose frames are the samples: a video, an animation or a TIFF stack."""

from collections.abc import Sequence
from functools import partial
from math import prod
from pathlib import Path
from typing import Any

import numpy as np

from .._input.limits import check_values
from .._input.options import NOT_FOR_IMAGES, ReadOptions
from .._input.pixels import Pixels, is_grey, without_grey_axis
from .._input.resizing import STRETCHED, is_stretched, target_size
from .._input.samples import Samples, reading_progress
from .file_rows import image_blocks
from .frames import Frames, is_image_name, is_tiff, open_frames
from .video_container import is_video_name

_ADVICE = "Shrink the frames, for example with --resize 64, or take fewer, as with --every 10."


def is_film(path: Path, options: ReadOptions) -> bool:
    if not is_image_name(path):
        return is_video_name(path)
    with open_frames(path, options.most_channels) as frames:
        return frames.count > 1


def read_film(path: Path, options: ReadOptions, progress: bool) -> Samples:
    options.refuse("a film or stack", *NOT_FOR_IMAGES)
    is_stack = is_tiff(path)
    if options.in_blocks and not is_stack:
        raise ValueError(
            "a video or an animation is decoded from its start, so workers cannot share it. Leave "
            f"out --workers and --scheduler. {_ADVICE}"
        )
    opened = partial(open_frames, path.absolute(), options.most_channels)
    with opened() as frames:
        numbers = range(0, frames.count, every := options.every or 1)
        if every > 1 and "every" in options.remembered:
            frames.remarks.add(
                f"Read one frame in {every}, as in the fit. --every 1 reads them all"
            )
        outline = np.empty((*frames.size[::-1], 0))
        if is_stretched(outline, size := target_size(outline, options.resize or frames.size)):
            frames.remarks.add(f"{STRETCHED}: every frame")
        values: Any
        if options.in_blocks:
            like = without_grey_axis(np.empty((0, *size[::-1], frames.channels), frames.pixel_type))
            read = partial(_read_block, opened, size)
            values = image_blocks(path.absolute(), numbers, progress, read, like)
        else:
            values = _stacked(frames, numbers, size, progress)
            numbers = numbers[: len(values)]
            # Most codecs store a grey film as colour, which would triple the fit's memory.
            if not is_stack and is_grey(values):
                values = np.ascontiguousarray(values[..., :1])
            values = without_grey_axis(values)
    aside = {"time": _rising_times(frames)[numbers]} if frames.times else {}
    return Samples(values, list(map(str, numbers)), _notices(frames), aside=aside)


def _rising_times(frames: Frames) -> Any:
    """Frames that share a stamp are spread up to the next."""
    stamps, firsts = np.unique(frames.times, return_index=True)
    n, usual = len(frames.times), np.median(np.diff(stamps)) if len(stamps) > 1 else 1
    end = stamps[-1] + usual * (n - firsts[-1])
    times = np.interp(range(n), [*firsts, n], [*stamps, end])
    if len(stamps) < n:
        frames.remarks.add(f"Spread out frames that repeat a timestamp: {n - len(stamps):,}")
    lost = np.maximum((np.diff(times) / usual).round() - 1, 0)
    if 0 < np.count_nonzero(lost) < n / 4:  # With more, the rate is uneven by design.
        where = f"first after frame {np.argmax(lost > 0)}"
        frames.remarks.add(f"The timestamps show lost or held frames: {lost.sum():,.0f}, {where}")
    return times


def _stacked(
    frames: Frames, numbers: Sequence[int], size: tuple[int, int], progress: bool = False
) -> Pixels:
    shape = (len(numbers), size[1], size[0], frames.channels)
    check_values(prod(shape), np.dtype(frames.pixel_type).itemsize, _ADVICE)
    stack, n_read = np.empty(shape, frames.pixel_type), 0
    with reading_progress(frames.read(numbers, size), len(numbers), "frames", progress) as bar:
        for n_read, pixels in enumerate(bar, start=1):
            stack[n_read - 1] = pixels
    return stack[:n_read]


def _notices(frames: Frames) -> list[str]:
    return [f"{remark}." for remark in sorted(frames.remarks)]


def _read_block(opened: Any, size: Any, numbers: list[int], _: None, notices: list[str]) -> Any:
    with opened() as frames:
        frames.remarks.clear()  # Those of the header were given when the file was first opened.
        stack = _stacked(frames, numbers, size)
    notices += _notices(frames)
    return without_grey_axis(stack)
