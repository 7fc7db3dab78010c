"""Open Zarr stores, and list the arrays in them."""

from collections.abc import Iterator
from contextlib import AbstractContextManager, nullcontext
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


def list_zarr_arrays(store: Store, root: Any) -> dict[str, Stored]:
    def walk(group: Any, prefix: str) -> Iterator[tuple[str, Stored]]:
        for name, array in group.arrays():
            if array.shape:
                yield prefix + name, store.dense(prefix + name, array)
        for name, inner in group.groups():
            yield from walk(inner, f"{prefix}{name}/")

    with parsing("a Zarr store"):
        return dict(sorted(walk(root, ""), key=lambda entry: entry[0]))
