"""Describe the arrays of an HDF5 file or a Zarr store, to be read whole or block by block."""

from collections.abc import Callable, Iterator
from contextlib import AbstractContextManager, contextmanager
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import Any

from .._blocks import Blocks
from .arrays import Stored
from .file_rows import Opener, dense_blocks, sparse_blocks
from .packed_values import packing_notices, read_whole, unpacked


@dataclass(frozen=True)
class Store:
    path: Path
    open: Callable[[Path], AbstractContextManager[Any]]
    notices: Callable[[Path, Any], list[str]] = lambda place, array: []

    def dense(self, name: str, array: Any) -> Stored:
        def blocks(transpose: bool) -> Blocks:
            opener = partial(_unpacked_member, self._opener(name))
            return dense_blocks(self.path, opener, unpacked(array), transpose)

        def notices() -> list[str]:
            return [*self.notices(self.path / name, array), *packing_notices(array)]

        load = partial(read_whole, array)
        return Stored(array.shape, load, array.dtype.itemsize, None, blocks, notices)

    def compressed(
        self, name: str, group: Any, shape: tuple[int, ...], by_rows: bool, load: Callable[[], Any]
    ) -> Stored:
        """A group of data, indices and indptr: CSR if it is compressed `by_rows`, else CSC."""

        def blocks(transpose: bool) -> Blocks:
            if by_rows == transpose:
                raise ValueError(
                    "the sparse matrix is stored feature by feature, so every block of samples "
                    "would need all of it. Store it with the samples as the rows of a CSR matrix."
                )
            oriented = shape[::-1] if transpose else shape
            return sparse_blocks(self.path, self._opener(name), group, oriented)

        data = group["data"]
        notices = partial(self.notices, self.path / name / "data", data)
        return Stored(shape, load, data.dtype.itemsize + 4, data.shape[0], blocks, notices)

    def _opener(self, name: str) -> Opener:
        # A worker has a working folder of its own.
        return partial(_member, self.open, self.path.absolute(), name)


@contextmanager
def _member(
    open_root: Callable[[Path], AbstractContextManager[Any]], path: Path, name: str
) -> Iterator[Any]:
    path.stat()  # The libraries would call a missing file a damaged one.
    with open_root(path) as root:
        yield root[name] if name else root


@contextmanager
def _unpacked_member(opener: Opener) -> Iterator[Any]:
    with opener() as array:
        yield unpacked(array)
