"""The two-level preconditioner gives the eigenvectors of the matrix itself."""

import numpy as np
import pytest
import scipy.linalg
from scipy import sparse
from scipy.sparse.linalg import eigsh

from isofactor import LTSA, _core, alignment_matrix, hessian_matrix, knn_graph
from isofactor._numerics.matrix import SampleMatrix
from isofactor._numerics.spectrum import from_scipy
from isofactor.datasets import make_gene_sets, make_swiss_roll
from references import curved_sheet, linear_fit


def solve(A, X, d, count=None, *, solver="two-level", memory=np.inf, threads=1, iterations=2000):
    rows = SampleMatrix(X, X.shape[1:]).rows()
    settings = (1e-6, True, solver, iterations, memory, 0, threads)
    return _core.smallest_eigenpairs(from_scipy(A), A.diagonal(), count or d, *settings, rows, d)


def penalty(matrix, X, d, k):
    return matrix(X, knn_graph(X, k)[1], d)


def assert_same_as_arpack(A, values, vectors):
    mass = A.diagonal()
    expected, basis = eigsh(A.tocsc(), len(values) + 1, sparse.diags_array(mass).tocsc(), -1e-9)
    np.testing.assert_allclose(values, expected[1:], rtol=1e-6, atol=1e-13)
    root = np.sqrt(mass)[:, None]
    assert scipy.linalg.subspace_angles(root * vectors, root * basis).max() < 1e-6
    np.testing.assert_allclose(mass @ vectors, 0, atol=1e-9)


def cylinder(n):
    angle, height = np.random.default_rng(0).random((2, n)) * [[2 * np.pi], [3]]
    return np.c_[np.cos(angle), np.sin(angle), height]


CASES = {
    "roll": (lambda: make_swiss_roll(3000)[0], 2, 12),
    "noisy roll": (lambda: make_swiss_roll(3000, noise=0.25)[0], 2, 12),
    "cylinder": (lambda: cylinder(2000), 2, 14),
    "noisy genes": (lambda: make_gene_sets(1500, n_factors=3, noise=0.1)[0], 3, 20),
    "sparse rows": (lambda: sparse.csr_array(make_gene_sets(1000)[0]), 2, 16),
    "five dimensions": (lambda: curved_sheet(1000, 5, 12), 5, 30),
}


@pytest.mark.parametrize("matrix", [alignment_matrix, hessian_matrix])
@pytest.mark.parametrize("name", CASES)
def test_matches_shift_and_invert(name, matrix):
    make, d, k = CASES[name]
    X = make()
    A = penalty(matrix, X, d, k)
    values, vectors, used, iterations = solve(A, X, d)
    assert used == "two-level"
    assert iterations <= 35
    assert_same_as_arpack(A, values, vectors)


def test_more_vectors_than_dimensions():
    X = make_swiss_roll(2000)[0]
    A = penalty(alignment_matrix, X, 2, 12)
    values, vectors, used, _ = solve(A, X, 2, 6)
    assert used == "two-level"
    assert_same_as_arpack(A, values, vectors)


def test_iterations_do_not_grow_and_threads_change_no_bit():
    small, large = (make_swiss_roll(n)[0] for n in (2000, 12_000))
    A = penalty(alignment_matrix, large, 2, 12)
    one, five = (solve(A, large, 2, threads=threads) for threads in (1, 3))
    np.testing.assert_array_equal(one[1], five[1])
    assert one[2] == "two-level"
    assert one[3] <= 2 + solve(penalty(alignment_matrix, small, 2, 12), small, 2)[3]


@pytest.mark.parametrize("noise", [0, 0.25])
def test_a_large_factor_that_is_kept_in_float_loses_no_accuracy(noise):
    X = make_swiss_roll(12_000, noise=noise)[0]
    A = penalty(alignment_matrix, X, 2, 12)
    one, three = (solve(A, X, 2, solver="direct", threads=threads) for threads in (1, 3))
    np.testing.assert_array_equal(one[1], three[1])
    # Without the points, the factor stays in double.
    settings = (2, 1e-6, True, "direct", 2000, np.inf, 0, 1)
    assert one[3] <= 1 + _core.smallest_eigenpairs(from_scipy(A), A.diagonal(), *settings)[3]
    assert_same_as_arpack(A, *one[:2])


def test_a_flat_sheet_gives_its_coordinates():
    X = np.random.default_rng(0).random((3000, 2))
    _, vectors, used, _ = solve(penalty(alignment_matrix, X, 2, 10), X, 2)
    assert used == "two-level"
    plane = np.c_[np.ones(len(X)), X]
    assert scipy.linalg.subspace_angles(vectors, plane).max() < 1e-6


def test_an_eigenvector_on_two_rows_is_not_missed():
    X = make_swiss_roll(2000)[0]
    A = penalty(alignment_matrix, X, 2, 12)
    # The last row's part goes to the mean of it and a twin, so that their difference costs nothing.
    mean = sparse.lil_array(sparse.eye_array(2000, 2001))
    mean[-1, -2:] = 0.5
    A, X = sparse.csr_array(mean.T @ A @ mean), np.vstack([X, X[-1:]])
    values, vectors, used, _ = solve(A, X, 2)
    assert used == "direct"
    assert abs(values[0]) < 1e-13
    assert set(np.argsort(abs(vectors[:, 0]))[-2:]) == {1999, 2000}


@pytest.mark.parametrize("points", ["unrelated", "equal"])
def test_useless_points_cost_only_time(points):
    X = make_swiss_roll(1500)[0]
    A = penalty(alignment_matrix, X, 2, 12)
    wrong = np.random.default_rng(0).random(X.shape) * (points == "unrelated")
    assert_same_as_arpack(A, *solve(A, wrong, 2)[:2])


def test_hands_over_when_it_has_not_converged():
    X = make_swiss_roll(1500)[0]
    A = penalty(alignment_matrix, X, 2, 12)
    values, vectors, used, _ = solve(A, X, 2, iterations=6)
    assert used == "direct"
    assert_same_as_arpack(A, values, vectors)


def test_is_chosen_where_the_factor_is_dear():
    for d, n, expected in ((2, 6000, "direct"), (3, 6000, "two-level")):
        X = curved_sheet(n, d, 12)
        assert solve(penalty(alignment_matrix, X, d, 14), X, d, solver="auto")[2] == expected


def test_the_estimator_calls_it_iterative():
    X, Z = make_gene_sets(6000, n_factors=3)
    model = LTSA(3, n_neighbors=14, n_jobs=1).fit(X)
    assert model.solver_ == "iterative"
    assert linear_fit(model.embedding_, Z) > 0.95


def test_refuses_points_that_do_not_belong_to_the_matrix():
    X = make_swiss_roll(300)[0]
    with pytest.raises(ValueError, match="a point for each row"):
        solve(penalty(alignment_matrix, X, 2, 12), X[:-1], 2)
