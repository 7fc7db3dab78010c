"""What spares the automatic fit work must leave its result alone."""

import threading

import numpy as np
import pytest

import isofactor as iso
from isofactor import _core
from isofactor._numerics.matrix import as_matrix
from isofactor._numerics.packing import Packed
from isofactor._numerics.projection import find_projection, project_all
from isofactor._util.tasks import in_order
from isofactor.datasets import make_gene_sets, make_swiss_roll

pytestmark = pytest.mark.filterwarnings("ignore::isofactor.VerdictWarning")


def test_tasks_run_at_once_and_come_back_in_order():
    both = threading.Barrier(2, timeout=30)
    tasks = [lambda number=number: (both.wait(), number)[1] for number in range(6)]
    assert list(in_order(tasks, 2)) == list(range(6))


@pytest.mark.parametrize("threads", [1, 3])
def test_a_tasks_error_comes_in_its_turn(threads):
    results = in_order([lambda: 1, lambda: 1 / 0, lambda: [][0]], threads)
    assert next(results) == 1
    with pytest.raises(ZeroDivisionError):
        next(results)


def test_a_doubtful_fit_is_the_same_on_any_number_of_threads():
    X = make_gene_sets(250, noise=0.8)[0]
    one, three = (iso.Disentangler(n_jobs=n).fit(X) for n in (1, 3))
    assert one.diagnostics_.verdict != "trusted"
    np.testing.assert_array_equal(one.embedding_, three.embedding_)
    assert (one.candidates_, one.view_reason_) == (three.candidates_, three.view_reason_)


@pytest.fixture
def stalled_eigensolver(monkeypatch):
    def stall(*arguments, **keywords):
        raise _core.ConvergenceError("the eigensolver did not converge")

    monkeypatch.setattr(_core, "smallest_eigenpairs", stall)


@pytest.mark.usefixtures("stalled_eigensolver")
def test_candidates_that_do_not_converge_are_listed_and_the_others_go_on():
    X, Z = make_swiss_roll(1000)
    model = iso.Disentangler(n_jobs=2).fit(X)
    assert iso.metrics.mcc(model.embedding_, Z, "spearman") > 0.99
    failed = {tried["method"] for tried in model.candidates_ if tried["score"] is None}
    assert failed >= {"ltsa", "lem"}


@pytest.mark.usefixtures("stalled_eigensolver")
def test_with_no_other_candidate_the_error_stands():
    with pytest.raises(_core.ConvergenceError):
        iso.Disentangler(method="ltsa").fit(make_swiss_roll(300)[0])


@pytest.mark.parametrize(("kind", "d"), [("uniform", "auto"), ("unequal Gaussian", 2)])
def test_noise_of_any_kind_is_not_trusted_and_gets_no_patches(kind, d, monkeypatch):
    random = np.random.default_rng(1)
    X = random.normal(size=(1000, 30)) * np.linspace(1, 2, 30)
    monkeypatch.setattr(_core, "penalty_matrix", None)
    model = iso.Disentangler(d).fit(random.random(X.shape) if kind == "uniform" else X)
    assert model.diagnostics_.verdict != "trusted"


def test_a_sheet_in_faint_columns_beside_loud_noise_is_still_found():
    random, (X, Z) = np.random.default_rng(0), make_gene_sets(1000)
    loud = 1000 * random.normal(size=(1000, 30))
    model = iso.Disentangler("auto").fit(np.c_[X, loud])
    assert iso.metrics.mcc(model.embedding_, Z, "spearman") > 0.95


@pytest.mark.parametrize("rows", [slice(None), slice(150)])
def test_constant_columns_can_be_left_out_of_a_projection(rows):
    random = np.random.default_rng(0)
    X = np.tile(random.random(900), (200, 1))
    X[:, ::2] += random.normal(size=(200, 5)) * [9, 7, 5, 3, 2] @ random.normal(size=(5, 450))
    X[:, ::2] += random.normal(0, 0.01, (200, 450))
    samples, ids = as_matrix(X, 1), np.arange(200, dtype=np.int32)[rows]
    projection, scores, off = project_all(samples, Packed.of(samples, 1, 1 << 28), ids, 2, 0, 1)
    centred = X - X[ids].mean(axis=0)
    axes = np.linalg.svd(centred[ids], full_matrices=False)[2][:5].T
    assert projection.axes.shape == find_projection(samples, ids, 2, 0, 1).axes.shape
    np.testing.assert_allclose(np.abs(axes.T @ projection.axes[:, :5]), np.eye(5), atol=1e-5)
    np.testing.assert_allclose(scores.values, centred @ projection.axes, atol=1e-4)
    np.testing.assert_allclose(off, projection.apply(samples, 1)[1], atol=1e-2)
    np.testing.assert_allclose(projection.centre, X[ids].mean(axis=0))
