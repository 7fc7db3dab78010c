"""Neighbour lists from elsewhere."""

import numpy as np
import pytest
from sklearn.neighbors import NearestNeighbors

import isofactor as iso

pytestmark = pytest.mark.filterwarnings("ignore::isofactor.VerdictWarning")

X = iso.datasets.make_swiss_roll(800)[0]
X = np.vstack([X, X[:30]])  # Among equal rows, a row need not come first in its own list.
SEARCH = NearestNeighbors(n_neighbors=16).fit(X)


@pytest.mark.parametrize(
    "lists",
    [
        SEARCH.kneighbors(X),
        (*SEARCH.kneighbors(X)[::-1], None),
        SEARCH.kneighbors_graph(X, mode="distance"),
        SEARCH.kneighbors(n_neighbors=15),
    ],
    ids=["scikit-learn", "umap", "sparse", "without the row"],
)
def test_other_libraries_lists_give_the_fit_of_our_own(lists):
    expected = iso.LTSA(n_neighbors=15).fit_transform(X)
    found = iso.LTSA(n_neighbors=15).fit_transform(X, neighbors=lists)
    np.testing.assert_allclose(found, expected, atol=1e-6)


def test_the_lists_decide_the_factors_above_the_size_of_a_sample():
    rows, other = np.random.default_rng(0).random((2, 4600, 2))
    # The second pair of columns is too faint for any search to notice.
    model = iso.Disentangler(method="geodesic")
    model.fit(np.c_[rows, 1e-3 * other], neighbors=iso.knn_graph(other, 12))
    assert iso.metrics.mcc(model.embedding_, other, "spearman") > 0.98
