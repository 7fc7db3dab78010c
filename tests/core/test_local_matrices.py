import numpy as np
import pytest
from scipy import sparse

from isofactor import alignment_matrix, hessian_matrix, knn_graph
from references import curved_sheet, dense_penalty

BUILDERS = pytest.mark.parametrize("build", [hessian_matrix, alignment_matrix])


@BUILDERS
@pytest.mark.parametrize("d", [1, 2, 3, 4, 5])
@pytest.mark.parametrize(("width", "noise"), [(6, 0), (45, 0), (45, 0.3)])
def test_matches_numpy(build, d, width, noise):
    X = curved_sheet(160, d, width) + noise * np.random.default_rng(1).standard_normal((160, width))
    _, indices = knn_graph(X, d * (d + 3) // 2 + 6)
    found = build(X, indices, d)
    assert isinstance(found, sparse.csr_array)
    assert found.has_canonical_format
    np.testing.assert_allclose(
        found.toarray(), dense_penalty(X, indices, d, build is hessian_matrix), atol=1e-8
    )


@BUILDERS
@pytest.mark.parametrize("width", [2, 30])
def test_penalises_curvature_but_not_slope_on_a_grid(build, width):
    Z = np.indices((12, 12)).reshape(2, -1).T.astype(float)
    X = Z @ np.linalg.qr(np.random.default_rng(0).standard_normal((width, 2)))[0].T
    matrix = build(X, knn_graph(X, 12)[1], 2)
    np.testing.assert_allclose(matrix @ np.column_stack([np.ones(144), Z]), 0, atol=1e-10)
    saddle = Z[:, 0] * Z[:, 1]
    assert saddle @ matrix @ saddle > 100


@BUILDERS
def test_collinear_patches_stay_finite_and_semidefinite(build):
    line = np.sort(np.random.default_rng(0).random(60))
    X = np.outer(line, [1, 2, 3])
    matrix = build(X, knn_graph(X, 8)[1], 2).toarray()
    np.testing.assert_allclose(matrix @ line, 0, atol=1e-10)
    assert np.linalg.eigvalsh(matrix)[0] > -1e-12


@BUILDERS
def test_sparse_rows_give_the_same_matrix(build):
    X = np.maximum(curved_sheet(200, 2, 30), 0)
    _, indices = knn_graph(X, 10)
    assert abs(build(X, indices, 2) - build(sparse.csr_array(X), indices, 2)).max() < 1e-9


@BUILDERS
@pytest.mark.parametrize(
    ("spoil", "message"),
    [
        (lambda lists: lists + 1, "from 0 to 49"),
        (lambda lists: lists - 1, "from 0 to 49"),
        (lambda lists: lists + 2**32, "from 0 to 49"),
        (lambda lists: lists[:-1], "shape"),
        (lambda lists: lists[:, 0], "shape"),
        (lambda lists: lists.astype(float), "integers"),
        (lambda lists: np.c_[np.arange(50), lists], "lists itself"),
        (lambda lists: np.c_[lists, lists[:, 0]], "twice"),
        (lambda lists: lists[:, :2], r"from [36] to 1000"),
    ],
)
def test_bad_lists(build, spoil, message):
    X = curved_sheet(50, 2, 3)
    with pytest.raises(ValueError, match=message):
        build(X, spoil(knn_graph(X, 8)[1]), 2)
