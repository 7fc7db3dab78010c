"""Find the images in a folder and its subfolders."""

import re
from collections.abc import Iterator
from decimal import Decimal
from pathlib import Path
from typing import Any

from .._util.naming import name_some
from .frames import is_image_name
from .video_container import is_video_name

_IMAGES, _NOT_IMAGES = "Images", "Skipped, as not images"
_BESIDE_IMAGES = "Skipped, as subfolders of a folder that has images of its own"


def find_images(folder: Path, noticed: dict[str, list[str]]) -> list[str]:
    """Paths from the folder, in natural order."""
    for entry, kind in _entries(folder, above=()):
        noticed[kind].append(entry.relative_to(folder).as_posix())
    if names := noticed.pop(_IMAGES, None):
        return names
    if films := [name for name in noticed[_NOT_IMAGES] if is_video_name(folder / name)]:
        raise ValueError(f"the folder holds no images. Give one of its films: {name_some(films)}.")
    raise ValueError(
        "the folder holds no images (BMP, GIF, JPEG, PNG, PNM, TIFF, WebP) and no .mtx file."
    )


def _entries(folder: Path, above: tuple[Path, ...]) -> Iterator[tuple[Path, str]]:
    """Only a folder without images is searched further: beside images lie thumbnails or masks."""
    entries = _in_natural_order(list(folder.iterdir()))
    has_images = any(map(is_image_name, entries))
    above = (*above, folder.resolve())  # A link may lead back to one of them.
    for entry in entries:
        if is_image_name(entry):
            yield entry, _IMAGES
        elif not entry.is_dir() or entry.name.startswith(".") or entry.resolve() in above:
            yield entry, _NOT_IMAGES
        elif has_images:
            yield entry, _BESIDE_IMAGES if any(map(is_image_name, entry.glob("*"))) else _NOT_IMAGES
        else:
            yield from _entries(entry, above)


def _in_natural_order(paths: list[Path]) -> list[Path]:
    """0.25 comes before 0.5, unless a name such as 1.10 shows that the dot only parts numbers."""
    stems = {path: (path.name if path.is_dir() else path.stem).casefold() for path in paths}
    are_parted = any(re.search(r"\d\.\d+(0(?!\d)|\.\d)", stem) for stem in stems.values())
    number = re.compile(r"((?:(?<![^_= ])-)?\d+" + r"(?:\.\d+)?" * (not are_parted) + ")")

    def key(path: Path) -> tuple[list[Any], str]:
        parts = enumerate(number.split(stems[path]))
        return [Decimal(part) if k % 2 else part for k, part in parts], path.name

    return sorted(paths, key=key)
