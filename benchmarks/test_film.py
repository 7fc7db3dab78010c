"""A filmed pendulum, from the MP4 to its factors with no flag."""

import json
import time

import numpy as np
import pandas as pd
from scipy.stats import spearmanr

import isofactor as iso
from isofactor._cli import main
from real_data import located


def mean_column_of_red(frame):
    red, green, blue = np.moveaxis(frame.astype(np.int16), -1, 0)
    return np.nonzero(red - np.maximum(green, blue) > 50)[1].mean()


def test_the_position_of_a_pendulum(pytestconfig, tmp_path, capsys, add_row):
    film = located(pytestconfig.getoption("--real-data"), "pendulum.mp4")
    start = time.process_time()
    assert main(["fit", str(film), "-o", str(tmp_path), "--json"]) == 0
    seconds, summary = time.process_time() - start, json.loads(capsys.readouterr().out)
    position = [mean_column_of_red(frame) for frame in iso.read(film).values]
    factors = pd.read_csv(tmp_path / "factors.csv").filter(like="factor_")
    score = max(abs(spearmanr(factors[name], position).statistic) for name in factors)
    row = {name: summary[name] for name in ("n_components", "view", "method", "verdict")}
    add_row("A filmed pendulum", {"Spearman": f"{score:.4f}", **row, "CPU s": f"{seconds:.0f}"})
    assert score >= 0.99
