"""Awkward inputs that must give the right factors."""

import tracemalloc

import numpy as np
import pandas as pd
import pytest
from scipy import sparse
from subjects import (
    ALL,
    DISENTANGLERS,
    EMBEDDERS,
    GENES,
    ROLL,
    ROLL_FACTORS,
    agreement,
    assert_same,
    every_estimator,
    every_nonlinear,
    factors,
    fit,
    on_genes,
    on_roll,
    with_far_rows,
)

import isofactor as iso
from references import linear_fit

N = len(ROLL)
REPEATED = np.r_[np.arange(N), np.arange(300), np.full(40, 777)]


@every_nonlinear
def test_repeated_rows(name):
    found = factors(name, ROLL[REPEATED])
    assert agreement(found[:N], on_roll(name).embedding_) >= 0.99
    np.testing.assert_array_equal(found, found[REPEATED])


@pytest.mark.parametrize("seed", [0, 1, 2])
def test_many_readings_of_few_points_are_no_more_evidence_than_one(seed):
    """ICA can part 100 clumps along 30 axes in any way, and each reading would bear it out."""
    rng = np.random.default_rng(seed)
    X = rng.normal(size=(100, 30)) / np.arange(1, 31) ** 0.5
    readings = np.repeat(X, 20, axis=0) + rng.normal(scale=0.005, size=(2000, 30))
    model = fit("automatic", readings)
    assert model.diagnostics_.measurements["n_points"] <= 100
    assert model.diagnostics_.verdict != "trusted"
    assert model.embedding_.reshape(100, 20, 2).std(axis=1).max() < 0.1


def test_a_small_design_with_replicates_is_no_loop_through_its_cells():
    cells = np.repeat(np.indices((4, 4)).reshape(2, -1).T, 4, axis=0)
    rng = np.random.default_rng(0)
    X = cells * [1, 0.8] @ np.linalg.qr(rng.normal(size=(16, 2)))[0].T
    model = iso.Disentangler("auto").fit(X + rng.normal(scale=0.01, size=X.shape))
    assert model.periodic_.tolist() == [False, False]
    plane = np.c_[model.embedding_, np.ones(64)]
    assert np.array_equal((plane @ np.linalg.lstsq(plane, cells, rcond=None)[0]).round(), cells)


@every_nonlinear
@pytest.mark.parametrize("jitter", [1e-9, 1e-3])
def test_rows_repeated_but_for_rounding(name, jitter):
    X = ROLL[REPEATED]
    X[N:] += np.random.default_rng(0).normal(scale=jitter, size=X[N:].shape)
    model = fit(name, X)
    assert agreement(model.embedding_[:N], on_roll(name).embedding_) >= 0.99
    assert not model.outliers_.any()
    assert_same(model.transform(X), model.embedding_)


def test_one_rounded_copy_takes_no_hessian_eigenvector():
    found = factors("hessian", np.vstack([ROLL, ROLL[0].astype(np.float32)]))
    assert agreement(found[:N], on_roll("hessian").embedding_) >= 0.99


@every_nonlinear
@pytest.mark.parametrize("beyond_the_edge", [3.5, 8])
def test_a_point_that_is_nobodys_neighbour(name, beyond_the_edge):
    middle = ROLL[np.abs(ROLL_FACTORS[:, 0] - 0.2).argmin()]
    X = np.vstack([ROLL, [middle[0], -beyond_the_edge, middle[2]]])
    assert N not in iso.knn_graph(X, 12)[1]
    found = factors(name, X)
    assert agreement(found[:N], on_roll(name).embedding_) >= 0.99
    assert (found[N] ** 2 < 0.02 * (found**2).sum(axis=0)).all()


def far_clump(X, count):
    return np.vstack([X, 100 + np.random.default_rng(0).normal(size=(count, X.shape[1]))])


@every_nonlinear
@pytest.mark.parametrize("spoil", [with_far_rows, far_clump])
def test_far_rows_are_marked_and_leave_the_rest_alone(name, spoil):
    X = spoil(ROLL, 100)
    model = fit(name, X)
    assert agreement(model.embedding_[:N], on_roll(name).embedding_) >= 0.99
    assert (np.sum(model.embedding_[:N] * on_roll(name).embedding_, axis=0) > 0).all()
    np.testing.assert_array_equal(model.outliers_, np.arange(len(X)) >= N)
    assert np.isfinite(model.embedding_).all()
    assert_same(model.transform(X), model.embedding_)


@every_nonlinear
@pytest.mark.parametrize("distance", [2, 1e20])
def test_far_rows_among_wide_ones(name, distance):
    X = with_far_rows(GENES, 20, distance)
    model = fit(name, X)
    assert agreement(model.embedding_[:-20], on_genes(name).embedding_) >= 0.99
    assert model.outliers_[-20:].all()
    assert_same(model.transform(X), model.embedding_)


TWO_ROLLS = np.vstack([ROLL[:1800] + 500, ROLL])


@pytest.mark.parametrize("name", [*EMBEDDERS, "automatic", "named"])
def test_two_rolls_are_refused(name):
    with pytest.raises(
        ValueError, match=r'2 disconnected pieces, of 2000 and 1800 .*pieces="each"'
    ):
        fit(name, TWO_ROLLS, **({} if name in EMBEDDERS else {"pieces": "raise"}))


@pytest.mark.parametrize("name", ["each", "named"])
def test_two_rolls_are_fitted_each_alone(name):
    model = fit(name, TWO_ROLLS, pieces="each")
    np.testing.assert_array_equal(model.piece_, np.repeat([1, 0], [1800, N]))
    for piece in (0, 1):
        own = model.embedding_[model.piece_ == piece]
        assert agreement(own, on_roll(name).embedding_[: len(own)]) >= 0.99
        assert_same([own.mean(axis=0), own.std(axis=0)], [[0, 0], [1, 1]])
        assert_same(model.inverse_transform(own, piece=piece), TWO_ROLLS[model.piece_ == piece])
    assert_same(model.transform(TWO_ROLLS), model.embedding_)
    with pytest.raises(ValueError, match="piece=0 to piece=1"):
        model.inverse_transform([[0, 0]])


@every_estimator
@pytest.mark.parametrize(("scale", "shift"), [(1e-12, 0), (1e12, 0), (1, 1e6)])
def test_extreme_scales_and_shifts(name, scale, shift):
    X = ROLL * scale + shift
    found = fit(name, X).transform(X)
    assert agreement(found, on_roll(name).transform(ROLL)) >= 0.99


@pytest.mark.parametrize("X", [ROLL, GENES.astype(float)], ids=["narrow", "wide"])
@pytest.mark.parametrize(("scale", "shift"), [(1e-12, 0), (1e12, 0), (1, 1e6)])
def test_neighbours_stay_exact_at_extreme_scales(X, scale, shift):
    np.testing.assert_array_equal(iso.knn_graph(X * scale + shift, 12)[1], iso.knn_graph(X, 12)[1])


GRID = np.indices((36, 22)).reshape(2, -1).T.astype(float)


@every_estimator
@pytest.mark.parametrize("bent", [False, True])
def test_a_regular_grid(name, bent):
    angle = GRID[:, 0] / 30
    X = np.c_[30 * np.sin(angle), GRID[:, 1], 30 * np.cos(angle)] if bent else GRID
    found = factors(name, X)
    if name in DISENTANGLERS or not bent:
        assert agreement(found, GRID) >= 0.99
    assert linear_fit(found, GRID) > 0.98


def test_ties_break_by_index():
    squared = ((GRID[:, None] - GRID) ** 2).sum(axis=2)
    expected = np.argsort(squared, axis=1, kind="stable")[:, 1:11]
    np.testing.assert_array_equal(iso.knn_graph(GRID, 10)[1], expected)


@pytest.mark.filterwarnings("error::RuntimeWarning")
@pytest.mark.parametrize("name", ["automatic", "named"])
@pytest.mark.parametrize(
    "X", [np.eye(70), np.outer(np.arange(200), [1, 2, 3])], ids=["one-hot", "line"]
)
def test_data_without_two_factors_get_a_verdict_and_no_error(name, X):
    model = fit(name, X)
    # The search finds the line itself, and only the factor beside it fails.
    first = "trusted" if name == "automatic" and X.shape[1] == 3 else "failed"
    assert model.diagnostics_.factors == (first, "failed")
    assert np.isfinite(model.embedding_).all()


# Small integers, which every type holds exactly.
LEVELS = np.round(GENES * 100.0).astype(np.float64)


def memory_map(X, folder):
    np.save(folder / "X.npy", X.astype(np.float32))
    return np.load(folder / "X.npy", mmap_mode="r")


def tensor(X, _):
    return pytest.importorskip("torch").tensor(X, requires_grad=True).bfloat16()


def unsorted_csr(X, _):
    flipped = sparse.csr_matrix(X[:, ::-1])
    return sparse.csr_matrix((flipped.data, X.shape[1] - 1 - flipped.indices, flipped.indptr))


FORMS = {
    **{
        dtype: lambda X, _, dtype=dtype: X.astype(dtype)
        for dtype in ("uint8", "int64", "float16", "float32", "longdouble", ">f8", "object")
    },
    "fortran": lambda X, _: np.asfortranarray(X),
    "strided": lambda X, _: np.repeat(X[::-1], 2, axis=1)[::-1, ::2],
    "images": lambda X, _: X.reshape(-1, 8, 5, 2),
    "lists": lambda X, _: X.tolist(),
    "memory map": memory_map,
    "frame": lambda X, _: pd.DataFrame(X).astype({0: "Int64", 1: "float32", 2: "uint8"}),
    "repeated names": lambda X, _: pd.DataFrame(X, columns=["a", "b"] * 40),
    "mixed names": lambda X, _: pd.DataFrame(X).rename(columns={0: "a"}),
    "tensor": tensor,
    "sparse tensor": lambda X, _: tensor(X, None).to_sparse(),
    "unsorted csr": unsorted_csr,
    "csc": lambda X, _: sparse.csc_array(X.astype(np.int16)),
    "coo": lambda X, _: sparse.coo_array(X),
}


@pytest.fixture(scope="module")
def plain_factors():
    return {}


# Reading is over before the pieces are looked at, so pieces="each" gets one form of each storage.
@pytest.mark.parametrize(
    ("name", "form"),
    [(name, form) for name in ALL for form in FORMS if name != "each" or form in ("uint8", "csc")],
)
def test_every_form_gives_the_result_of_plain_float64(name, form, tmp_path, plain_factors):
    if name not in plain_factors:
        plain_factors[name] = factors(name, LEVELS)
    X = FORMS[form](LEVELS, tmp_path)
    model = fit(name, X)
    found = model.transform(X)
    assert_same(model.transform(LEVELS), found)
    if name in ("automatic", "each") and (sparse.issparse(X) or form == "sparse tensor"):
        # Sparse sums round otherwise, and that can swap two rows in a consensus of ranks.
        assert iso.metrics.mcc(found, plain_factors[name]) > 0.9999
    else:
        assert_same(found, plain_factors[name])


@every_estimator
def test_booleans(name):
    X = GENES[:150] > 0.5
    found, expected = factors(name, X), factors(name, X.astype(np.float64))
    if name in ("automatic", "each"):  # Booleans become float32, which rounds otherwise too.
        assert iso.metrics.mcc(found, expected) > 0.999
    else:
        assert_same(found, expected)


@every_estimator
@pytest.mark.parametrize("stored", [np.copy, lambda X: unsorted_csr(X, None)])
def test_the_input_is_never_changed(name, stored):
    X, untouched = stored(LEVELS), stored(LEVELS)
    model = fit(name, X)
    model.inverse_transform(model.transform(X))
    for part in ("data", "indices", "indptr") if sparse.issparse(X) else ():
        np.testing.assert_array_equal(getattr(X, part), getattr(untouched, part))
    assert (untouched != X).sum() == 0


def peak_bytes(call):
    tracemalloc.start()
    try:
        call()
        return tracemalloc.get_traced_memory()[1]
    finally:
        tracemalloc.stop()


@pytest.fixture(scope="module")
def many_genes():
    return iso.datasets.make_gene_sets(2500, genes_per_factor=1000)[0]


@every_estimator
def test_float32_is_not_copied_to_float64(name, many_genes):
    assert peak_bytes(lambda: fit(name, many_genes)) < 1.5 * many_genes.nbytes


@every_estimator
def test_sparse_input_is_not_made_dense(name):
    rows = iso.datasets.make_gene_sets(2500, genes_per_factor=10)[0]
    X = sparse.hstack([rows, sparse.csr_array((len(rows), 8000), dtype=np.float32)], "csr")
    assert peak_bytes(lambda: fit(name, X).transform(X)) < 4 * X.shape[0] * X.shape[1] / 2
