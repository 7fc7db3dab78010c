import warnings

import numpy as np
import pytest

import isofactor as iso
from isofactor.datasets import make_gene_sets, make_swiss_roll

N = 1000


def bent(u, v):
    """Wraps the plane round a cylinder without stretching it."""
    radius = np.ptp(u) / 3
    return np.c_[radius * np.cos(u / radius), radius * np.sin(u / radius), v]


def hemisphere(rng):
    points = rng.standard_normal((N, 3))
    points[:, 2] = np.abs(points[:, 2])
    return points / np.linalg.norm(points, axis=1, keepdims=True)


def disc(rng):
    points = rng.uniform(-1, 1, (N + 300, 2))
    return bent(*points[np.hypot(*points.T) < 1].T)


def fork(rng):
    return np.eye(3)[rng.integers(3, size=N)] * rng.random((N, 1)) + rng.normal(0, 0.01, (N, 3))


def barely_linked(rng):
    points = rng.random((400, 2))
    points[::2, 0] += 1.25
    return points


# The input, the number of factors asked for, and what the user must be told.
UNANSWERABLE = {
    "noise": (lambda rng: rng.standard_normal((600, 25)), 2, "noise"),
    "curved surface": (hemisphere, 2, "curved"),
    "branches": (fork, 1, "branch"),
    "missing corners": (disc, 2, "alike in every direction"),
    "equal Gaussians": (lambda rng: bent(*rng.standard_normal((2, N))), 2, "Gaussian"),
    "too few factors": (lambda rng: rng.random((N, 3)) * [3, 2, 1.5], 2, "try n_components=3"),
    "too many factors": (lambda _: make_gene_sets(N, noise=0.05)[0], 3, "try n_components=2"),
    "too few rows": (lambda rng: rng.random((30, 2)), 2, "too few"),
}


def test_the_causes_behind_a_shear_or_a_gap_are_found():
    square, parted = (
        np.random.default_rng(0).random((N, 2)),
        barely_linked(np.random.default_rng(0)),
    )
    for X, causes in ((bent(*(square @ [[1, 0.6], [0, 1]]).T), square), (parted, parted)):
        assert iso.metrics.mcc(iso.Disentangler(2).fit_transform(X), causes, "spearman") > 0.98


@pytest.mark.parametrize("case", UNANSWERABLE)
def test_says_why_there_is_no_answer(case):
    make, d, advice = UNANSWERABLE[case]
    with pytest.warns(iso.VerdictWarning, match=advice):
        model = iso.Disentangler(d).fit(make(np.random.default_rng(0)))
    assert model.diagnostics_.verdict in ("doubtful", "failed")
    assert any(advice in reason for reason in model.diagnostics_.reasons)
    assert np.isfinite(model.embedding_).all()


@pytest.mark.parametrize("settings", [{}, {"method": "ltsa", "n_neighbors": 12}])
@pytest.mark.parametrize("make", [make_swiss_roll, make_gene_sets])
def test_trusts_a_good_fit_quietly(make, settings):
    with warnings.catch_warnings():
        warnings.simplefilter("error")
        diagnostics = iso.Disentangler(**settings).fit(make(1500)[0]).diagnostics_
    assert (diagnostics.verdict, diagnostics.reasons) == ("trusted", [])
    assert min(diagnostics.confidence) > 0.97


def test_a_wrong_method_on_good_data_fails():
    X, Z = make_swiss_roll(1500)
    with pytest.warns(iso.VerdictWarning):
        model = iso.Disentangler(method="lem", n_neighbors=12).fit(X)
    assert iso.metrics.mcc(model.embedding_, Z, "spearman") < 0.7
    assert model.diagnostics_.verdict == "failed"
    assert 'method="auto"' in model.diagnostics_.reasons[-1]


def test_the_worst_piece_sets_the_verdict():
    good = make_swiss_roll(1500)[0]
    bad = 10 * hemisphere(np.random.default_rng(0)) + 500
    with pytest.warns(iso.VerdictWarning):
        diagnostics = iso.Disentangler(pieces="each").fit(np.vstack([good, bad])).diagnostics_
    assert diagnostics.verdict != "trusted"
    assert all(reason.startswith(("Piece 1: ", "Piece 1, ")) for reason in diagnostics.reasons)


DEGENERATE = {
    "one-hot rows": np.eye(70),
    "a straight line": np.outer(np.arange(200.0), [1, 2, 3]),
    "five rows": np.random.default_rng(0).random((5, 4)),
    "a constant column": np.c_[np.random.default_rng(0).random(150), np.ones(150)],
    "bits": np.random.default_rng(0).random((300, 14)) < 0.5,
}


@pytest.mark.filterwarnings("error::RuntimeWarning")
@pytest.mark.parametrize("case", DEGENERATE)
def test_degenerate_data_get_a_verdict_and_finite_figures(case):
    with pytest.warns(iso.VerdictWarning):
        model = iso.Disentangler().fit(DEGENERATE[case])
    assert np.isfinite(model.embedding_).all()
    assert np.isfinite([value or 0 for value in model.diagnostics_.measurements.values()]).all()


@pytest.mark.parametrize("seed", range(3))
@pytest.mark.parametrize("width", [10, 40])
def test_noise_fails_and_is_named(seed, width):
    with pytest.warns(iso.VerdictWarning, match="failed. The factors explain little"):
        iso.Disentangler().fit(np.random.default_rng(seed).standard_normal((400, width)))


def test_one_column_fails_only_if_it_is_gaussian():
    rng = np.random.default_rng(0)
    assert iso.Disentangler(1).fit(rng.random((600, 1))).diagnostics_.verdict == "trusted"
    with pytest.warns(iso.VerdictWarning, match="failed. The factors explain little"):
        iso.Disentangler(1).fit(rng.standard_normal((600, 1)))


def test_a_transposed_table_gets_a_hint():
    with pytest.warns(iso.VerdictWarning, match="transpose"):
        iso.Disentangler().fit(make_gene_sets(300, genes_per_factor=10)[0].T)


def test_a_reason_that_pieces_share_is_given_once():
    squares = np.random.default_rng(0).random((60, 2)) + np.repeat([[0], [50]], 30, axis=0)
    with pytest.warns(iso.VerdictWarning, match="Pieces 0, 1: 30 distinct samples are too few"):
        iso.Disentangler(pieces="each").fit(squares)
