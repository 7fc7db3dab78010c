"""The field's own benchmarks, told only the numbers of factors and of angles."""

import time

import numpy as np
import pytest

import isofactor as iso
from real_data import located
from real_score import mixed_mcc
from real_sets import DSPRITES, SCENES

pytestmark = pytest.mark.filterwarnings("ignore::isofactor.VerdictWarning")

SECONDS_FOR_5000 = 30


@pytest.fixture
def stored(pytestconfig):
    def load(name):
        with np.load(located(pytestconfig.getoption("--real-data"), name)) as arrays:
            return arrays["X"], arrays["Z"]

    return load


@pytest.fixture
def scores(add_row):
    """The fit's MCC, and for each true factor the score of the found one that follows it best."""

    def measure(title, X, Z, names, periodic, categorical):
        kinds = {"periodic": periodic, "categorical": categorical}
        start = time.perf_counter()
        found = iso.Disentangler(len(names), periodic=int(periodic.sum())).fit_transform(X)
        seconds = time.perf_counter() - start
        each = {
            name: iso.metrics.mcc(
                found, Z[:, j], "spearman", **{kind: own[[j]] for kind, own in kinds.items()}
            )
            for j, name in enumerate(names)
        }
        each["MCC"] = iso.metrics.mcc(found, Z, "spearman", **kinds)
        each["DCI"] = iso.metrics.dci(found, Z, **kinds).disentanglement
        row = {name: f"{score:.3f}" for name, score in each.items()}
        add_row(title, row | {"Seconds": f"{seconds:.1f}"})
        assert seconds <= SECONDS_FOR_5000 * len(X) / 5000
        return each

    return measure


def test_dsprites(stored, scores):
    found = scores("dSprites", *stored("dsprites.npz"), **DSPRITES)
    assert min(found["x"], found["y"]) >= 0.99
    assert min(found["scale"], found["shape"]) >= 0.95


def test_scenes(scores):
    drawn = (iso.datasets.make_scenes(5000, random_state=seed) for seed in range(4))
    found = [scores("Scenes", X.reshape(-1, 32, 32, 3), Z, **SCENES) for X, Z in drawn]
    assert np.mean([own["MCC"] for own in found]) >= 0.88


def test_a_car_that_looks_alike_from_two_sides_is_right_or_in_doubt(stored, add_row):
    X, Z = stored("cars3d.npz")
    for car in np.unique(Z[:, 0]):
        rows = Z[:, 0] == car
        model = iso.Disentangler(2, periodic=1).fit(X[rows])
        score = mixed_mcc(model.embedding_, model.periodic_, Z[rows, 1:], np.array([True, False]))
        verdict = model.diagnostics_.verdict
        add_row("Cars3D", {"Car": int(car), "Score": f"{score:.3f}", "Verdict": verdict})
        assert score >= 0.9 or verdict != "trusted"
