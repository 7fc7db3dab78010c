"""The tutorials run as written, and find the factors that they promise."""

import re
import shlex
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

from isofactor._cli import main
from isofactor.datasets import make_gene_sets, make_recording, make_shapes_xc
from isofactor.metrics import mcc

DOCS = Path(__file__).parents[2] / "docs"


def follow(page):
    text = (DOCS / f"tutorial-{page}.md").read_text()
    for language, code in re.findall(r"```(\w+)\n(.*?)```", text, re.DOTALL):
        if language == "python":
            exec(code, {})
        else:
            program, *arguments = shlex.split(code)
            assert (program, main(arguments)) == ("isofactor", 0)


@pytest.mark.parametrize(
    ("page", "out", "make"),
    [("images", "picture-factors", make_shapes_xc), ("expression", "cell-factors", make_gene_sets)],
)
def test_a_tutorial(page, out, make):
    follow(page)
    found = pd.concat(map(pd.read_csv, [f"{out}/factors.csv", f"new-{out}.csv"]))
    factors = found.filter(like="factor_")
    assert mcc(factors, make(len(found))[1], "spearman") > 0.97
    assert factors.shape[1] == 2


def test_the_sensor_log():
    follow("sensor-log")
    truth = make_recording(5760)[1]
    days = [np.delete(truth[:2880], np.s_[1200:1320], axis=0), truth[2880:]]
    found = [pd.read_csv(name) for name in ("monday/factors.csv", "tuesday-factors.csv")]
    assert mcc(pd.concat(found).filter(like="factor_"), np.vstack(days), "spearman") > 0.97


def test_from_spectra_to_concentrations():
    follow("spectra")
    found, true = pd.read_csv("concentrations.csv", index_col="id"), pd.read_csv("lab.csv")[300:]
    for name in "glucose", "ethanol":
        errors = np.abs(found[name].to_numpy() - true[name])
        assert errors.mean() < true[name].std() / 20
        assert (errors < 1.65 * found[f"{name}_sd"].to_numpy()).mean() > 0.8
