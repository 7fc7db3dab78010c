"""``--time`` and ``--lags``."""

from pathlib import Path

import numpy as np
import pandas as pd
import pytest

from isofactor._cli import main
from made_recordings import noisy_billiard, oscillator, phase_agreement, score

X, Z = noisy_billiard(1200, noise=0.1)
LOG = pd.DataFrame(X.round(4)).add_prefix("sensor")
CLOCK = pd.date_range("2024-10-27", periods=1200, freq="min", tz="Europe/Berlin").astype(str)
NAMED = ["-d", "2", "--method", "geodesic", "-k", "12", "--jobs", "1", "--quiet"]


def factors(path):
    return pd.read_csv(path).filter(like="factor_").to_numpy()


def test_a_column_of_dates_in_any_order(capsys):
    order = np.random.default_rng(0).permutation(1200)
    LOG.assign(when=CLOCK).iloc[order].to_csv("log.csv", index=False)
    LOG.assign(when=CLOCK).to_csv("sorted.csv", index=False)
    LOG.to_csv("bare.csv", index=False)
    assert main(["fit", "log.csv", "--time", "when", "-o", "out", *NAMED]) == 0
    found = factors("out/factors.csv")
    assert score(found, Z[order]) > 0.95
    assert main(["transform", "out", "sorted.csv", "-o", "again.csv"]) == 0
    np.testing.assert_allclose(factors("again.csv")[order], found, atol=1e-4)
    assert main(["transform", "out", "bare.csv", "-o", "no.csv"]) != 0
    assert "needs --time for new rows" in capsys.readouterr().err


@pytest.mark.parametrize("header", [True, False])
def test_the_phase_of_a_file_with_one_column(header):
    (x, phase), (later, later_phase) = oscillator(600), oscillator(200, seed=1)
    for name, values in (("x.csv", x), ("later.csv", later)):
        pd.DataFrame(values, columns=["volts"]).to_csv(name, index=False, header=header)
    assert main(["fit", "x.csv", "--time", "rows", "--lags", "auto", "-d", "1", "-o", "out"]) == 0
    assert main(["transform", "out", "later.csv", "-o", "later-factors.csv"]) == 0
    found = np.vstack([factors("out/factors.csv"), factors("later-factors.csv")])
    assert phase_agreement(found, np.r_[phase, later_phase]) > 0.97


@pytest.mark.parametrize(
    ("cell", "fault"),
    [(CLOCK[3], "repeats that of an earlier row"), ("", "is missing"), ("noon", '"noon"')],
)
def test_a_bad_time_is_named_by_its_line(capsys, cell, fault):
    table = LOG.assign(when=[*CLOCK[:7], cell, *CLOCK[8:]]).to_csv(index=False)
    Path("log.csv").write_text(f"# Logger 2\n{table}")
    assert main(["fit", "log.csv", "--time", "when", "-o", "out", *NAMED]) != 0
    message = capsys.readouterr().err
    assert fault in message


def test_lags_need_times(capsys):
    LOG.to_csv("log.csv", index=False)
    assert main(["fit", "log.csv", "--lags", "2", "-o", "out"]) != 0
    assert "--lags needs --time" in capsys.readouterr().err
