"""Accuracy and time against the number of factors, beside PCA and Isomap with FastICA."""

import time

import pytest
from sklearn.decomposition import PCA, FastICA
from sklearn.manifold import Isomap

import isofactor as iso

pytestmark = pytest.mark.filterwarnings("ignore")

ROWS = 4000
CASES = {
    "Curves": lambda d: iso.datasets.make_many_curves(ROWS, n_factors=d, random_state=d),
    "Genes": lambda d: iso.datasets.make_gene_sets(ROWS, n_factors=d, noise=0.1, random_state=d),
}
COUNTS = [*(("Curves", d) for d in (2, 5, 8, 12, 20)), *(("Genes", d) for d in (5, 10, 15))]


def timed(estimator, X):
    start = time.perf_counter()
    return estimator.fit_transform(X), time.perf_counter() - start


@pytest.mark.parametrize(("case", "d"), COUNTS)
def test_many_factors(case, d, add_row):
    X, Z = CASES[case](d)
    model = iso.Disentangler("auto")
    found, seconds = timed(model, X)
    by_isomap, isomap_seconds = timed(Isomap(n_neighbors=10, n_components=d, n_jobs=-1), X)
    ica = FastICA(random_state=0, max_iter=1000)
    peers = [ica.fit_transform(each) for each in (PCA(d).fit_transform(X), by_isomap)]
    ours, pca, isomap = (iso.metrics.mcc(each, Z, "spearman") for each in (found, *peers))
    row = {
        "Case": case,
        "Factors": d,
        "Counted": model.n_components_,
        "isofactor": f"{ours:.3f}",
        "Verdict": model.diagnostics_.verdict,
        "PCA": f"{pca:.3f}",
        "Isomap": f"{isomap:.3f}",
        "Seconds": f"{seconds:.1f}",
        "Isomap's seconds": f"{isomap_seconds:.1f}",
    }
    add_row("Many factors", row)
    assert model.n_components_ == d
    assert ours >= 0.99
    assert seconds <= isomap_seconds
