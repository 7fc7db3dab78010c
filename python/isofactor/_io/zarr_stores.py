"""Open Zarr stores, and list the arrays in them."""

import os
from collections.abc import Iterator
from contextlib import AbstractContextManager, nullcontext
from math import ceil, prod
from pathlib import Path
from typing import Any

from .arrays import Stored
from .libraries import import_extra, parsing
from .stores import Store

_METADATA_FILES = ("zarr.json", ".zarray", ".zgroup")


def is_zarr(path: Path) -> bool:
    has_metadata = any((path / name).is_file() for name in _METADATA_FILES)
    return path.is_dir() and (has_metadata or path.suffix.lower() == ".zarr")


def open_zarr(path: Path) -> AbstractContextManager[Any]:
    zarr = import_extra("zarr", "a Zarr store", "dask")
    with parsing("a Zarr store"):
        # As text, a name with "::" in it would be taken for a chain of URLs.
        return nullcontext(zarr.open(path, mode="r"))


def absent_chunks(folder: Path, array: Any) -> list[str]:
    """No error, since Zarr also leaves out a chunk that holds nothing but the fill value."""
    sides = getattr(array, "shards", None) or array.chunks
    expected = prod(ceil(size / side) for size, side in zip(array.shape, sides, strict=True))
    # Zarr's own count takes time that grows as the square of the number of chunks.
    names = (name for _, _, files in os.walk(folder, followlinks=True) for name in files)
    absent = expected - sum(name[-1].isdigit() for name in names)
    if absent <= 0:
        return []
    return [
        f"The store lacks {absent:,} of the array's {expected:,} chunk files, which are read as "
        f"{array.fill_value or 0}. Unless that is their value, the store is incomplete."
    ]


def list_zarr_arrays(store: Store, root: Any) -> dict[str, Stored]:
    def walk(group: Any, prefix: str) -> Iterator[tuple[str, Stored]]:
        for name, array in group.arrays():
            if array.shape:
                yield prefix + name, store.dense(prefix + name, array)
        for name, inner in group.groups():
            yield from walk(inner, f"{prefix}{name}/")

    with parsing("a Zarr store"):
        return dict(sorted(walk(root, ""), key=lambda entry: entry[0]))
