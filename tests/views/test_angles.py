"""Columns of angles, which wrap."""

import numpy as np
import pytest

import isofactor as iso
from isofactor._numerics.matrix import as_matrix
from isofactor._util.beside import Beside
from isofactor._views.catalogue import ALTERNATIVES, applies

pytestmark = pytest.mark.filterwarnings("ignore::isofactor.VerdictWarning")
TRUTH = np.random.default_rng(0).random((700, 2))
JOINTS = TRUTH @ [[100, 0, 50], [0, 70, -30]] + [-40, 150, 340]


def wrapped(turn, start):
    return (JOINTS * turn / 360 - start * turn) % turn + start * turn


@pytest.mark.parametrize("turn", [360, 2 * np.pi])
@pytest.mark.parametrize("start", [0, -0.5])
def test_a_seam_does_not_cut_the_factors(turn, start, tmp_path):
    X = wrapped(turn, start)
    assert applies("angles", as_matrix(X, 1), 0)
    model = iso.Disentangler(view="angles", method="hlle", n_neighbors=12).fit(X)
    assert iso.metrics.mcc(model.embedding_, TRUTH, "spearman") > 0.99
    iso.save(model, tmp_path / "m.npz")
    loaded = iso.load(tmp_path / "m.npz")
    np.testing.assert_allclose(loaded.transform(X + turn), model.embedding_, atol=1e-3)
    np.testing.assert_allclose(loaded.inverse_transform(model.embedding_), X, atol=turn / 1000)


def test_the_automatic_view_bends_only_the_columns_that_wrap():
    X = as_matrix(np.c_[wrapped(360, 0)[:, 0], 5000 * TRUTH[:, 1]], 1)
    view = ALTERNATIVES["angles"].fit(X, Beside())
    viewed = view.apply(X, Beside()).values
    assert viewed.shape == (700, 3)
    np.testing.assert_array_equal(viewed[:, 1], X.values[:, 1])
    np.testing.assert_allclose(view.undo(viewed), X.values)


def test_ordinary_columns_do_not_look_like_angles():
    normal = np.random.default_rng(0).normal(size=(700, 200))
    for X in (normal, JOINTS, 255 * TRUTH, np.minimum(abs(normal) * 3, 9)):
        assert not applies("angles", as_matrix(X, 1), 0)
