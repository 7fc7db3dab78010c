"""Find the counts in a folder of Cell Ranger or Space Ranger, whose pictures are no samples."""

from pathlib import Path

from .companions import is_mtx, matrix_files
from .frames import is_image_name

_SUFFIXES = (".h5", ".h5ad", ".h5mu")
# Space Ranger draws a slide several times. A folder with more pictures is one of samples.
_MOST_PICTURES = 12


def count_files(folder: Path) -> list[Path]:
    """The matrices that the folder may stand for: its own, or else those in its subfolders."""
    if own := matrix_files(folder):
        return own
    files = sorted(path for path in folder.iterdir() if path.name[0] != ".")
    if named := [path for path in files if _is_named_by_10x(path)]:
        cells = [path for path in named if "filtered" in path.name.lower()]
        return [] if sum(map(is_image_name, files)) > _MOST_PICTURES else cells or named
    if any(map(is_image_name, files)):
        return []
    inner = sorted(p for p in folder.glob("*/**/*") if is_mtx(p) or _is_named_by_10x(p))
    renamed = [path for path in files if path.suffix.lower() in _SUFFIXES]
    if renamed and not inner and any(map(_is_sample_picture, folder.glob("*/**/*"))):
        return []
    return inner or renamed


def _is_named_by_10x(path: Path) -> bool:
    return path.suffix.lower() == ".h5" and "_bc_matri" in path.name and path.name[0] != "."


def _is_sample_picture(path: Path) -> bool:
    return is_image_name(path) and path.parent.name != "spatial"
