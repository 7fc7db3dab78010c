"""The README, followed as it is written, leads from a table to calibrated factors."""

import re
import shlex
from pathlib import Path

import matplotlib.pyplot as plt
import numpy as np
import pandas as pd
import pytest

from isofactor._cli import main
from isofactor.datasets import make_gene_sets
from isofactor.metrics import mcc

README = (Path(__file__).parents[2] / "README.md").read_text(encoding="utf-8")


@pytest.fixture
def truth():
    X, Z = make_gene_sets(500, genes_per_factor=15)
    table = pd.DataFrame(X).add_prefix("band ").add_prefix("S", axis=0)
    table["glucose"] = np.where(np.arange(500) < 10, 50 * Z[:, 0], np.nan)
    table.to_csv("table.csv", index_label="sample")
    return Z


def assert_calibrated(glucose, sd, truth):
    errors = np.abs(glucose - 50 * truth[:, 0])
    assert errors.mean() < 1
    assert (errors < 1.65 * sd).mean() > 0.8


def test_the_command(truth):
    (line,) = re.findall(r"^isofactor (.*--known.*)", README, re.MULTILINE)
    assert main(shlex.split(line, comments=True)) == 0
    found = pd.read_csv("calibrated/factors.csv")
    assert mcc(found.filter(like="factor_"), truth, "spearman") > 0.97
    assert_calibrated(found["glucose"], found["glucose_sd"], truth)


def test_the_program(truth):
    plt.switch_backend("agg")
    exec(re.search(r"```python\n(.*?)```", README, re.DOTALL)[1], names := {})
    plt.close("all")
    assert mcc(names["model"].embedding_, truth, "spearman") > 0.97
    assert_calibrated(names["glucose"], names["sd"], truth)
