"""Real measurements with recorded factors, beside PCA, Isomap and UMAP."""

from collections import Counter

import numpy as np
import pytest
from sklearn.decomposition import PCA, FastICA
from sklearn.impute import SimpleImputer
from sklearn.manifold import Isomap

import isofactor as iso
import real_data
from real_score import mixed_mcc

pytestmark = pytest.mark.filterwarnings("ignore")

# What the owner of each set knows without its factors. A file's batches are passed as well.
TUNED_ON = {
    "yale_b": {},
    "rti_icon": {},
    "wifi_theatre": {"missing": "fill"},
    "ble_rssi": {"missing": "fill"},
    "gas_sensors": {},
    "nir_mash": {},
    "circadian": {"periodic": 1},
    "cell_cycle": {"periodic": 1},
    "hrtf": {"view": "spectrum"},
    "alanine": {"view": "points"},
}
# The first two are recordings, whose order in time is not used.
NOT_TUNED_ON = {
    "head_direction": {"periodic": 1},
    "place_cells": {},
    "car_turntable": {"periodic": 1},
}
FACTS = TUNED_ON | NOT_TUNED_ON
RESAMPLES, RESAMPLED_SHARE = 3, 0.9


def umap(width):
    return pytest.importorskip("umap").UMAP(n_components=width, random_state=0)


PEERS = {
    "PCA": lambda width: PCA(width, random_state=0),
    "Isomap": lambda width: Isomap(n_components=width, n_neighbors=12),
    "UMAP": umap,
}


@pytest.fixture
def load(pytestconfig):
    return lambda name: real_data.measurements(pytestconfig.getoption("--real-data"), name)


def fitted(name, case):
    """The score, the verdict and the view. A refusal scores 0."""
    model = iso.Disentangler(case.Z.shape[1], **FACTS[name])
    try:
        model.fit(case.X, batch=case.batch)
    except ValueError:
        return 0.0, "refused", "none"
    score = mixed_mcc(model.embedding_, model.periodic_, case.Z, case.is_angle)
    return score, model.diagnostics_.verdict, model.view_


def peer_score(peer, case):
    width = case.Z.shape[1] + int(case.is_angle.sum())
    table = SimpleImputer().fit_transform(case.X.reshape(len(case.X), -1).astype(np.float64))
    embedding = PEERS[peer](width).fit_transform(table).astype(np.float64)
    found = FastICA(random_state=0, tol=1e-8, max_iter=2000).fit_transform(embedding)
    return mixed_mcc(found, np.zeros(width, bool), case.Z, case.is_angle)


def compared(name, case):
    """Each contender's score, and the table's row."""
    score, verdict, view = fitted(name, case)
    peers = {peer: peer_score(peer, case) for peer in PEERS}
    facts = [f"`{key}={value!r}`".replace("'", '"') for key, value in FACTS[name].items()]
    row = {
        "Case": name,
        "Rows": f"{len(case.X):,}",
        "Factors": case.Z.shape[1],
        "Facts given": ", ".join(facts + ["`batch`"] * (case.batch is not None)),
        "isofactor": f"{score:.2f}",
        "Verdict": verdict,
        "View": view,
    }
    return {"isofactor": score} | peers, row | {peer: f"{s:.2f}" for peer, s in peers.items()}


def test_ten_cases(load, add_row):
    scores = {}
    for name, case in {name: load(name) for name in TUNED_ON}.items():
        scores[name], row = compared(name, case)
        add_row("Real measurements", row)
    means = {who: np.mean([own[who] for own in scores.values()]) for who in ("isofactor", *PEERS)}
    add_row("Real measurements", {"Case": "**Mean**"} | {k: f"{v:.3f}" for k, v in means.items()})
    behind = {name: max(s["PCA"], s["Isomap"]) - s["isofactor"] for name, s in scores.items()}
    assert means["isofactor"] >= 0.77
    assert {name: gap for name, gap in behind.items() if gap > 0.05} == {}


@pytest.mark.parametrize("name", NOT_TUNED_ON)
def test_cases_not_tuned_on(load, add_row, name):
    scores, row = compared(name, load(name))
    add_row("Real measurements, not tuned on", row)
    assert row["Verdict"] != "trusted" or scores["isofactor"] >= 0.9


@pytest.mark.parametrize("name", TUNED_ON)
def test_resamples(load, add_row, name):
    case, rng = load(name), np.random.default_rng(0)
    n = len(case.X)
    score, _, view = fitted(name, case)
    subsets = [np.sort(rng.permutation(n)[: round(RESAMPLED_SHARE * n)]) for _ in range(RESAMPLES)]
    scores, verdicts, views = zip(*(fitted(name, case.take(rows)) for rows in subsets), strict=True)
    counts = Counter(views)
    row = {
        "Case": name,
        "All rows": f"{score:.2f}",
        "Resamples": f"{min(scores):.2f} to {max(scores):.2f}",
        "View": view,
        "Same view": f"{counts.pop(view, 0)} of {RESAMPLES}",
        "Other views": ", ".join(counts),
    }
    add_row(f"Real measurements, {RESAMPLED_SHARE:.0%} resamples", row)
    assert "refused" not in verdicts
