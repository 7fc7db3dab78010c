"""Groups that share their factors, beside PCA with FastICA on all rows."""

import time

import numpy as np
import pytest
from sklearn.decomposition import PCA, FastICA

import isofactor as iso

pytestmark = pytest.mark.filterwarnings("ignore")


def tuned_responses(Z, width):
    """Ten sensors for each factor, each most sensitive to one of its values."""
    distances = Z[:, :, None] - np.linspace(-0.1, 1.1, 10)
    return np.exp(-((distances / np.reshape(width, (-1, 1, 1))) ** 2)).reshape(len(Z), -1)


def groups(sizes, offset, widths=0.35, cover=1.0, seed=0):
    """The groups differ by an offset, perhaps in their sensors, and in the first factor's range."""
    random = np.random.default_rng(seed)
    labels = np.repeat(np.arange(len(sizes)), sizes)
    Z = random.random((len(labels), 2))
    Z[labels > 0, 0] *= cover
    X = tuned_responses(Z, np.broadcast_to(widths, len(sizes))[labels])
    X += offset * random.normal(size=(len(sizes), X.shape[1]))[labels]
    return X + 0.005 * random.normal(size=X.shape), Z, labels


CASES = {
    "Far apart": lambda: groups([500, 400, 300], 1),
    "Closer than neighbours": lambda: groups([500, 400, 300], 0.02),
    "Unequal, down to 20 rows": lambda: groups([900, 100, 40, 20], 1),
    "Twelve of 60 rows": lambda: groups([60] * 12, 1),
    "Half of a factor's range": lambda: groups([700, 400], 1, cover=0.5),
    "Unlike in shape": lambda: groups([500, 400, 300], 1, widths=[0.25, 0.35, 0.5]),
}


@pytest.mark.parametrize("case", CASES)
def test_aligned_groups(case, add_row):
    X, Z, labels = CASES[case]()
    start = time.process_time()
    model = iso.Disentangler(2, pieces="align", n_jobs=1).fit(X)
    seconds = time.process_time() - start
    linear = FastICA(random_state=0, max_iter=1000).fit_transform(PCA(2).fit_transform(X))
    ours, pca = (iso.metrics.mcc(each, Z, "spearman") for each in (model.embedding_, linear))
    row = {
        "Groups": case,
        "Found": f"{model.piece_.max() + 1} of {labels.max() + 1}",
        "isofactor": f"{ours:.3f}",
        "Verdict": model.diagnostics_.verdict,
        "PCA": f"{pca:.3f}",
        "CPU seconds": f"{seconds:.1f}",
    }
    add_row("Aligned groups", row)
    assert model.piece_.max() == labels.max()
    assert ours >= 0.97
