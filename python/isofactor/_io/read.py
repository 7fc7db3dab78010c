"""Choose the reader for a path."""

from pathlib import Path

from .images import read_images
from .npy import read_npy
from .samples import Samples
from .table import read_table

_TABLE_SUFFIXES = (".csv", ".tsv", ".txt", ".dat")


def read_samples(path: Path, *, progress: bool = False) -> Samples:
    if not path.exists():
        raise ValueError(f"{path} does not exist.")
    try:
        if path.is_dir():
            return read_images(path, progress=progress)
        if path.suffix.lower() in _TABLE_SUFFIXES:
            return read_table(path, progress=progress)
        if path.suffix.lower() == ".npy":
            return read_npy(path)
    except ValueError as error:
        raise ValueError(f"{path}: {error}") from error
    raise ValueError(
        f"{path} is not a kind of file that isofactor reads. Give a folder of images, "
        f"a table ({', '.join(_TABLE_SUFFIXES)}) or a .npy array."
    )
