"""Arrays that stay in their files, from which each worker reads its own rows."""

from collections.abc import Callable, Sequence
from contextlib import AbstractContextManager
from dataclasses import dataclass
from functools import cached_property, partial
from math import prod
from pathlib import Path
from typing import Any, TypeAlias

import numpy as np
from scipy import sparse

from .._blocks import Blocks
from .._blocks.tasks import Part, Read, Rows
from .._util.errors import within
from .._util.types import Ints
from .arrays import check_dimensions
from .libraries import parsing

# Gives the file's array, or the group of a sparse matrix's arrays. A worker is sent this.
Opener: TypeAlias = Callable[[], AbstractContextManager[Any]]

_VALUES_IN_BLOCK = 1 << 24
_ENOUGH_BLOCKS = 64
_FEWEST_ROWS, _MOST_ROWS = 1000, 200_000
# Rows that lie closer than this are read sooner in one piece than one by one.
_SHORT_GAP = 8


@dataclass(frozen=True)
class FileRows:
    """A source of blocks. `reader` gives the step that reads some rows, and is not sent itself."""

    path: Path
    n_rows: int
    height: int
    reader: Callable[[Rows], Read]
    array: None = None

    @cached_property
    def heights(self) -> tuple[int, ...]:
        starts = range(0, self.n_rows, self.height)
        return tuple(min(self.height, self.n_rows - start) for start in starts)

    def part(self, block: int, start: int, chosen: Ints | None) -> Part:
        rows = range(start, start + self.heights[block]) if chosen is None else chosen
        return Part(rows, partial(_read_in, self.path, self.reader(rows)))


def block_height(n_rows: int, row_values: float, stored: int = 1) -> int:
    """Enough blocks to share out, of bounded size, and of whole `stored` chunks if those fit."""
    most = int(np.clip(_VALUES_IN_BLOCK / max(row_values, 1), 1, _MOST_ROWS))
    height = min(max(n_rows // _ENOUGH_BLOCKS, _FEWEST_ROWS), most)
    return max(height // stored, 1) * stored if stored <= 2 * most else most


def image_blocks(path: Path, items: Sequence[Any], verbose: bool, read: Any, like: Any) -> Blocks:
    """`read` is given the names or numbers of a block's images, and returns a stack `like` that."""
    height = block_height(len(items), prod(like.shape[1:]))
    source = FileRows(
        path, len(items), height, lambda rows: partial(read, [items[k] for k in rows])
    )
    return Blocks(source, like.shape[1:], like.dtype, verbose=verbose)


def dense_blocks(path: Path, opener: Opener, array: Any, transpose: bool) -> Blocks:
    """`array` is what `opener` gives. To `transpose` is to take the last axis for the rows."""
    check_dimensions(array.shape)
    axis = array.ndim - 1 if transpose else 0
    n, shape = array.shape[axis], array.shape[:axis] + array.shape[axis + 1 :]
    stored = (getattr(array, "chunks", None) or (1,) * array.ndim)[axis]
    height = block_height(n, prod(shape), stored)
    source = FileRows(path, n, height, lambda rows: partial(_read_dense, opener, axis, rows))
    return Blocks(source, tuple(shape), np.dtype(array.dtype))


def sparse_blocks(path: Path, opener: Opener, group: Any, shape: tuple[int, ...]) -> Blocks:
    """`group` is what `opener` gives: the data, indices and indptr of compressed rows."""
    n, width = shape
    # An entry takes an index too, and preprocessing copies it.
    height = block_height(n, 4 * group["data"].shape[0] / max(n, 1))
    source = FileRows(path, n, height, lambda rows: partial(_read_sparse, opener, width, rows))
    return Blocks(source, (width,), np.dtype(group["data"].dtype), is_sparse=True)


def _read_in(path: Path, read: Read, chunks: None, notices: list[str]) -> Any:
    try:
        with within(source=path):
            return read(chunks, notices)
    except OSError as error:
        raise ValueError(
            f"A worker cannot open {error.filename or path}: {error.strerror or error}. Every "
            "worker must see the input under that path."
        ) from error


def _read_dense(opener: Opener, axis: int, rows: Rows, chunks: None, notices: list[str]) -> Any:
    first, end = int(rows[0]), int(rows[-1]) + 1
    before = (slice(None),) * axis
    with opener() as array, parsing(f"an array of numbers in rows {first} to {end - 1}"):
        if end - first > _SHORT_GAP * len(rows):
            selector: Any = getattr(array, "oindex", array)  # Zarr's way to pick rows.
            values = selector[(*before, rows)]
        else:
            values = array[(*before, slice(first, end))]
            if end - first > len(rows):
                values = values[(*before, np.subtract(rows, first))]
    return np.ascontiguousarray(np.moveaxis(values, axis, 0))


def _read_sparse(opener: Opener, width: int, rows: Rows, chunks: None, notices: list[str]) -> Any:
    first, end = int(rows[0]), int(rows[-1]) + 1
    with opener() as group, parsing(f"a sparse matrix in rows {first} to {end - 1}"):
        starts = np.asarray(group["indptr"][first : end + 1], np.int64)
        entries = slice(int(starts[0]), int(starts[-1]))
        parts = (group["data"][entries], group["indices"][entries], starts - starts[0])
        matrix = sparse.csr_array(parts, shape=(end - first, width))
        # SciPy's routines trust the indices, and would crash on those of a damaged file.
        matrix.check_format(full_check=True)
    return matrix if end - first == len(rows) else matrix[np.subtract(rows, first)]
