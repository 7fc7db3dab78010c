"""``--known`` and ``--suggest``, from a table of spectra to concentrations."""

import json
import re
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

import isofactor as iso
from isofactor._cli import main

BANDS = np.arange(900, 1100, 5)


def spectra(n, seed):
    random = np.random.default_rng(seed)
    amounts = pd.DataFrame(random.random((n, 2)) * [50, 10], columns=["glucose", "ethanol"])
    peaks = np.exp(-(((BANDS - np.array([[960], [1020]])) / 40) ** 2)) * [[0.02], [0.07]]
    table = pd.DataFrame(amounts.to_numpy() @ peaks + random.normal(0, 0.003, (n, 40)), None, BANDS)
    return table.set_axis(pd.Index([f"S{row}" for row in range(n)], name="sample")), amounts


@pytest.fixture
def table(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    table, amounts = spectra(300, 0)
    table["glucose"] = np.where(np.arange(300) < 10, amounts.glucose, np.nan)
    table["ethanol"] = np.where(np.arange(300) % 40 == 39, amounts.ethanol, np.nan)
    return table


def fit(table, *flags, **written):
    table.to_csv("spectra.csv", **written)
    return main(["fit", "spectra.csv", "-d", "2", "-o", "out", *flags])


@pytest.mark.parametrize("written", [{}, {"sep": ";", "decimal": ","}, {"na_rep": "NA"}])
def test_fit_and_transform_write_values_and_their_spreads(table, written, capsys):
    assert fit(table, "--known", "glucose", "ethanol", **written) == 0
    assert "Known:    ethanol, R² 1.00" in capsys.readouterr().out
    new, amounts = spectra(50, 1)
    new.to_csv("new.csv", **written)
    assert main(["transform", "out", "new.csv", "-o", "new_out.csv"]) == 0
    for path, true in ("out/factors.csv", spectra(300, 0)[1]), ("new_out.csv", amounts):
        found = pd.read_csv(path)
        assert list(found)[-4:] == ["glucose", "glucose_sd", "ethanol", "ethanol_sd"]
        assert (found[list(true)] - true).abs().mean().lt(true.std() / 20).all()
    mean, sd = iso.load("out/model.npz").predict(new, return_std=True)
    np.testing.assert_allclose(found[["glucose", "ethanol_sd"]], np.c_[mean[:, 0], sd[:, 1]], 1e-4)
    assert main(["info", "out"]) == 0
    assert "Known:    glucose" in capsys.readouterr().out


def test_the_other_columns_aside_stay_in_the_report(table):
    assert fit(table.assign(site=["north", "south"] * 150), "--known", "glucose", "ethanol") == 0
    assert "<td>site</td>" in Path("out/report.html").read_text()


def test_a_wrong_value_is_named_by_its_id(table, capsys):
    table.loc["S4", "glucose"] = 4000
    assert fit(table, "--known", "glucose", "ethanol") == 0
    assert '"glucose" is 4000 in row S4' in capsys.readouterr().err
    assert "is 4000 in row 4," in Path("out/report.html").read_text()


@pytest.mark.parametrize("role", ["--known", "--aside"])
def test_suggestions_are_those_of_the_model(table, role, capsys):
    assert fit(table, role, "glucose", "ethanol", "--suggest", "5", "--json") == 0
    rows = iso.suggest_rows(iso.load("out/model.npz"), 5)
    assert json.loads(capsys.readouterr().out)["suggested"] == list(table.index[rows])


def test_a_known_column_keeps_clear_of_the_other_outputs(table):
    assert fit(table.rename(columns={"glucose": "score"}), "--known", "score", "ethanol") == 0
    found = pd.read_csv("out/factors.csv")
    assert found.score.max() <= 0 < found.known_score.mean()
    assert "known_score_sd" in found


@pytest.mark.parametrize(
    ("name", "message"),
    [("glucos", 'no column "glucos"'), ("rare", "known for 2 row"), ("same", "no scale")],
)
def test_bad_columns_are_refused(table, name, message, capsys):
    table = table.assign(rare=table.glucose[:2], same=table.glucose * 0 + 7)
    assert fit(table, "--aside", "glucose", "ethanol", "rare", "same", "--known", name) == 1
    assert message in capsys.readouterr().err


def test_the_report_draws_left_out_predictions_and_wavelengths(table):
    assert fit(table, "--known", "glucose", "ethanol") == 0
    page = Path("out/report.html").read_text()
    paths = re.findall(r'<path d="([^"]*)" class="mean points"', page)
    dots = [np.array(re.findall(r"M(\d+) (\d+)", path), float) for path in paths]
    assert list(map(len, dots)) == [10, 7]
    assert all(np.corrcoef(own.T)[0, 1] < -0.99 for own in dots)  # The page's y runs downwards.
    assert page.count(">Share by column") == 2
    assert fit(table.add_prefix("band "), "--known", "band glucose", "band ethanol", "--force") == 0
    assert ">Share by column" not in Path("out/report.html").read_text()
