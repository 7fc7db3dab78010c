"""Turns whatever the user passes as X into rows that the core can read."""

import sys
import warnings
from collections.abc import Iterator
from dataclasses import dataclass
from math import prod
from os import PathLike
from typing import Any

import numpy as np
from scipy import sparse

from .._util import _core
from .._util.errors import InputError
from .._util.messages import Cell, Part, Setting
from .._util.runtime import require_memory
from .._util.types import Floats, Ints

# Beyond these magnitudes, squared distances leave the range of float64.
_LARGEST = 1e100
_SMALLEST = 1e-100
_BLOCK_ENTRIES = 1 << 21


@dataclass(frozen=True)
class SampleMatrix:
    """Finite float32 or float64 rows: a C-ordered array, or a CSR array with sorted columns."""

    values: Any
    sample_shape: tuple[int, ...]

    def __len__(self) -> int:
        return int(self.values.shape[0])

    @property
    def width(self) -> int:
        return int(self.values.shape[1])

    @property
    def is_sparse(self) -> bool:
        return bool(sparse.issparse(self.values))

    @property
    def nbytes(self) -> int:
        X = self.values
        return int(X.data.nbytes + X.indices.nbytes if self.is_sparse else X.nbytes)

    @property
    def shaped(self) -> Any:
        """The values, with each sample in its own shape."""
        return self.values if self.is_sparse else self.values.reshape(-1, *self.sample_shape)

    @classmethod
    def flat(cls, values: Any) -> "SampleMatrix":
        return cls(values, values.shape[1:])

    def rows(self, ids: Ints | None = None) -> _core.Rows:
        """A view for the core, of all rows or of some. Nothing is copied."""
        X = self.values
        if self.is_sparse:
            rows = _core.Rows.sparse(X.data, X.indices, X.indptr, self.width)
        else:
            rows = _core.Rows.dense(X)
        return rows if ids is None else rows.select(ids.astype(np.int32, copy=False))

    def blocks(self, ids: Ints | None = None) -> Iterator[Floats]:
        """The rows as dense float64 copies of bounded size."""
        ids = np.arange(len(self)) if ids is None else ids
        step = max(1, _BLOCK_ENTRIES // self.width)
        for start in range(0, len(ids), step):
            block = self.values[ids[start : start + step]]
            yield (block.toarray() if self.is_sparse else block).astype(np.float64, copy=False)

    def dense(self, job: str) -> Floats:
        """All the values, for a `job` that cannot keep them sparse."""
        if not self.is_sparse:
            return self.values
        require_memory(16.0 * len(self) * self.width, job, "Use a view that keeps X sparse.")
        return self.values.toarray()

    def take(self, ids: Ints | slice) -> "SampleMatrix":
        return SampleMatrix(self.values[ids], self.sample_shape)

    def dense_copy(self, ids: Ints) -> Floats:
        return self.values[ids].toarray() if self.is_sparse else self.values.take(ids, axis=0)


def as_matrix(
    X: Any, threads: int, name: str = "X", fewest_rows: int = 1, *, unchecked: bool = False
) -> SampleMatrix:
    """`unchecked` lets gaps through, for a view that fills them and whose output is checked."""
    if isinstance(X, str | PathLike):
        raise InputError(f"{name} must be an array, not a path. isofactor.read reads files.")
    # NumPy would take an AnnData for a sequence of AnnDatas, and slice it for minutes.
    if hasattr(type(X), "var_names"):
        raise InputError(f"{name} must be an array here, not an AnnData. Give its X, or a layer.")
    if hasattr(X, "aside") and hasattr(X, "notices"):
        raise InputError(f"{name} must be an array here. Give the values of what read returned.")
    array = X if sparse.issparse(X) else _as_array(X, name)
    if array.ndim < 2:
        raise InputError(
            f"{name} must have one row for each sample, but its shape is {array.shape}. "
            f"Reshape your data with {name}.reshape(-1, 1) if it has a single feature, "
            f"or {name}.reshape(1, -1) if it is a single sample."
        )
    n, sample_shape = array.shape[0], tuple(array.shape[1:])
    if n < fewest_rows:
        held = "no rows (0 samples)" if n == 0 else "only one row (1 sample)"
        raise InputError(f"{name} has {held}; at least {fewest_rows} must be given.")
    if prod(sample_shape) == 0:
        raise InputError(
            f"{name} has 0 feature(s) (shape={array.shape}) while a minimum of 1 is required."
        )
    if array.dtype.kind == "c":
        raise InputError(f"Complex data not supported: {name} must hold real numbers.")
    if array.dtype.kind not in "biuf":
        raise InputError(f"{name} must hold numbers, not {array.dtype}.")

    if sparse.issparse(array):
        _check_structure(array)
        values = _canonical_csr(array.reshape(n, -1))
    else:
        dtype = np.dtype(_float_type(array.dtype))
        if array.dtype != dtype or not array.flags.c_contiguous:
            require_memory(
                float(array.size) * dtype.itemsize,
                f"Converting {name} to rows of {dtype}",
                "Use fewer rows, or a memory map of float32 in C order, which is read in place.",
            )
        values = np.require(array, dtype, ("C", "A", "E")).reshape(n, -1)
    samples = SampleMatrix(values, sample_shape)
    if not unchecked:
        check_values(samples, threads, name)
    return samples


def is_dask_collection(X: Any) -> bool:
    dask = sys.modules.get("dask")  # Without it there can be none.
    return dask is not None and bool(dask.is_dask_collection(X))


def _as_array(X: Any, name: str) -> Any:
    if hasattr(X, "detach"):  # A torch tensor, which may carry gradients or be bfloat16.
        X = X.detach()
        X = X.float() if X.is_floating_point() and X.element_size() < 4 else X
        if "sparse" in str(X.layout):
            X = X.to_sparse_coo().coalesce()
            return sparse.coo_array((X.values().numpy(), tuple(X.indices().numpy())), X.shape)
    if name == "X" and is_dask_collection(X):
        warnings.warn(
            "X is a Dask collection, and all of it is loaded into memory here. Only Disentangler "
            "fits one block by block. Give X.compute() if it is small enough.",
            stacklevel=2,
        )
        X = X.compute()
        if sparse.issparse(X):
            return X
    if hasattr(X, "iloc") and X.ndim == 2:
        return _frame_values(X, name)
    if isinstance(X, np.ma.MaskedArray) and np.ma.is_masked(X):
        X = np.ma.filled(X.astype(np.float64), np.nan)
    try:
        array = np.asarray(X)
        return _from_objects(array) if array.dtype == object else array
    except ValueError as error:
        raise InputError(f"{name} must be a rectangular array of numbers: {error}") from None


def _from_objects(array: Any) -> Floats:
    import pandas as pd

    return np.where(pd.isna(array), np.nan, array).astype(np.float64)


def _frame_values(frame: Any, name: str) -> Any:
    if hasattr(frame, "sparse") and all(kind.fill_value == 0 for kind in frame.dtypes):
        return frame.sparse.to_coo()
    if all(isinstance(kind, np.dtype) and kind.kind in "iufc" for kind in frame.dtypes):
        return frame.to_numpy()
    values = np.empty(frame.shape)
    for at, (label, column) in enumerate(frame.items()):
        try:
            if column.dtype.kind in "mM":
                raise TypeError("dates and durations have no unit as numbers")
            values[:, at] = column.to_numpy(np.float64, na_value=np.nan)
        except (TypeError, ValueError):
            raise InputError(
                f"Column {label!r} of {name} does not hold numbers; drop it or convert it."
            ) from None
    return values


def _float_type(dtype: np.dtype[Any]) -> type:
    """float32 where it holds every value exactly. The core computes in float64 either way."""
    return np.float32 if np.can_cast(dtype, np.float32) else np.float64


def _check_structure(matrix: Any) -> None:
    """SciPy's routines trust the index arrays. Its checks may recast them, so they get a twin."""
    if matrix.format in ("csr", "csc", "bsr"):
        parts = (matrix.data, matrix.indices, matrix.indptr)
        type(matrix)(parts, shape=matrix.shape).check_format(full_check=True)
    elif matrix.format == "coo":
        sparse.coo_array((matrix.data, matrix.coords), shape=matrix.shape)


def _canonical_csr(matrix: Any) -> Any:
    csr = sparse.csr_array(matrix, dtype=_float_type(matrix.dtype))
    if csr.nnz >= 2**31:
        raise InputError("A sparse matrix may hold at most 2^31 - 1 entries.")
    if not csr.has_canonical_format:
        csr = csr.copy()
        csr.sum_duplicates()
    csr.data = np.ascontiguousarray(csr.data)
    csr.indices = np.ascontiguousarray(csr.indices, np.int32)
    csr.indptr = np.ascontiguousarray(csr.indptr, np.int32)
    return csr


def check_values(samples: SampleMatrix, threads: int, name: str = "X") -> None:
    row, column, largest = _core.survey(samples.rows(), threads)
    if row >= 0:
        found = "NaN" if np.isnan(samples.values[row, column]) else "infinity"
        cell = Cell(row, column, is_first=True)
        advice: tuple[Part, ...] = (". Remove or fill such values.",)
        if found == "NaN" and name == "X":
            advice = (". Remove such rows, or fit with ", Setting("missing", "fill"), ".")
        raise InputError(f"{name} contains {found}", cell, *advice)
    if largest > _LARGEST or 0 < largest < _SMALLEST:
        raise InputError(
            f"The largest magnitude in {name} is {largest:.3g}, and it must be between "
            f"{_SMALLEST:g} and {_LARGEST:g} for distances to be computed. Rescale the data."
        )
