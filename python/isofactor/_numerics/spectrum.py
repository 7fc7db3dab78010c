"""The bridge between SciPy's sparse arrays and the core's eigensolver."""

from typing import Any, NamedTuple

import numpy as np
from scipy import sparse

from .._util import _core
from .._util.errors import InputError
from .._util.runtime import memory_limit
from .._util.types import Floats

_MOST_ITERATIONS = 2000
_FACTOR_SHARE_OF_MEMORY = 0.5


class Spectrum(NamedTuple):
    values: Floats
    vectors: Floats
    solver: str
    iterations: int


class Manifold(NamedTuple):
    """The points behind a matrix that nearly annihilates the functions linear along them."""

    points: _core.Rows
    dimension: int


def to_scipy(matrix: _core.Matrix) -> Any:
    """A view that shares the matrix's arrays."""
    n = len(matrix.starts) - 1
    return sparse.csr_array((matrix.values, matrix.columns, matrix.starts), shape=(n, n))


def from_scipy(A: Any) -> _core.Matrix:
    csr = sparse.csr_array(A)
    if csr.ndim != 2 or csr.shape[0] != csr.shape[1] or csr.shape[0] == 0:
        raise InputError(f"A must be a square matrix, but its shape is {csr.shape}.")
    if csr.dtype.kind not in "biuf":
        raise InputError(f"A must hold real numbers, not {csr.dtype}.")
    csr.check_format(full_check=True)
    csr = csr.astype(np.float64)
    if not np.isfinite(csr.data).all():
        raise InputError("A contains NaN or infinity.")
    if abs(csr - csr.T).max() > 1e-6 * abs(csr).max():
        raise InputError("A must be symmetric.")
    csr = (csr + csr.T) / 2
    csr.sum_duplicates()
    return _core.Matrix(csr.data, csr.indices.astype(np.int32), csr.indptr.astype(np.int32))


def bottom_of_spectrum(
    matrix: _core.Matrix | _core.Operator,
    mass: Floats | None,  # None stands for the diagonal, and skips the constant.
    count: int,
    *,
    tolerance: float,
    threads: int,
    skip_constant: bool = True,
    solver: str = "auto",
    seed: int = 0,
    manifold: Manifold | None = None,
) -> Spectrum:
    memory = _FACTOR_SHARE_OF_MEMORY * memory_limit()
    return Spectrum(
        *_core.smallest_eigenpairs(
            matrix,
            mass,
            count,
            tolerance,
            skip_constant,
            solver,
            _MOST_ITERATIONS,
            memory,
            seed,
            threads,
            *(manifold or (None, 0)),
        )
    )
