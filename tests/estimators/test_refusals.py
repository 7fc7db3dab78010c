"""Bad inputs get a ValueError that names the cause."""

import numpy as np
import pandas as pd
import pytest
from scipy import sparse
from subjects import (
    GENES,
    assert_same,
    every_estimator,
    every_nonlinear,
    fit,
    make,
    on_genes,
)

import isofactor as iso


@every_estimator
@pytest.mark.parametrize(("bad", "word"), [(np.nan, "NaN"), (-np.inf, "infinity")])
@pytest.mark.parametrize("form", [np.asfortranarray, pd.DataFrame, sparse.csc_array])
def test_the_first_value_that_is_not_finite_is_named(name, bad, word, form):
    X = GENES.copy()
    X[17, 5] = X[17, 9] = X[300, 0] = bad
    for call in (make(name).fit, on_genes(name).transform):
        with pytest.raises(ValueError, match=f"{word}, first at row 17, column 5"):
            call(form(X))


@every_estimator
@pytest.mark.parametrize(
    ("X", "cause"),
    [
        (GENES[:0], "no rows"),
        (GENES[:1], "only one row"),
        (np.full((50, 4), 0.1), "All 50 rows of X are equal"),
        (sparse.csr_array((50, 30)), "All 50 rows of X are equal"),
        (GENES[:, :1], "1 feature.*fewer than the 2 factors"),
        (GENES[:, :0], "0 feature"),
        (GENES[:, 0], "one row for each sample"),
        (GENES * 1j, "Complex"),
        (np.full((50, 4), "a"), "must hold numbers"),
        (pd.DataFrame(GENES).assign(cell="a"), "Column 'cell'"),
        ([[1, 2], [3]], "rectangular"),
        (GENES.astype(float) * 1e200, "Rescale"),
    ],
)
def test_unusable_samples(name, X, cause):
    with pytest.raises(ValueError, match=cause):
        fit(name, X)


@pytest.mark.parametrize("form", ["csr", "csc", "bsr", "coo"])
def test_a_sparse_matrix_with_an_index_out_of_range(form):
    X = sparse.csr_array(GENES).asformat(form)
    (X.row if form == "coo" else X.indices)[5] = 10**9
    with pytest.raises(ValueError, match="ind"):
        fit("ltsa", X)


@pytest.mark.parametrize("algorithm", ["entropy", "fastica"])
@pytest.mark.parametrize("width", [3, 30, 500])
def test_ica_of_too_low_a_rank(algorithm, width):
    rng = np.random.default_rng(0)
    X = rng.random((200, 2)) @ rng.random((2, width))
    with pytest.raises(ValueError, match=r"rank 2 .*lower than the 3"):
        iso.ICA(3, algorithm=algorithm).fit(X)


@every_nonlinear
@pytest.mark.parametrize("k", [1, 0, -3, 400, 2.5])
def test_the_allowed_neighbours_are_named(name, k):
    fewest = {"hessian": 6, "named": 6, "ltsa": 3}.get(name, 2)
    with pytest.raises(ValueError, match=f"n_neighbors must be an integer from {fewest} to 399"):
        fit(name, GENES, n_neighbors=k)


@every_nonlinear
def test_more_factors_than_rows(name):
    with pytest.raises(ValueError, match=r"8 distinct rows.* too few"):
        fit(name, GENES[:8], n_components=10, n_neighbors=7)


@pytest.fixture
def no_search(monkeypatch):
    monkeypatch.setattr(iso._core, "nearest_neighbors", lambda *_: pytest.fail("Work started."))


@every_estimator
@pytest.mark.usefixtures("no_search")
def test_too_many_factors(name):
    most = 256 if name == "ica" else 20
    with pytest.raises(ValueError, match=f"from 1 to {most}, not {most + 1}"):
        fit(name, GENES, n_components=most + 1)


@every_nonlinear
@pytest.mark.usefixtures("no_search")
def test_too_many_neighbours(name):
    with pytest.raises(ValueError, match=r"to 1000 .*not 1001"):
        fit(name, np.random.default_rng(0).random((1500, 3)), n_neighbors=1001)


@every_nonlinear
@pytest.mark.usefixtures("no_search")
def test_a_graph_beyond_the_memory(name, monkeypatch):
    monkeypatch.setattr(iso._util.runtime, "memory_limit", lambda: 2e9)
    with pytest.raises(ValueError, match=r"about \d+ GB of memory, and this machine has 2 GB"):
        fit(name, np.random.default_rng(0).random((100_000, 3)), n_neighbors=1000)


@every_estimator
def test_rows_beyond_the_memory(name):
    with pytest.raises(ValueError, match="about 4,000,000 GB"):
        fit(name, np.broadcast_to(np.uint8(1), (10**9, 10**6)))


@every_estimator
def test_features_beyond_the_memory(name, monkeypatch):
    monkeypatch.setattr(iso._util.runtime, "memory_limit", lambda: 1e8)
    X = sparse.hstack([GENES, sparse.csr_array((len(GENES), 999_920))])
    with pytest.raises(ValueError, match="Projecting 1,000,000 features would need"):
        fit(name, X)


DISTANCES, INDICES = iso.knn_graph(GENES, 12)


def changed(array, value):
    array = array.copy()
    array[7, 3] = value
    return array


@every_nonlinear
@pytest.mark.parametrize(
    ("neighbors", "cause"),
    [
        ((DISTANCES, changed(INDICES, 400)), "row 7 lists 400"),
        ((DISTANCES, changed(INDICES, 2**32 + 1)), "row 7 lists 4294967297"),
        ((DISTANCES, changed(INDICES, -1)), "row 7 lists -1"),
        ((DISTANCES, changed(INDICES, 7)), "Row 7 lists itself"),
        ((DISTANCES, changed(INDICES, INDICES[7, 0])), "same neighbour twice"),
        ((changed(DISTANCES, -1), INDICES), "not negative"),
        ((changed(DISTANCES, np.nan), INDICES), "finite"),
        ((DISTANCES[:, ::-1], INDICES[:, ::-1]), "sorted"),
        ((DISTANCES[:-1], INDICES[:-1]), r"shape \(400, k\)"),
        ((DISTANCES[:, :-1], INDICES), "distances have shape"),
        ((DISTANCES.ravel(), INDICES.ravel()), "shape"),
        ((DISTANCES, DISTANCES), "integers"),
        ((DISTANCES[:, :1], INDICES[:, :1]), "given neighbours have 1 column"),
        ((DISTANCES * 0, INDICES), "distances are zero"),
        (INDICES, "pair"),
    ],
)
def test_bad_neighbours(name, neighbors, cause):
    with pytest.raises(ValueError, match=cause):
        fit(name, GENES, neighbors)


@pytest.mark.parametrize("name", ["hessian", "ltsa", "laplacian", "geodesic", "named"])
def test_good_neighbours_change_nothing(name):
    model = fit(name, GENES, iso.knn_graph(GENES, 30))
    assert_same(model.embedding_, on_genes(name).embedding_)


@every_estimator
def test_new_rows_and_factors_of_the_wrong_width(name):
    with pytest.raises(ValueError, match="X has 79 features"):
        on_genes(name).transform(GENES[:, 1:])
    with pytest.raises(ValueError, match=r"shape \(n, 2\)"):
        on_genes(name).inverse_transform(np.zeros((4, 3)))
