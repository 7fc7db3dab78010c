"""Still images and animations in the formats that Pillow decodes."""

from collections.abc import Iterator, Sequence
from contextlib import ExitStack
from itertools import accumulate
from pathlib import Path
from typing import Any

import numpy as np
from PIL import ExifTags, Image, ImageOps

from .._input.pixels import Form, Pixels, over_grey
from .._input.resizing import resize_image
from .._util.libraries import parsing

_FORMATS = ("BMP", "GIF", "JPEG", "PNG", "PPM", "WEBP")
_SIDEWAYS = (5, 6, 7, 8)  # Values of the EXIF orientation.


class PillowFrames:
    def __init__(self, path: Path, opened: ExitStack) -> None:
        with parsing("an image"):
            image: Any = opened.enter_context(Image.open(path, formats=_FORMATS))
            # An APNG may begin with a picture for viewers that cannot play it.
            self._image, self._first = image, int(bool(image.info.get("default_image")))
            # Cameras add a preview to a JPEG as a second frame, which makes it an MPO.
            self.count = 1 if image.format == "MPO" else getattr(image, "n_frames", 1) - self._first
        self.remarks: set[str] = set()
        self.times: list[float] = []
        self.channels, self.pixel_type = _form(image)
        if self.count > 1 and image.format == "GIF":
            self.channels = 3  # Each frame may bring a palette of its own.
            # A GIF states no length, and Pillow takes a cut between two frames for its end.
            if not path.read_bytes().endswith(b"\0;"):
                self.remarks.add("The GIF lacks its end mark, so it may be cut off")
        if image.mode in ("RGB", "RGBA") and any(";16" in str(tile[3]) for tile in image.tile):
            self.remarks.add("Read 16-bit colour at 8 bits (a TIFF or a .npy keeps all 16)")

    @property
    def size(self) -> tuple[int, int]:
        # Not at opening: to find a PNG's EXIF data, Pillow decodes it.
        with parsing("an image"):
            is_sideways = self._image.getexif().get(ExifTags.Base.Orientation) in _SIDEWAYS
        return self._image.size[::-1] if is_sideways else self._image.size

    def read(self, numbers: Sequence[int], size: tuple[int, int] | None) -> Iterator[Pixels]:
        wanted, milliseconds = set(numbers), []
        for number in range(self.count):
            with parsing("an image"):
                if self.count > 1 or self._first:
                    self._image.seek(self._first + number)
                    self._image.load()  # A WebP gives its frame's duration only then.
                    milliseconds.append(self._image.info.get("duration", 0))
                if number in wanted:
                    yield resize_image(self._pixels(), size)
        if any(milliseconds):
            self.times = [start / 1000 for start in accumulate(milliseconds[:-1], initial=0)]

    def _pixels(self) -> Pixels:
        upright = ImageOps.exif_transpose(self._image) or self._image
        if self.pixel_type != "uint8":
            return np.atleast_3d(np.asarray(upright, self.pixel_type))
        if upright.has_transparency_data:
            laid = over_grey(np.asarray(upright.convert("RGBA")), self.remarks)
            return laid[..., : self.channels]
        return np.atleast_3d(np.asarray(upright.convert("L" if self.channels == 1 else "RGB")))


def _form(image: Image.Image) -> Form:
    if image.mode.startswith(("I", "F")):
        return 1, "float32" if image.mode == "F" else "uint16"
    return 1 if image.mode in ("1", "L", "LA") else 3, "uint8"
