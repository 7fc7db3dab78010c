"""What starts quickly does so because it leaves the slow libraries alone."""

import subprocess
import sys

import numpy as np
import pandas as pd
import pytest

import isofactor as iso

SLOW = {"matplotlib", "scipy.stats", "sklearn"}
COMMAND = "from isofactor._cli import main; assert main({}) == 0"


def loaded_by(code):
    program = f"{code}; import sys; print(*sys.modules, file=sys.stderr)"
    run = subprocess.run([sys.executable, "-c", program], capture_output=True, text=True)
    assert run.returncode == 0, run.stderr
    return set(run.stderr.split())


@pytest.mark.parametrize("words", [["--help"], ["fit", "--help"]])
def test_help_loads_no_numerical_library(words):
    assert not loaded_by(COMMAND.format(words)) & {"numpy", *SLOW}


def test_a_stage_loads_no_estimator():
    loaded = loaded_by("import isofactor; isofactor.knn_graph([[0, 1], [2, 3], [5, 5]], 1)")
    assert "numpy" in loaded
    assert not loaded & {"pandas", *SLOW}


@pytest.mark.filterwarnings("ignore::UserWarning")
def test_transform_predicts_known_values_without_an_estimator():
    X, truth = iso.datasets.make_swiss_roll(300)
    frame, heights = pd.DataFrame(X, columns=list("xyz")), pd.Series(truth[:12, 1], name="height")
    inner = iso.Disentangler(2, method="ltsa", n_neighbors=12)
    model = iso.Calibrator(inner).fit(frame, heights.reindex(frame.index))
    iso.save(model, "model.npz")
    frame[:1].to_csv("row.csv", index=False)
    assert (
        not loaded_by(COMMAND.format(["transform", "model.npz", "row.csv", "-o", "f.csv"])) & SLOW
    )
    np.testing.assert_allclose(pd.read_csv("f.csv")["height"], model.predict(frame[:1]))
