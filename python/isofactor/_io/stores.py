"""The arrays of an HDF5 file, a Zarr store or a .npy file, read whole or block by block."""

import os
from collections.abc import Iterable, Iterator
from contextlib import contextmanager, nullcontext
from functools import partial
from math import ceil, prod
from pathlib import Path
from typing import Any

import numpy as np
from scipy import sparse

from .._blocks import Blocks
from .._blocks.tasks import Rows
from .._input.arrays import Stored
from .._util.libraries import import_extra, parsing
from .file_rows import file_blocks
from .numpy_files import mapped
from .packed_values import unpacked

SPARSE_PARTS = ("data", "indices", "indptr")
# Rows that lie closer than this are read sooner in one piece than one by one.
_SHORT_GAP = 8


def is_zarr(path: Path) -> bool:
    has_metadata = any((path / name).is_file() for name in ("zarr.json", ".zarray", ".zgroup"))
    return path.is_dir() and (has_metadata or path.suffix.lower() == ".zarr")


@contextmanager
def open_store(path: Path, name: str = "") -> Iterator[Any]:
    """The root, or its member of that name."""
    path.stat()  # The libraries would call a missing file a damaged one.
    if path.is_dir():
        with parsing("a Zarr store"):
            # As text, a name with "::" in it would be taken for a chain of URLs.
            opened = nullcontext(import_extra("zarr", "a Zarr store", "dask").open(path, mode="r"))
    elif path.suffix.lower() == ".npy":
        opened = nullcontext(mapped(path))
    else:
        with parsing("an HDF5 file"):
            opened = import_extra("h5py", f"this {path.suffix} file").File(path, "r")
    with opened as root:
        yield root[name] if name else root


def datasets(root: Any, asked: Iterable[str | None] = ()) -> dict[str, Any]:
    """Links are followed. An array with several paths has the one asked for, or the first."""
    with parsing("a store of arrays"):
        names = filter(None, ((name or "").strip("/") for name in asked))
        found = {name: root[name] for name in names if hasattr(root.get(name), "dtype")}
        seen = {getattr(item, "id", None) for item in (root, *found.values())}
        waiting = list(root)
        for name in waiting:
            item = root.get(name)
            # A link of HDF5 may dangle, or lead back.
            if item is not None and (identity := getattr(item, "id", name)) not in seen:
                seen.add(identity)
                found[name] = item
                waiting += [f"{name}/{own}" for own in (item if hasattr(item, "keys") else ())]
        return {name: found[name] for name in sorted(found) if getattr(found[name], "shape", None)}


def dense_array(path: Path, name: str, array: Any) -> Stored:
    def blocks(transpose: bool) -> Blocks:
        axis = array.ndim - 1 if transpose else 0
        shape = (array.shape[axis], *array.shape[:axis], *array.shape[axis + 1 :])
        chunk = (getattr(array, "chunks", None) or (1,) * array.ndim)[axis]
        dtype = unpacked(array, np.empty(0, array.dtype))[0].dtype
        read = partial(_read_dense, path.absolute(), name, axis)  # Workers have their own folders.
        return file_blocks(path, lambda rows: partial(read, rows), shape, dtype, chunk=chunk)

    def notices() -> list[str]:
        return _absent_chunks(path / name, array) + unpacked(array, np.empty(0, array.dtype))[1]

    def load() -> Any:
        return unpacked(array, array[...], is_whole=True)[0]

    itemsize = 0 if isinstance(array, np.memmap) else array.dtype.itemsize
    return Stored(array.shape, load, itemsize, None, blocks, notices)


def sparse_array(path: Path, name: str, group: Any, shape: Any, is_csr: bool) -> Stored:
    """`group` holds the data, indices and indptr of compressed rows, or else columns."""
    data, shape = group["data"], tuple(map(int, shape))

    def blocks(transpose: bool) -> Blocks:
        if is_csr == transpose:
            raise ValueError(
                "the sparse matrix is stored feature by feature, so every block of samples "
                "would need all of it. Store it with the samples as the rows of a CSR matrix."
            )
        sides = shape[::-1] if transpose else shape
        read = partial(_read_sparse, path.absolute(), name, sides[1])
        return file_blocks(path, lambda rows: partial(read, rows), sides, data.dtype, data.shape[0])

    def load() -> Any:
        kind = sparse.csr_array if is_csr else sparse.csc_array
        return kind(tuple(group[part][...] for part in SPARSE_PARTS), shape)

    notices = partial(_absent_chunks, path / name / "data", data)
    return Stored(shape, load, data.dtype.itemsize + 4, data.shape[0], blocks, notices)


def _absent_chunks(folder: Path, array: Any) -> list[str]:
    """No error, since Zarr also leaves out a chunk that holds nothing but the fill value."""
    if not folder.is_dir():
        return []
    sides = getattr(array, "shards", None) or array.chunks
    expected = prod(ceil(size / side) for size, side in zip(array.shape, sides, strict=True))
    # Zarr's own count takes time that grows as the square of the number of chunks.
    names = (name for _, _, files in os.walk(folder, followlinks=True) for name in files)
    absent = expected - sum(name[-1].isdigit() for name in names)
    return [
        f"The store lacks {absent:,} of the array's {expected:,} chunk files, which are read as "
        f"{array.fill_value or 0}. Unless that is their value, the store is incomplete."
    ] * (absent > 0)


def _read_dense(path: Path, name: str, axis: int, rows: Rows, *_: Any) -> Any:
    first, end = int(rows[0]), int(rows[-1]) + 1
    before, kind = (slice(None),) * axis, f"an array of numbers in rows {first} to {end - 1}"
    with open_store(path, name) as array, parsing(kind):
        if end - first > _SHORT_GAP * len(rows):
            values = getattr(array, "oindex", array)[(*before, rows)]  # Zarr's way to pick rows.
        else:
            values = array[(*before, slice(first, end))]
            if end - first > len(rows):
                values = values[(*before, np.subtract(rows, first))]
        return np.ascontiguousarray(np.moveaxis(unpacked(array, values)[0], axis, 0))


def _read_sparse(path: Path, name: str, width: int, rows: Rows, *_: Any) -> Any:
    first, end = int(rows[0]), int(rows[-1]) + 1
    with open_store(path, name) as group, parsing(f"a sparse matrix in rows {first} to {end - 1}"):
        starts = np.asarray(group["indptr"][first : end + 1], np.int64)
        entries = slice(int(starts[0]), int(starts[-1]))
        parts = (group["data"][entries], group["indices"][entries], starts - starts[0])
        matrix = sparse.csr_array(parts, shape=(end - first, width))
        # SciPy's routines trust the indices, and would crash on those of a damaged file.
        matrix.check_format(full_check=True)
    return matrix if end - first == len(rows) else matrix[np.subtract(rows, first)]
