"""The eigensolver on a matrix in device memory."""

from functools import partial

import numpy as np
import pytest
from scipy import sparse
from scipy.linalg import eigh, subspace_angles

from isofactor import ConvergenceError, alignment_matrix, knn_graph
from isofactor._numerics import spectrum
from isofactor._numerics.matrix import as_matrix
from isofactor._numerics.spectrum import Manifold, bottom_of_spectrum, from_scipy
from references import curved_sheet, grid_laplacian


def solve(matrix, mass, count, solver, tolerance=1e-7, **options):
    return bottom_of_spectrum(
        matrix, mass, count, tolerance=tolerance, threads=1, solver=solver, **options
    )


@pytest.mark.parametrize(
    ("solver", "count", "sides"),
    [
        ("iterative", 1, (13, 11)),
        ("iterative", 7, (7, 6, 5)),
        ("direct", 3, (17, 9)),
        ("dense", 2, (7, 5)),
    ],
)
def test_a_lattice_with_a_known_spectrum(cuda, solver, count, sides):
    A, spectrum = grid_laplacian(*sides)
    found = solve(cuda.Matrix(from_scipy(A)), np.ones(A.shape[0]), count, solver)
    assert found.solver == solver
    np.testing.assert_allclose(found.values, spectrum[1 : count + 1], rtol=1e-9)
    np.testing.assert_allclose(A @ found.vectors, found.vectors * found.values, atol=1e-6)
    np.testing.assert_allclose(found.vectors.T @ found.vectors, np.eye(count), atol=1e-12)
    # A faulty preconditioner still converges, but slowly.
    on_cpu = solve(from_scipy(A), np.ones(A.shape[0]), count, solver)
    assert found.iterations <= on_cpu.iterations + 2


def test_uneven_mass_and_an_empty_row(cuda):
    A = sparse.block_diag([grid_laplacian(12, 11)[0], sparse.csr_array((1, 1))], "csr")
    mass = np.random.default_rng(0).uniform(0.2, 5, A.shape[0])
    matrix = cuda.Matrix(from_scipy(A))
    np.testing.assert_array_equal(matrix.diagonal(), A.diagonal())
    found = solve(matrix, mass, 4, "iterative", skip_constant=False)
    expected = eigh(A.toarray(), np.diag(mass), eigvals_only=True)[:4]
    np.testing.assert_allclose(found.values, expected, atol=1e-10)
    on_cpu = solve(from_scipy(A), mass, 4, "iterative", skip_constant=False)
    assert found.iterations <= on_cpu.iterations + 3


def test_the_direct_solver_takes_over_a_small_problem(cuda):
    matrix = cuda.Matrix(from_scipy(grid_laplacian(15, 11)[0]))
    assert solve(matrix, np.ones(165), 2, "auto").solver == "direct"


def test_no_unchecked_answer(cuda, monkeypatch):
    monkeypatch.setattr(spectrum, "_MOST_ITERATIONS", 2)
    with pytest.raises(ConvergenceError, match="did not converge in 2"):
        solve(cuda.Matrix(from_scipy(grid_laplacian(300)[0])), np.ones(300), 2, "iterative")


def test_one_wait_for_each_iteration(cuda, monkeypatch):
    matrix = cuda.Matrix(from_scipy(grid_laplacian(300)[0]))

    def waits(iterations):
        monkeypatch.setattr(spectrum, "_MOST_ITERATIONS", iterations)
        before = cuda.usage()["waits"]
        with pytest.raises(ConvergenceError):
            solve(matrix, np.ones(300), 2, "iterative")
        return cuda.usage()["waits"] - before

    assert waits(7) - waits(2) == 5


def aligned_sheet(n, d, k):
    """LTSA's matrix, and a function that solves it wherever it is stored."""
    X = curved_sheet(n, d, 7)
    A = alignment_matrix(X, knn_graph(X, k, n_jobs=1)[1], d)
    manifold = Manifold(as_matrix(X, 1).rows(), d)
    return A, partial(solve, mass=A.diagonal(), count=d, solver="two-level", manifold=manifold)


@pytest.mark.parametrize(("n", "d", "k"), [(420, 2, 7), (200, 4, 9)])
def test_two_levels(cuda, n, d, k):
    A, run = aligned_sheet(n, d, k)
    found = run(cuda.Matrix(from_scipy(A)))
    assert found.solver == "two-level"
    values, vectors = eigh(A.toarray(), np.diag(A.diagonal()), subset_by_index=(1, d))
    np.testing.assert_allclose(found.values, values, rtol=1e-6, atol=1e-13)
    assert subspace_angles(found.vectors, vectors).max() < 1e-6
    # The sweeps take the aggregates in another order than the CPU's.
    assert found.iterations <= run(from_scipy(A)).iterations + 2


@pytest.mark.usefixtures("full_speed")
def test_one_wait_for_each_cycle(cuda):
    A, run = aligned_sheet(1000, 2, 12)
    matrix, iterations, other_waits = cuda.Matrix(from_scipy(A)), [], []
    for tolerance in (1e-2, 1e-7):
        before = cuda.usage()["waits"]
        iterations.append(run(matrix, tolerance=tolerance).iterations)
        other_waits.append(cuda.usage()["waits"] - before - iterations[-1])
    assert iterations[1] >= iterations[0] + 3
    assert other_waits[1] == other_waits[0]


@pytest.mark.usefixtures("full_speed")
@pytest.mark.parametrize("n", [3_000, 30_000])
def test_two_factors_take_few_iterations_at_any_size(cuda, n):
    A, run = aligned_sheet(n, 2, 12)
    ours, on_cpu = run(cuda.Matrix(from_scipy(A))), run(from_scipy(A))
    print(f"\n{n} rows, two levels: {ours.iterations} iterations, {on_cpu.iterations} on the CPU")
    assert ours.solver == "two-level"
    assert ours.iterations <= min(20, on_cpu.iterations + 2)
    assert subspace_angles(ours.vectors, run(from_scipy(A), solver="direct").vectors).max() < 1e-6
    if n < 10_000:  # Beyond that it takes minutes.
        polynomial = run(from_scipy(A), solver="iterative")
        print(f"{n} rows, the CPU's polynomial: {polynomial.iterations} iterations")
        assert polynomial.iterations > 10 * ours.iterations
