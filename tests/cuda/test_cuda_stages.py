"""The public stages with device="cuda"."""

import numpy as np
import pytest

import isofactor as iso
from isofactor._numerics.gpu import Gpu
from references import curved_sheet, grid_laplacian

pytestmark = pytest.mark.usefixtures("cuda")
X = curved_sheet(90, 2, 7)
LISTS = iso.knn_graph(X, 9)[1]


@pytest.fixture
def calls(monkeypatch):
    """The names of the GPU's methods that were used."""
    seen = []
    for method in (Gpu.frames, Gpu.upload):

        def watched(*arguments, original=method):
            seen.append(original.__name__)
            return original(*arguments)

        monkeypatch.setattr(Gpu, method.__name__, watched)
    return seen


@pytest.mark.parametrize("build", [iso.hessian_matrix, iso.alignment_matrix])
def test_matrices(build, calls):
    ours, theirs = (build(X, LISTS, 2, n_jobs=1, device=on) for on in ("cuda", "cpu"))
    np.testing.assert_allclose(ours.toarray(), theirs.toarray(), atol=1e-8)
    assert calls == ["frames"]


def test_tangent_spaces(calls):
    ours, theirs = (iso.tangent_spaces(X, LISTS, 2, n_jobs=1, device=on) for on in ("cuda", "cpu"))
    np.testing.assert_allclose(abs((ours * theirs).sum(axis=2)), 1, atol=1e-9)
    assert calls == ["frames"]


def test_eigenpairs(calls):
    A, spectrum = grid_laplacian(13, 11)
    values = iso.smallest_eigenpairs(A, 2, preconditioner="polynomial", n_jobs=1, device="cuda")[0]
    np.testing.assert_allclose(values, spectrum[:2], atol=1e-10)
    assert calls == ["upload"]
