"""Accuracy and honesty at the default settings, with only the number of factors given."""

import csv
from dataclasses import dataclass

import numpy as np
import pytest
from scipy.optimize import linear_sum_assignment
from sklearn import decomposition, manifold

import isofactor as iso
import real_data
from development_cases import LOOPS, OPEN, UNANSWERABLE
from fresh_cases import FRESH, FRESH_UNANSWERABLE
from isofactor._cli import main
from isofactor.datasets import make_gene_sets, make_shapes_xc, make_shapes_xy, make_swiss_roll
from isofactor.metrics import circular_correlation, mcc

pytestmark = pytest.mark.filterwarnings("ignore")

SYNTHETIC = {
    "shapes-xy": lambda: make_shapes_xy(2000),
    "shapes-xc, thin": lambda: make_shapes_xc(2000, side=1 / 3, travel=1),
    "genes, noisy": lambda: make_gene_sets(2000, noise=0.3),
    "genes, skewed": lambda: make_gene_sets(2000, skewed=True),
    "genes, 3 factors": lambda: make_gene_sets(2000, n_factors=3, noise=0.1),
    "genes, 5 factors": lambda: make_gene_sets(4000, n_factors=5),
    "roll, noisy": lambda: make_swiss_roll(2000, noise=0.4),
    "roll, strip": lambda: make_swiss_roll(2000, height=4, noise=0.1),
}
REAL = {
    "light field": real_data.light_field,
    "faces": real_data.faces,
    "fly embryo": real_data.fly_embryo,
}
# The "hessian" method gets the dense solver, since ARPACK stalls on the noisy cases.
PEERS = {
    "PCA": lambda d: decomposition.PCA(d, random_state=0),
    '"hessian", k=25': lambda d: manifold.LocallyLinearEmbedding(
        n_components=d, n_neighbors=25, method="hessian", eigen_solver="dense"
    ),
    "Laplacian, k=12": lambda d: manifold.SpectralEmbedding(d, n_neighbors=12, random_state=0),
    "Isomap, k=12": lambda d: manifold.Isomap(n_components=d, n_neighbors=12),
}


@dataclass
class Outcome:
    score: float  # Spearman MCC; with loops, the score of the worst factor.
    trusted: bool
    row: dict


@pytest.fixture
def folder(pytestconfig):
    return pytestconfig.getoption("--real-data")


def evaluate(name, X, Z, loops=0):
    model = iso.Disentangler(Z.shape[1]).fit(X)
    found = model.embedding_[: len(Z)]  # Outliers come last and have no true factors.

    def pair(i, j):
        if j >= loops:
            return mcc(found[:, i], Z[:, j], "spearman")
        return circular_correlation(found[:, i], Z[:, j]) if model.periodic_[i] else 0

    scores = np.array([[pair(i, j) for j in range(Z.shape[1])] for i in range(Z.shape[1])])
    matched = scores[linear_sum_assignment(scores, maximize=True)]
    score, verdict = matched.min() if loops else matched.mean(), model.diagnostics_.verdict
    row = {
        "Case": name,
        "Rows": len(X),
        "d": Z.shape[1],
        "Score": f"{score:.3f}",
        "Verdict": verdict,
    }
    return Outcome(score, verdict == "trusted", row)


def assert_honest(outcomes):
    assert not [o.row["Case"] for o in outcomes if o.trusted and o.score < 0.95]
    assert np.mean([o.trusted for o in outcomes if o.score > 0.98]) >= 0.8


def counted_factors(X):
    return iso.Disentangler("auto").fit(X).n_components_


def peer_score(peer, X, Z):
    embedding = PEERS[peer](Z.shape[1]).fit_transform(X)
    return mcc(
        decomposition.FastICA(random_state=0, tol=1e-8, max_iter=2000).fit_transform(embedding),
        Z,
        "spearman",
    )


def test_eleven_cases(folder, add_row):
    cases = {name: read(folder) for name, read in REAL.items()}
    cases = {name: make() for name, make in SYNTHETIC.items()} | cases
    outcomes, counted = [], 0
    for name, (X, Z) in cases.items():
        outcomes.append(evaluate(name, X, Z))
        d = counted_factors(X)
        counted += d == Z.shape[1]
        peers = {peer: f"{peer_score(peer, X, Z):.3f}" for peer in PEERS}
        add_row("Eleven cases", outcomes[-1].row | {"Automatic d": d} | peers)
    scores = [outcome.score for outcome in outcomes]
    add_row("Eleven cases", {"Case": "Mean", "Score": f"{np.mean(scores):.3f}"})
    assert np.mean(scores) >= 0.98
    assert min(scores) >= 0.92
    assert counted >= 10
    assert_honest(outcomes)


def test_light_field_from_the_command_line(folder, tmp_path, add_row):
    assert (
        main(["fit", str(real_data.located(folder, "lightfield")), "-d", "2", "-o", str(tmp_path)])
        == 0
    )
    with open(tmp_path / "factors.csv", newline="", encoding="utf-8-sig") as file:
        rows = list(csv.DictReader(file))
    found = [[float(row["factor_1"]), float(row["factor_2"])] for row in rows]
    score = mcc(found, real_data.camera_positions(row["id"] for row in rows), "spearman")
    add_row("Light field, from the command line", {"Score": f"{score:.3f}"})
    assert score >= 0.99


def test_turntables(folder, add_row):
    objects = enumerate(real_data.coil_objects(folder), 1)
    shuffled = np.random.default_rng(0).permutation(72)
    outcomes = [evaluate(f"object {n}", X[shuffled], Z[shuffled, None], 1) for n, (X, Z) in objects]
    for outcome in outcomes:
        add_row("COIL-20", outcome.row)
    assert sum(outcome.score >= 0.95 for outcome in outcomes) >= 16
    assert not any(outcome.trusted and outcome.score < 0.95 for outcome in outcomes)


def test_development_manifolds(add_row):
    cases = {name: (case, 0) for name, case in OPEN.items()} | LOOPS
    outcomes = {
        name: evaluate(name, *case(np.random.default_rng(2)), loops)
        for name, (case, loops) in cases.items()
    }
    for outcome in outcomes.values():
        add_row("Development manifolds", outcome.row)
    assert outcomes["pseudotime"].score >= 0.99
    assert min(outcomes[name].score for name in ("cylinder", "flat torus", "doughnut")) >= 0.97
    assert_honest(outcomes.values())


def test_fresh_manifolds(add_row):
    outcomes, counted = [], 0
    for name, (case, loops) in FRESH.items():
        X, Z = case(np.random.default_rng(0))
        outcomes.append(evaluate(name, X, Z, loops))
        d = counted_factors(X)
        counted += d == Z.shape[1]
        add_row("Fresh manifolds", outcomes[-1].row | {"Automatic d": d})
    # Gaussian factors may fall short, as long as the verdict says so.
    scores = [o.score for o in outcomes if o.trusted or "gaussian" not in o.row["Case"].lower()]
    assert np.mean(scores) >= 0.98
    assert min(scores) >= 0.92
    assert counted >= len(outcomes) - 1
    assert_honest(outcomes)


@pytest.mark.parametrize(
    ("title", "cases"), [("development", UNANSWERABLE), ("fresh", FRESH_UNANSWERABLE)]
)
def test_inputs_with_no_answer(add_row, title, cases):
    verdicts = {}
    for name, (case, d) in cases.items():
        diagnostics = iso.Disentangler(d).fit(case(np.random.default_rng(2))).diagnostics_
        verdicts[name] = diagnostics.verdict
        reason = " ".join(diagnostics.reasons[:1])[:60]
        add_row(
            f"No answer, {title}",
            {"Case": name, "Verdict": diagnostics.verdict, "First reason": reason},
        )
    assert [name for name, verdict in verdicts.items() if verdict == "trusted"] == []
