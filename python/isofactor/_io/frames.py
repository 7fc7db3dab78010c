"""Which files are images, and what one or a film offers, whichever library decodes it."""

import re
from collections.abc import Iterator, Sequence
from contextlib import ExitStack, contextmanager
from math import inf
from pathlib import Path
from typing import Protocol

from .._input.pixels import Pixels
from .pillow_frames import PillowFrames
from .video_container import is_video_name
from .video_frames import VideoFrames

_is_image_suffix = re.compile(r"(?i)\.(bmp|gif|jpe?g|jfif|a?png|p[bgnp]m|tiff?|webp)").fullmatch


class Frames(Protocol):
    """All but `times` is known before the frames are read. A still image has one frame."""

    count: int
    channels: int
    pixel_type: str
    remarks: set[str]
    """What was assumed or changed, as clauses without a full stop. Reading adds to them."""
    times: list[float]
    """Once read, the second at which each frame of the file is shown; empty if it has no clock."""

    @property
    def size(self) -> tuple[int, int]:
        """The width and the height of an upright frame."""

    def read(self, numbers: Sequence[int], size: tuple[int, int] | None) -> Iterator[Pixels]:
        """These frames, whose numbers rise; upright, and at this width and height."""


def is_image_name(path: Path) -> bool:
    # macOS leaves a hidden "._name.jpg" of metadata beside each file on foreign disks.
    return bool(_is_image_suffix(path.suffix)) and path.name[0] != "." and not path.is_dir()


def is_tiff(path: Path) -> bool:
    """By its content, since images often bear the suffix of another format."""
    with path.open("rb") as file:
        return file.read(4) in (b"II*\0", b"MM\0*", b"II+\0", b"MM\0+")


@contextmanager
def open_frames(path: Path, most_channels: float = inf) -> Iterator[Frames]:
    """A TIFF of one image with more channels than that is a stack of them."""
    with ExitStack() as opened:
        if is_video_name(path):
            yield VideoFrames(path, opened)
        elif is_tiff(path):
            from .tiff_frames import TiffFrames

            yield TiffFrames(path, opened, most_channels)
        else:
            yield PillowFrames(path, opened)
