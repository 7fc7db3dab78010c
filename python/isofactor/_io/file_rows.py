"""Arrays that stay in their files, from which each worker reads its own rows."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from functools import cached_property, partial
from math import prod
from pathlib import Path
from typing import Any

import numpy as np

from .._blocks import Blocks
from .._blocks.tasks import Part, Read, Rows
from .._util.errors import within
from .._util.types import Ints

_VALUES_IN_BLOCK = 1 << 24
_ENOUGH_BLOCKS = 64
_FEWEST_ROWS, _MOST_ROWS = 1000, 200_000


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


def file_blocks(
    path: Path,
    reader: Callable[[Rows], Read],
    shape: tuple[int, ...],
    dtype: Any,
    entries: int | None = None,
    chunk: int = 1,
) -> Blocks:
    """Enough blocks to share out, of bounded size, and of whole chunks of rows if those fit."""
    # An entry of a sparse matrix takes an index too, and preprocessing copies it.
    row_values = prod(shape[1:]) if entries is None else 4 * entries / max(shape[0], 1)
    most = int(np.clip(_VALUES_IN_BLOCK / max(row_values, 1), 1, _MOST_ROWS))
    height = min(max(shape[0] // _ENOUGH_BLOCKS, _FEWEST_ROWS), most)
    height = max(height // chunk, 1) * chunk if chunk <= 2 * most else most
    return Blocks(FileRows(path, shape[0], height, reader), shape[1:], dtype, entries is not None)


def image_blocks(path: Path, items: Sequence[Any], verbose: bool, read: Any, like: Any) -> Blocks:
    """`read` is given the names or numbers of a block's images, and returns a stack `like` that."""
    shape = (len(items), *like.shape[1:])
    blocks = file_blocks(path, lambda at: partial(read, [items[k] for k in at]), shape, like.dtype)
    return replace(blocks, verbose=verbose)


def _read_in(path: Path, read: Read, chunks: None, notices: list[str]) -> Any:
    try:
        with within(source=path):
            return read(chunks, notices)
    except OSError as error:
        raise ValueError(
            f"A worker cannot open {error.filename or path}: {error.strerror or error}. Every "
            "worker must see the input under that path."
        ) from error
