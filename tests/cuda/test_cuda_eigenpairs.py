"""The eigensolver on a matrix in device memory."""

import numpy as np
import pytest
from scipy import sparse
from scipy.linalg import eigh

from isofactor import ConvergenceError
from isofactor._numerics import spectrum
from isofactor._numerics.spectrum import bottom_of_spectrum, from_scipy
from references import grid_laplacian


def solve(matrix, mass, count, solver, **options):
    return bottom_of_spectrum(
        matrix, mass, count, tolerance=1e-7, threads=1, solver=solver, **options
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
