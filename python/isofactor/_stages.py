"""The stages of the pipeline, each callable alone."""

from typing import Any

import numpy as np

from ._graph.given import check_indices, check_neighbors
from ._graph.methods import HLLE, LTSA, Method, require_patch_memory
from ._graph.neighbor_graph import patch_members
from ._numerics.backend import HostFrames, open_backend
from ._numerics.matrix import as_matrix
from ._numerics.spectrum import bottom_of_spectrum, from_scipy, to_scipy
from ._util import _core
from ._util.blas import serial_blas
from ._util.checks import (
    MOST_NEIGHBORS,
    check_components,
    check_integer,
    check_sigma,
)
from ._util.errors import InputError
from ._util.runtime import require_memory, thread_count
from ._util.types import Floats, Ints


@serial_blas()
def knn_graph(
    X: Any, k: int, *, n_jobs: int | None = None, device: str = "cpu"
) -> tuple[Floats, Ints]:
    """Find each row's exact `k` nearest other rows, by Euclidean distance.

    Returns `(distances, indices)`, each of shape `(n, k)`, nearest first. Ties go to the lower
    index. The estimators take this pair as `fit(X, neighbors=...)`.

    Examples
    --------
    >>> import isofactor as iso
    >>> distances, indices = iso.knn_graph([[0], [1], [3], [7]], 2)
    >>> indices.tolist()
    [[1, 2], [0, 2], [1, 0], [2, 1]]
    >>> distances[3].tolist()
    [4.0, 6.0]
    """
    with open_backend(device, n_jobs) as backend:
        samples = as_matrix(X, backend.threads, fewest_rows=2)
        n = len(samples)
        k = check_integer("k", k, 1, min(n - 1, MOST_NEIGHBORS), f" for {n} rows")
        require_memory(20.0 * n * k, f"Listing {k} neighbours for {n:,} rows")
        distances, indices = backend.neighbors(samples, np.arange(n, dtype=np.int32), k)
    return distances, indices.astype(np.intp)


def hessian_matrix(X: Any, indices: Any, d: int, *, n_jobs: int | None = None) -> Any:
    """Build the matrix of Hessian eigenmaps, as a SciPy CSR array.

    `f @ H @ f` sums, over the patches (each row with its neighbours in `indices`), the squared
    quadratic part of `f` in `d` tangent coordinates. It needs more than `d (d + 3) / 2` neighbours.

    References
    ----------
    Donoho, D. L. and Grimes, C. (2003). Hessian eigenmaps: locally linear embedding techniques for
    high-dimensional data. Proceedings of the National Academy of Sciences 100(10), 5591-5596.

    Examples
    --------
    On a plane, a linear function costs nothing and a quadratic one does:

    >>> import numpy as np
    >>> import isofactor as iso
    >>> X = np.random.default_rng(0).random((200, 2))
    >>> _, indices = iso.knn_graph(X, 10)
    >>> H = iso.hessian_matrix(X, indices, 2)
    >>> np.allclose(H @ X[:, 0], 0), np.allclose(H @ X[:, 0] ** 2, 0)
    (True, False)
    """
    return _penalty_matrix(HLLE, X, indices, d, n_jobs)


def alignment_matrix(X: Any, indices: Any, d: int, *, n_jobs: int | None = None) -> Any:
    """Build the alignment matrix of LTSA, as a SciPy CSR array.

    `f @ A @ f` sums, over the patches (each row with its neighbours in `indices`), the squared
    part of `f` that is not linear in `d` tangent coordinates. It needs more than `d` neighbours.

    References
    ----------
    Zhang, Z. and Zha, H. (2004). Principal manifolds and nonlinear dimensionality reduction via
    tangent space alignment. SIAM Journal on Scientific Computing 26(1), 313-338.

    Examples
    --------
    On a plane, the coordinates are in the null space:

    >>> import numpy as np
    >>> import isofactor as iso
    >>> X = np.random.default_rng(0).random((200, 2))
    >>> _, indices = iso.knn_graph(X, 10)
    >>> np.allclose(iso.alignment_matrix(X, indices, 2) @ X, 0)
    True
    """
    return _penalty_matrix(LTSA, X, indices, d, n_jobs)


@serial_blas()
def _penalty_matrix(method: Method, X: Any, indices: Any, d: int, n_jobs: int | None) -> Any:
    threads = thread_count(n_jobs)
    samples = as_matrix(X, threads, fewest_rows=2)
    d = check_components(d, samples.width, "d")
    lists = check_indices(indices, len(samples))
    k = lists.shape[1]
    check_integer(
        "The number of neighbours", k, method.fewest_neighbors(d), MOST_NEIGHBORS, f" for d={d}"
    )
    require_patch_memory(len(samples), k, d)
    frames = HostFrames(samples.rows(), patch_members(lists), d, threads)
    return to_scipy(frames.penalty(method.is_hessian, threads))


def laplacian(distances: Any, indices: Any, sigma: float, *, n_jobs: int | None = None) -> Any:
    """Build the graph Laplacian `D - W`, as a SciPy CSR array.

    `W = exp(-distance² / sigma²)` wherever either of two rows lists the other as a neighbour.

    References
    ----------
    Belkin, M. and Niyogi, P. (2003). Laplacian eigenmaps for dimensionality reduction and data
    representation. Neural Computation 15(6), 1373-1396.

    Examples
    --------
    >>> import isofactor as iso
    >>> distances, indices = iso.knn_graph([[0], [1], [3]], 1)
    >>> iso.laplacian(distances, indices, sigma=2.0).toarray().round(2).tolist()
    [[0.78, -0.78, 0.0], [-0.78, 1.15, -0.37], [0.0, -0.37, 0.37]]
    """
    threads = thread_count(n_jobs)
    graph = _core.symmetric_graph(*check_neighbors((distances, indices)), threads)
    return to_scipy(_core.heat_laplacian(graph, check_sigma(sigma), 0.0, threads))


@serial_blas()
def smallest_eigenpairs(
    A: Any, m: int, *, mass: Any = None, n_jobs: int | None = None
) -> tuple[Floats, Floats]:
    """Find the `m` smallest eigenpairs of a sparse symmetric positive semidefinite matrix.

    With `mass`, a positive vector or diagonal matrix `M`, the problem is `A v = λ M v`. Returns
    `(values, vectors)`, ascending, with the vectors as columns, orthonormal under `M`. Raises
    `ConvergenceError` rather than return pairs whose residuals are not small.

    References
    ----------
    Knyazev, A. V. (2001). Toward the optimal preconditioned eigensolver: locally optimal block
    preconditioned conjugate gradient method. SIAM Journal on Scientific Computing 23(2), 517-541.

    Examples
    --------
    >>> from scipy import sparse
    >>> import isofactor as iso
    >>> values, vectors = iso.smallest_eigenpairs(sparse.diags_array([3.0, 1.0, 4.0, 2.0]), 2)
    >>> values.round(6).tolist(), vectors.shape
    ([1.0, 2.0], (4, 2))
    """
    threads = thread_count(n_jobs)
    matrix = from_scipy(A)
    n = len(matrix.starts) - 1
    m = check_integer("m", m, 1, n, f" for a matrix of {n} rows")
    require_memory(80.0 * n * m, f"Finding {m} eigenvectors of {n:,} rows")
    weights = np.ones(n) if mass is None else _diagonal(mass, n)
    found = bottom_of_spectrum(
        matrix, weights, m, tolerance=1e-10, threads=threads, skip_constant=False
    )
    return found.values, found.vectors


def _diagonal(mass: Any, n: int) -> Floats:
    if np.ndim(mass) == 2 and np.shape(mass) == (n, n):
        matrix = to_scipy(from_scipy(mass))
        mass = matrix.diagonal()
        if matrix.count_nonzero() > np.count_nonzero(mass):
            raise InputError("mass must be diagonal.")
    if np.shape(mass) != (n,):
        raise InputError(f"mass must have shape ({n},) or ({n}, {n}), not {np.shape(mass)}.")
    return np.ascontiguousarray(mass, np.float64)
