"""A Dask array, however it is chunked, as blocks of whole rows."""

from dataclasses import dataclass
from functools import cached_property, partial
from math import isnan, prod
from typing import Any

import dask.array as da
import numpy as np
from scipy import sparse

from .._util.errors import InputError
from .._util.types import Ints
from .tasks import Part, Rows

_MOST_JOINED_BYTES = 1 << 26
_MOST_GROUPED_ROWS, _MOST_GROUPED_BYTES = 1000, 1 << 24
# The size of a sparse chunk is not known before it is computed. This suits single-cell counts.
_SPARSE_BYTES_PER_VALUE = 0.5


@dataclass(frozen=True)
class Chunks:
    """A band is the chunks that hold the same rows. A block is one band, or a few short ones."""

    array: Any
    sample_shape: tuple[int, ...]
    bands: list[slice]
    given_heights: tuple[int, ...]  # The rows in the user's chunks.
    is_sparse: bool

    @cached_property
    def heights(self) -> tuple[int, ...]:
        return tuple(sum(self.array.chunks[0][bands]) for bands in self.bands)

    @cached_property
    def _keys(self) -> list[Any]:
        return self.array.__dask_keys__()

    def part(self, block: int, start: int, chosen: Ints | None) -> Part:
        height = self.heights[block]
        rows: Rows | None = chosen
        if chosen is None and not isnan(start + height):
            rows = range(int(start), int(start + height))
        within = None if chosen is None else chosen - start
        read = partial(_read, (height, *self.sample_shape), within)
        return Part(rows, read, self._keys[self.bands[block]])


def chunks_of(X: Any, expected_shape: tuple[int, ...] | None) -> Chunks:
    if not isinstance(X, da.Array):
        raise InputError(
            f"X is a lazy {type(X).__name__}, and only Dask arrays are read block by block. Give "
            "its array: .to_dask_array() of a Dask DataFrame, or .data of an xarray DataArray."
        )
    if X.ndim < 2:
        raise InputError(
            f"X must have one row for each sample, but its shape is {X.shape}. "
            "Reshape your data with X[:, None] if it has a single feature."
        )
    sample_shape = X.shape[1:]
    if expected_shape is None and isnan(X.size):
        X = X.copy().compute_chunk_sizes()  # It changes the array that it is called on.
        sample_shape = X.shape[1:]
    elif expected_shape is not None and isnan(prod(sample_shape)):
        sample_shape = expected_shape if X.ndim > 2 else (prod(expected_shape),)
    is_sparse = sparse.issparse(X._meta)
    row_bytes = prod(sample_shape) * (_SPARSE_BYTES_PER_VALUE if is_sparse else X.dtype.itemsize)
    cut = _with_short_bands(X, max(row_bytes, 1))
    bands = _grouped(cut.chunks[0], max(row_bytes, 1))
    return Chunks(cut, sample_shape, bands, X.chunks[0], is_sparse)


def _with_short_bands(X: Any, row_bytes: float) -> Any:
    """Chunks that lie side by side are joined, and tall ones would together be all of X."""
    most = max(1, int(_MOST_JOINED_BYTES / row_bytes))
    if prod(X.numblocks[1:]) == 1 or isnan(X.shape[0]) or max(X.chunks[0]) <= most:
        return X
    heights = [min(most, height - at) for height in X.chunks[0] for at in range(0, height, most)]
    # The other method, peer to peer, takes no sparse chunks.
    return X.rechunk({0: tuple(heights)}, method="tasks")


def _grouped(heights: tuple[int, ...], row_bytes: float) -> list[slice]:
    """Each task indexes the sample anew, which for a few rows would be nearly all of its work."""
    most = min(_MOST_GROUPED_ROWS, _MOST_GROUPED_BYTES / row_bytes)
    starts, total = [0], heights[0]
    for band, height in enumerate(heights[1:], 1):
        total += height
        if isnan(total) or total > most:
            starts.append(band)
            total = height
    return list(map(slice, starts, [*starts[1:], len(heights)]))


def _read(shape: tuple[int, ...], within: Ints | None, chunks: Any, notices: list[str]) -> Any:
    block = _joined(chunks, 0)
    is_declared = block.shape[1:] == shape[1:] and (isnan(shape[0]) or block.shape[0] == shape[0])
    if not is_declared:
        raise InputError(
            f"A block of X has shape {block.shape}, where {shape} was expected. Check the "
            "number of columns, and the chunks that were declared to map_blocks or from_delayed."
        )
    return block if within is None else block[within]


def _joined(chunks: Any, axis: int) -> Any:
    if not isinstance(chunks, list):
        return _plain(chunks)
    parts = [_joined(inner, axis + 1) for inner in chunks]
    if len(parts) == 1:
        return parts[0]
    if any(map(sparse.issparse, parts)):
        stack = sparse.hstack if axis else sparse.vstack
        return stack(list(map(sparse.csr_array, parts)), format="csr")
    return np.concatenate(parts, axis)


def _plain(chunk: Any) -> Any:
    """A NumPy array or a CSR array. What a mask hides is missing, as it is in memory."""
    if hasattr(chunk, "tocsr"):
        return sparse.csr_array(chunk.tocsr())
    if np.ma.is_masked(chunk):
        return np.ma.filled(chunk.astype(np.float64), np.nan)
    return np.asarray(chunk)
