"""TIFF images and stacks, through tifffile. Its series say which pages make up a frame."""

from collections.abc import Iterator, Sequence
from contextlib import ExitStack
from math import prod
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray
from tifffile import COMPRESSION, TiffFile

from .._input.limits import check_values
from .._input.pixels import Pixels, turned
from .._input.resizing import resize_image
from .._util.libraries import parsing
from .lzw import check_lzw
from .tiff_colours import as_shown

# tifffile's letters for the axes within a frame: rows, columns, channels, and a pixel's samples.
_IN_FRAME = "YXCS"
# For each argument of `turned`, the values of the orientation tag that ask for it.
_TURNS = ((5, 6, 7, 8), (3, 4, 7, 8), (2, 3, 6, 7))
_CUT_OFF = "the file is cut off or damaged: some of its pages are missing."


class _Series:
    """Pages that form one array. Each place along its other axes, such as time, is a frame."""

    def __init__(self, series: Any, axes: str) -> None:
        self._series, self._page = series, series.keyframe
        self._sides = sides = list(zip(axes, series.shape, strict=True))
        self._kept = [axis for axis in axes if axis in _IN_FRAME]
        if len(set(self._kept)) < len(self._kept) or not {"Y", "X"} <= set(self._kept):
            raise ValueError(f"its axes, {series.axes}, are not those of images.")
        self.stacked = [(axis, side) for axis, side in sides if axis not in _IN_FRAME]
        self.count = prod(side for _, side in self.stacked)
        height, width, n_planes, n_samples = (dict(sides).get(axis, 1) for axis in _IN_FRAME)
        self._frame_shape = (height, width, n_planes, n_samples)
        if not series.size:
            raise ValueError("its images are empty.")
        advice = "That is a single frame. Crop or shrink it in another program."
        check_values(max(prod(self._frame_shape), self._page.size), series.dtype.itemsize, advice)
        self._turn = [self._page.tags.valueof("Orientation") in own for own in _TURNS]
        one_pixel = self._shown(np.zeros((1, 1, n_planes, n_samples), series.dtype), set())
        size = (height, width) if self._turn[0] else (width, height)
        self.form = (size, one_pixel.shape[-1], one_pixel.dtype.name)
        # The leading axes run over the pages, and the others lie within each.
        self._n_paged = sum(prod(series.shape[i:]) > self._page.size for i in range(len(sides)))
        self.n_pages = series.size // self._page.size

    def frame(self, number: int, remarks: set[str]) -> Pixels:
        places = iter(np.unravel_index(number, [side for _, side in self.stacked] or [1]))
        chosen = tuple(slice(None) if a in _IN_FRAME else next(places) for a, _ in self._sides)
        shape, paged = self._series.shape, self._n_paged
        with parsing("a TIFF"):
            pages = np.arange(self.n_pages).reshape(shape[:paged])[chosen[:paged]]
            parts = [
                self._stored(i).reshape(shape[paged:])[chosen[paged:]] for i in np.ravel(pages)
            ]
            stored = np.reshape(parts, (*np.shape(pages), *parts[0].shape))
        order = [self._kept.index(axis) for axis in _IN_FRAME if axis in self._kept]
        shown = self._shown(stored.transpose(order).reshape(self._frame_shape), remarks)
        return turned(shown, *self._turn)

    def _stored(self, page: int) -> NDArray[Any]:
        series = self._series
        if not series.is_truncated:
            if self._page.compression == COMPRESSION.LZW:
                check_lzw(series[int(page)])
            return series[int(page)].asarray(maxworkers=1)
        # ImageJ describes only the first page of a large stack. The others' pixels follow it.
        file = series.parent.filehandle
        file.seek(series.dataoffset + int(page) * self._page.nbytes)
        return file.read_array(series.parent.byteorder + series.dtype.char, self._page.size)

    def _shown(self, stored: NDArray[Any], remarks: set[str]) -> Pixels:
        planes = np.moveaxis(stored, 2, 0)
        return np.dstack([as_shown(plane, self._page, remarks) for plane in planes])


class TiffFrames:
    def __init__(self, path: Path, opened: ExitStack, most_channels: float) -> None:
        with parsing("a TIFF"):
            # A microscope's metadata can name the other files of its run, which are not this input.
            tiff: Any = TiffFile(path, _multifile=False, is_mmstack=False, is_ndtiff=False)
            opened.enter_context(tiff)
            found = [series for series in tiff.series if not series.keyframe.is_mask]
            found = [series for series in found if not series.keyframe.is_reduced] or found
            is_whole = _ends_after_last_page(tiff)
            promised = (tiff.imagej_metadata or {}).get("images", 1)
        self.remarks: set[str] = set()
        self._series = [_Series(series, series.axes) for series in found]
        is_one_image = len(found) == 1 == self._series[0].count
        if is_one_image and found[0].sizes.get("channel", 0) > most_channels:
            # Writers call the first axis of any stack so, unless they are told otherwise.
            self._series = [_Series(found[0], found[0].axes.replace("C", "I"))]
            self.remarks.add("Took the file's channels as frames, since it has no other stack")
        if not (found and is_whole) or sum(part.n_pages for part in self._series) < promised:
            raise ValueError(_CUT_OFF)
        if len({series.form for series in self._series}) > 1:
            raise ValueError(
                "its pages differ in size, channels or depth. Save each kind as a file of its own."
            )
        self.size, self.channels, self.pixel_type = self._series[0].form
        self._starts = np.cumsum([0, *(series.count for series in self._series)])
        self.count = int(self._starts[-1])
        self.times: list[float] = []
        if len(axes := [f"{a} ({side})" for a, side in self._series[0].stacked if side > 1]) > 1:
            self.remarks.add(
                f"Took the axes {', '.join(axes)} as frames, the last changing fastest"
            )

    def read(self, numbers: Sequence[int], size: tuple[int, int] | None) -> Iterator[Pixels]:
        for number in numbers:
            part = int(np.searchsorted(self._starts, number, side="right")) - 1
            pixels = self._series[part].frame(number - self._starts[part], self.remarks)
            yield resize_image(pixels, size)


def _ends_after_last_page(tiff: Any) -> bool:
    """Each page points to the next. tifffile stops at a broken link, and only logs it."""
    tiff.filehandle.seek(tiff.pages.next_page_offset)
    return tiff.filehandle.read(tiff.tiff.offsetsize) == bytes(tiff.tiff.offsetsize)
