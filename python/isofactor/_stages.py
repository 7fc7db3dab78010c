"""The stages of the pipeline, each callable alone."""

from numbers import Real
from typing import Literal, TypeAlias

import numpy as np
from numpy.typing import ArrayLike, NDArray
from scipy import sparse

from ._graph.given import check_indices, check_neighbors
from ._graph.methods import HLLE, LTSA, Method, require_patch_memory
from ._graph.neighbor_graph import patch_members
from ._numerics.backend import Backend, Frames, open_backend
from ._numerics.matrix import SampleMatrix, as_matrix
from ._numerics.spectrum import Manifold, bottom_of_spectrum, from_scipy, to_scipy
from ._util import _core
from ._util.blas import serial_blas
from ._util.checks import (
    MOST_NEIGHBORS,
    check_choice,
    check_components,
    check_integer,
    check_number,
)
from ._util.errors import InputError
from ._util.messages import Setting
from ._util.runtime import require_memory, thread_count
from ._util.types import Floats, Ints

MatrixLike: TypeAlias = ArrayLike | sparse.sparray | sparse.spmatrix

_SOLVERS = {
    "auto": "auto",
    "cholesky": "direct",
    "polynomial": "iterative",
    "two-level": "two-level",
}


@serial_blas()
def knn_graph(
    X: MatrixLike,
    k: int,
    *,
    queries: MatrixLike | None = None,
    n_jobs: int | None = None,
    device: str = "cpu",
) -> tuple[Floats, NDArray[np.intp]]:
    """Find each row's exact `k` nearest other rows, by Euclidean distance.

    Returns `(distances, indices)`, each of shape `(n, k)`, nearest first. Ties go to the lower
    index. The estimators take this pair as `fit(X, neighbors=...)`. With `queries`, the lists are
    of the rows of `X` nearest to each of those, and the search runs on the CPU.

    Examples
    --------
    >>> import isofactor as iso
    >>> distances, indices = iso.knn_graph([[0], [1], [3], [7]], 2)
    >>> indices.tolist()
    [[1, 2], [0, 2], [1, 0], [2, 1]]
    >>> distances[3].tolist()
    [4.0, 6.0]
    >>> iso.knn_graph([[0], [1], [3], [7]], 2, queries=[[6]])[1].tolist()
    [[3, 2]]
    """
    with open_backend(device, n_jobs) as backend:
        samples = as_matrix(X, backend.threads, fewest_rows=2 if queries is None else 1)
        asked = samples if queries is None else _stored_like(samples, queries, backend.threads)
        n = len(samples)
        k = check_integer("k", k, 1, min(n - (queries is None), MOST_NEIGHBORS), f" for {n} rows")
        require_memory(20.0 * len(asked) * k, f"Listing {k} neighbours for {len(asked):,} rows")
        if queries is None:
            found = backend.neighbors(samples, np.arange(n, dtype=np.int32), k)
        else:
            found = _core.nearest_neighbors(samples.rows(), asked.rows(), k, backend.threads)
    return found[0], found[1].astype(np.intp)


def _stored_like(samples: SampleMatrix, queries: MatrixLike, threads: int) -> SampleMatrix:
    asked = as_matrix(queries, threads, "queries")
    if asked.width != samples.width:
        raise InputError(Setting("queries"), f" has {asked.width} features, and X {samples.width}.")
    if samples.is_sparse:
        return as_matrix(sparse.csr_array(asked.values), threads, unchecked=True)
    return SampleMatrix.flat(asked.dense("Comparing sparse queries with a dense X"))


@serial_blas()
def tangent_spaces(
    X: MatrixLike, indices: ArrayLike, d: int, *, n_jobs: int | None = None, device: str = "cpu"
) -> Floats:
    """Find the `d` principal axes of each row with its neighbours in `indices`, widest first.

    Returns orthonormal bases, of shape `(n, d, features)`, with arbitrary signs. An axis along
    which the patch has no extent is all zeros. It needs at least `d` neighbours.

    Examples
    --------
    >>> import isofactor as iso
    >>> X = [[0, 0], [3, 4], [6, 8], [9, 12]]
    >>> abs(iso.tangent_spaces(X, iso.knn_graph(X, 2)[1], 1)[0]).round(6).tolist()
    [[0.6, 0.8]]
    """
    with open_backend(device, n_jobs) as backend:
        samples, members, frames = _patches(X, indices, d, None, backend)
        coordinates = frames.coordinates()
    require_memory(8.0 * len(samples) * d * samples.width, "Listing the bases", "Use fewer rows.")
    return _core.tangent_bases(samples.rows(), members, coordinates, backend.threads)


def hessian_matrix(
    X: MatrixLike, indices: ArrayLike, d: int, *, n_jobs: int | None = None, device: str = "cpu"
) -> sparse.csr_array:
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
    return _penalty_matrix(HLLE, X, indices, d, n_jobs, device)


def alignment_matrix(
    X: MatrixLike, indices: ArrayLike, d: int, *, n_jobs: int | None = None, device: str = "cpu"
) -> sparse.csr_array:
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
    return _penalty_matrix(LTSA, X, indices, d, n_jobs, device)


@serial_blas()
def _penalty_matrix(
    method: Method, X: MatrixLike, indices: ArrayLike, d: int, n_jobs: int | None, device: str
) -> sparse.csr_array:
    with open_backend(device, n_jobs) as backend:
        frames = _patches(X, indices, d, method, backend)[2]
        matrix = frames.penalty(method.is_hessian, backend.threads)
        return to_scipy(matrix if backend.is_on_host else matrix.download())


def _patches(
    X: MatrixLike, indices: ArrayLike, d: int, method: Method | None, backend: Backend
) -> tuple[SampleMatrix, Ints, Frames]:
    samples = as_matrix(X, backend.threads, fewest_rows=2)
    d = check_components(d, samples.width, "d")
    members = patch_members(check_indices(indices, len(samples)))
    k, fewest = members.shape[1] - 1, d if method is None else method.fewest_neighbors(d)
    check_integer("The number of neighbours", k, fewest, MOST_NEIGHBORS, f" for d={d}")
    require_patch_memory(len(samples), k, d)
    return samples, members, backend.frames(samples, np.arange(len(samples)), members, d)


def laplacian(
    distances: ArrayLike, indices: ArrayLike, sigma: float, *, n_jobs: int | None = None
) -> sparse.csr_array:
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
    return to_scipy(
        _core.heat_laplacian(graph, check_number("sigma", sigma, positive=True), 0.0, threads)
    )


@serial_blas()
def smallest_eigenpairs(
    A: MatrixLike,
    m: int,
    *,
    mass: MatrixLike | None = None,
    tolerance: float = 1e-10,
    preconditioner: Literal["auto", "cholesky", "polynomial", "two-level"] = "auto",
    manifold: tuple[MatrixLike, int] | None = None,
    n_jobs: int | None = None,
    device: str = "cpu",
) -> tuple[Floats, Floats]:
    """Find the `m` smallest eigenpairs of a sparse symmetric positive semidefinite matrix.

    With `mass`, a positive vector or diagonal matrix `M`, the problem is `A v = λ M v`. Returns
    `(values, vectors)`, ascending, with the vectors as columns, orthonormal under `M`. Raises
    `ConvergenceError` rather than return pairs whose residuals are not small: `tolerance` is their
    share of the first eigenvalue that is not wanted. The "two-level" preconditioner needs
    `manifold=(X, d)`, the arguments from which `hessian_matrix` or `alignment_matrix` made `A`.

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
    matrix = from_scipy(A)
    n = len(matrix.starts) - 1
    m = check_integer("m", m, 1, n, f" for a matrix of {n} rows")
    solver = _SOLVERS[check_choice("preconditioner", preconditioner, _SOLVERS)]
    if not isinstance(tolerance, Real) or not 0 < tolerance < 1:
        raise InputError(Setting("tolerance"), f" must be between 0 and 1, not {tolerance!r}.")
    require_memory(80.0 * n * m, f"Finding {m} eigenvectors of {n:,} rows")
    weights = np.ones(n) if mass is None else _diagonal(mass, n)
    with open_backend(device, n_jobs) as backend:
        needs_points = manifold is not None or solver == "two-level"
        points = _points_behind(matrix, manifold, backend.threads) if needs_points else None
        skips = points is not None and m > 1  # Two levels search only beside the constant.
        values, vectors, *_ = bottom_of_spectrum(
            backend.placed(matrix),
            weights,
            m - skips,
            tolerance=tolerance,
            threads=backend.threads,
            skip_constant=skips,
            solver=solver,
            manifold=points,
        )
    if skips:
        return np.r_[0, values.clip(0)], np.c_[np.full(n, weights.sum() ** -0.5), vectors]
    return values, vectors


def _points_behind(matrix: _core.Matrix, manifold: object, threads: int) -> Manifold:
    if not isinstance(manifold, tuple) or len(manifold) != 2:
        raise InputError(Setting("manifold"), " must be the pair (X, d) from which A was made.")
    samples, sums = as_matrix(manifold[0], threads), to_scipy(matrix).sum(axis=1)
    if len(samples) != len(sums) or abs(sums).max() > 1e-9 * matrix.diagonal().max():
        raise InputError(Setting("manifold"), " needs a row of A for each of X, summing to zero.")
    return Manifold(samples.rows(), check_components(manifold[1], samples.width, "d"))


def _diagonal(mass: MatrixLike, n: int) -> Floats:
    if np.ndim(mass) == 2 and np.shape(mass) == (n, n):
        matrix = to_scipy(from_scipy(mass))
        mass = matrix.diagonal()
        if matrix.count_nonzero() > np.count_nonzero(mass):
            raise InputError("mass must be diagonal.")
    if np.shape(mass) != (n,):
        raise InputError(f"mass must have shape ({n},) or ({n}, {n}), not {np.shape(mass)}.")
    return np.ascontiguousarray(mass, np.float64)
