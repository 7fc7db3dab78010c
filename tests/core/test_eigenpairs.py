import numpy as np
import pytest
import scipy.linalg
from scipy import sparse
from scipy.sparse import csgraph

from isofactor import (
    ConvergenceError,
    InputError,
    _core,
    alignment_matrix,
    knn_graph,
    smallest_eigenpairs,
)
from isofactor._numerics.spectrum import from_scipy
from references import curved_sheet, grid_laplacian


def solve(A, m, solver, *, iterations=2000, memory=np.inf, skip_constant=False, threads=2):
    mass = np.ones(A.shape[0])
    return _core.smallest_eigenpairs(
        from_scipy(A), mass, m, 1e-9, skip_constant, solver, iterations, memory, 0, threads
    )


def assert_eigenpairs(A, values, vectors, expected, mass=None):
    mass = np.ones(A.shape[0]) if mass is None else mass
    scale = abs(A).max() or 1
    np.testing.assert_allclose(values, expected, rtol=1e-8, atol=1e-12 * scale / mass.min())
    np.testing.assert_allclose(
        vectors.T @ (mass[:, None] * vectors), np.eye(len(values)), atol=1e-9
    )
    np.testing.assert_allclose(A @ vectors, mass[:, None] * vectors * values, atol=1e-8 * scale)


def random_gram(n):
    B = sparse.random_array((n, n), density=4 / n, rng=0)
    return B @ B.T + sparse.diags_array(np.linspace(0, 0.1, n))


def alignment(n, d):
    X = curved_sheet(n, d, 12)
    return alignment_matrix(X, knn_graph(X, 6 * d)[1], d)


def star(n):
    spokes = sparse.coo_array(
        (np.linspace(1, 2, n - 1), (np.zeros(n - 1, int), np.arange(1, n))), (n, n)
    )
    return csgraph.laplacian(spokes + spokes.T)


MATRICES = {
    "random": lambda: random_gram(500),
    "small": lambda: random_gram(9),
    "sheet": lambda: alignment(900, 2),
    "solid": lambda: alignment(900, 4),
    "path": lambda: grid_laplacian(700)[0],
    "star": lambda: star(300),
    "full": lambda: sparse.csr_array(np.cov(np.random.default_rng(0).random((420, 900)))),
    "diagonal": lambda: sparse.diags_array(np.random.default_rng(0).permutation(400) * 1.0),
    "identity": lambda: sparse.eye_array(300),
    "zero": lambda: sparse.csr_array((300, 300)),
    "pieces": lambda: sparse.block_diag([grid_laplacian(9, 11)[0]] * 4),
    "many pieces": lambda: sparse.block_diag([grid_laplacian(5, 4)[0]] * 30),
    "tiny": lambda: random_gram(300) * 1e-40,
    "huge": lambda: random_gram(300) * 1e40,
}


@pytest.mark.parametrize("name", MATRICES)
@pytest.mark.parametrize("m", [1, 7])
def test_matches_dense_eigh(name, m):
    A = sparse.csr_array(MATRICES[name]())
    assert_eigenpairs(A, *smallest_eigenpairs(A, m), np.linalg.eigvalsh(A.toarray())[:m])


@pytest.mark.parametrize("form", [np.asarray, sparse.diags_array, np.diag])
def test_mass_matches_dense_eigh(form):
    A, mass = alignment(400, 2), np.random.default_rng(0).uniform(0.01, 5, 400)
    expected = scipy.linalg.eigvalsh(A.toarray(), np.diag(mass))[:6]
    assert_eigenpairs(A, *smallest_eigenpairs(A, 6, mass=form(mass)), expected, mass)


@pytest.mark.parametrize("m", [40, 299, 300])
def test_many_pairs(m):
    A = random_gram(300)
    assert_eigenpairs(A, *smallest_eigenpairs(A, m), np.linalg.eigvalsh(A.toarray())[:m])


@pytest.mark.parametrize("solver", ["direct", "iterative"])
@pytest.mark.parametrize(("sides", "m"), [((70, 70), 2), ((70, 70), 8), ((22, 22, 22), 7)])
def test_multiple_eigenvalues_of_a_grid(solver, sides, m):
    A, expected = grid_laplacian(*sides)
    assert expected[1] == pytest.approx(expected[2])
    values, vectors, used, _ = solve(A, m, solver)
    assert used == solver
    assert_eigenpairs(A, values, vectors, expected[:m])


@pytest.mark.parametrize("solver", ["dense", "direct", "iterative"])
def test_a_multiple_null_space_keeps_no_share_of_the_constant(solver):
    X = np.random.default_rng(0).random((500, 2))
    values, vectors, _, _ = solve(
        alignment_matrix(X, knn_graph(X, 10)[1], 2), 2, solver, skip_constant=True
    )
    np.testing.assert_allclose(values, 0, atol=1e-12)
    np.testing.assert_allclose(vectors.sum(axis=0), 0, atol=1e-9)
    centred = X - X.mean(axis=0)
    np.testing.assert_allclose(vectors @ (vectors.T @ centred), centred, atol=1e-6)


@pytest.mark.parametrize("solver", ["direct", "iterative"])
def test_same_bits_at_any_thread_count(solver):
    A = alignment(5000, 3)
    one, five = (solve(A, 3, solver, threads=threads)[1] for threads in (1, 5))
    np.testing.assert_array_equal(one, five)


@pytest.mark.parametrize("solver", ["direct", "iterative"])
def test_says_when_it_has_not_converged(solver):
    with pytest.raises(ConvergenceError, match="did not converge in 2 iterations"):
        solve(grid_laplacian(60, 60)[0], 5, solver, iterations=2)


def test_iterates_where_the_factor_would_not_fit():
    A, expected = grid_laplacian(30, 30)
    assert solve(A, 3, "auto")[2] == "direct"
    values, vectors, used, _ = solve(A, 3, "auto", memory=1000)
    assert used == "iterative"
    assert_eigenpairs(A, values, vectors, expected[:3])


def test_accepts_a_matrix_rounded_to_float32():
    A = alignment(400, 2).astype(np.float32)
    expected = np.linalg.eigvalsh(A.toarray().astype(float))[:4]
    np.testing.assert_allclose(smallest_eigenpairs(A, 4)[0], expected, atol=1e-10)


@pytest.mark.parametrize(
    ("A", "arguments", "message"),
    [
        (sparse.eye_array(5, 6), {}, "square"),
        (sparse.eye_array(5, k=1), {}, "symmetric"),
        (sparse.eye_array(5) * np.nan, {}, "NaN"),
        (-sparse.eye_array(5), {}, "semidefinite"),
        (grid_laplacian(20, 20)[0] - sparse.eye_array(400), {}, "semidefinite"),
        (sparse.eye_array(1), {}, "from 1 to 1"),
        (sparse.eye_array(5), {"mass": np.zeros(5)}, "positive"),
        (sparse.eye_array(5), {"mass": np.ones(4)}, "shape"),
        (sparse.eye_array(5), {"mass": np.ones((5, 5))}, "diagonal"),
    ],
)
def test_bad_input(A, arguments, message):
    with pytest.raises(ValueError, match=message):
        smallest_eigenpairs(A, 2, **arguments)


@pytest.fixture
def runs(monkeypatch):
    """The solver and the iterations of each call."""
    seen, original = [], _core.smallest_eigenpairs

    def watched(*arguments):
        found = original(*arguments)
        seen.append(found[2:])
        return found

    monkeypatch.setattr(_core, "smallest_eigenpairs", watched)
    return seen


@pytest.mark.parametrize(
    ("preconditioner", "solver"),
    [("cholesky", "direct"), ("polynomial", "iterative"), ("two-level", "two-level")],
)
def test_each_preconditioner_finds_the_same_pairs(preconditioner, solver, runs):
    X = curved_sheet(500, 2, 12)
    A = alignment(500, 2)
    mass, manifold = A.diagonal(), (X, 2) if solver == "two-level" else None
    found = smallest_eigenpairs(A, 3, mass=mass, preconditioner=preconditioner, manifold=manifold)
    assert_eigenpairs(A, *found, scipy.linalg.eigvalsh(A.toarray(), np.diag(mass))[:3], mass)
    assert runs[0][0] == solver


def test_the_first_pair_of_a_manifold_is_the_constant():
    values, vectors = smallest_eigenpairs(
        alignment(300, 2), 1, manifold=(curved_sheet(300, 2, 12), 2)
    )
    np.testing.assert_allclose(values, [0], atol=1e-12)
    np.testing.assert_allclose(abs(vectors), 300**-0.5, atol=1e-6)


def test_a_looser_tolerance_stops_sooner(runs):
    A, spectrum = grid_laplacian(30, 21)
    for tolerance in (1e-2, 1e-10):
        values, vectors = smallest_eigenpairs(
            A, 3, tolerance=tolerance, preconditioner="polynomial"
        )
        residuals = np.linalg.norm(A @ vectors - vectors * values, axis=0)
        assert residuals.max() < max(2 * tolerance * spectrum[3], 1e-11)
    assert runs[0][1] < runs[1][1]


@pytest.mark.parametrize(
    ("settings", "setting"),
    [
        ({"tolerance": 0}, "tolerance"),
        ({"tolerance": np.nan}, "tolerance"),
        ({"tolerance": "small"}, "tolerance"),
        ({"preconditioner": "amg"}, "preconditioner"),
        ({"preconditioner": "two-level"}, "manifold"),
        ({"manifold": (np.eye(8), 2)}, "manifold"),
        ({"manifold": (np.eye(9), 2)}, "manifold"),
        ({"device": "tpu"}, "device"),
    ],
)
def test_a_bad_setting_is_named(settings, setting):
    with pytest.raises(InputError) as caught:
        smallest_eigenpairs(sparse.eye_array(9), 2, **settings)
    assert caught.value.setting == setting
