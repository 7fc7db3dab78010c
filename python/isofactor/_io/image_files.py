"""Which files are images, and which library opens each."""

from contextlib import AbstractContextManager
from math import inf
from pathlib import Path

from .frames import Frames
from .pillow_frames import open_with_pillow

SUFFIXES = {
    "BMP": (".bmp",),
    "GIF": (".gif",),
    "JPEG": (".jpg", ".jpeg", ".jfif"),
    "PNG": (".png", ".apng"),
    "PPM": (".pbm", ".pgm", ".pnm", ".ppm"),
    "TIFF": (".tif", ".tiff"),
    "WEBP": (".webp",),
}
_TIFF_STARTS = (b"II*\0", b"MM\0*", b"II+\0", b"MM\0+")


def is_image_name(path: Path) -> bool:
    # macOS leaves a hidden "._name.jpg" of metadata beside each file on foreign disks.
    is_known = any(path.suffix.lower() in suffixes for suffixes in SUFFIXES.values())
    return is_known and not path.name.startswith(".") and not path.is_dir()


def is_tiff(file: Path) -> bool:
    """By its content, since images often bear the suffix of another format."""
    with file.open("rb") as opened:
        return opened.read(4) in _TIFF_STARTS


def open_image(file: Path, most_channels: float = inf) -> AbstractContextManager[Frames]:
    """A TIFF of one image with more channels than that is a stack of them."""
    if not is_tiff(file):
        return open_with_pillow(file)
    from .tiff_frames import open_tiff

    return open_tiff(file, most_channels)
