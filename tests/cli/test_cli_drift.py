"""What `isofactor transform` says about how new rows differ from those of the fit."""

import json

import numpy as np
import pandas as pd
import pytest

import isofactor as iso
from isofactor._cli import main
from isofactor._numerics.baseline import Baseline
from made_counts import make_counts

QUICK = ["-d2", "--method=geodesic", "-k12", "--jobs=1", "--quiet"]
NAMES = ["temp", "flow", "load", "lift", "tilt", "sway", "hum", "glow"]


def log(n=500, seed=0):
    """Eight sensors, each a noisy curve of two causes. "glow" is dark for half of the first."""
    random = np.random.default_rng(seed)
    u, v = random.random((2, n))
    curves = [20 + 3 * u + v, 2 * v - u, u**2, np.sin(2 * v), u - 0.5, u * v, np.cos(2 * u)]
    readings = np.column_stack(curves) + 0.01 * random.normal(size=(n, 7))
    return pd.DataFrame(np.c_[readings, np.maximum(u - 0.4, 0)], columns=NAMES)


@pytest.fixture(scope="module")
def model(tmp_path_factory):
    folder = tmp_path_factory.mktemp("drift")
    log().to_csv(folder / "log.csv", index=False)
    assert main(["fit", str(folder / "log.csv"), "-o", str(folder), "--missing=fill", *QUICK]) == 0
    return folder / "model.npz"


@pytest.fixture
def said(capsys):
    def transform(model, rows):
        if isinstance(rows, pd.DataFrame):
            rows.to_csv(name := "new.csv", index=False)
        else:
            np.save(name := "new.npy", rows)
        capsys.readouterr()
        assert main(["transform", str(model), name, "-o", "f.csv", "--force", "--json"]) == 0
        out, err = capsys.readouterr()
        return json.loads(out)["drift"], json.loads(out)["moved"], err

    return transform


def changed(**changes):
    return log(seed=1).assign(**changes)


@pytest.mark.parametrize("n", [1, 12, 500])
def test_rows_of_the_same_kind_get_no_word(model, said, n):
    assert said(model, log(n, seed=1)) == ("none", [], "")


def test_gaps_and_a_few_wild_cells_are_no_drift(model, said):
    rows = log(seed=1)
    rows.loc[::3, "temp"], rows.loc[:1, "flow"] = np.nan, -999
    assert said(model, rows)[:2] == ("none", [])


def test_a_part_of_the_known_range_is_no_drift_though_a_column_rests_there(model, said):
    kind, _, err = said(model, log(1500, seed=1).query("glow == 0"))
    assert kind == "elsewhere"
    assert "drift" not in err


@pytest.mark.parametrize("part", ["temp > 0", "glow > 0.1"], ids=["whole", "part"])
def test_slight_drift_names_its_columns_worst_first(model, said, part):
    rows = changed(lift=lambda t: t.lift + 0.1, load=lambda t: t.load - 0.18).query(part)
    kind, columns, err = said(model, rows)
    assert (kind, columns[:2]) == ("slight", ["load", "lift"])
    assert "slight drift" in err
    assert '"load" (-0.' in err
    assert "unit" not in err


@pytest.mark.parametrize(
    ("column", "change", "words"),
    [
        ("temp", lambda x: 1000 * x, "about 1,000 times as large"),
        ("temp", lambda x: x + 273.15, "a median of 295."),
        ("temp", lambda x: 1.8 * x + 32, "a median of 71."),
        ("tilt", np.degrees, "times as large"),
        ("tilt", lambda x: x / 1000, "about 0.00"),
        ("load", lambda x: 0 * x + 0.25, "always 0.25"),
    ],
    ids=["milli", "kelvin", "fahrenheit", "degrees", "kilo", "stuck"],
)
def test_another_unit_is_told_from_drift(model, said, column, change, words):
    kind, columns, err = said(model, changed(**{column: lambda t: change(t[column])}))
    assert (kind, columns) == ("units", [column])
    assert "unit error" in err
    assert words in err
    assert "drift" not in err


def test_a_smaller_unit_is_noticed_on_a_part_of_the_range(model, said):
    rows = log(3000, seed=1).query("hum > 0.8")
    kind, columns, _ = said(model, rows.assign(hum=rows.hum / 1000))
    assert (kind, columns[0]) == ("units", "hum")


def test_one_row_in_another_unit_is_noticed(model, said):
    assert said(model, changed(temp=lambda t: 1000 * t.temp)[:1])[:2] == ("units", ["temp"])


@pytest.mark.filterwarnings("ignore::isofactor.VerdictWarning")
@pytest.mark.parametrize(
    ("view", "kind"), [("raw", "units"), ("rank", "units"), ("cosine", "none")]
)
def test_a_common_gain_is_a_fault_unless_the_view_takes_it_out(said, view, kind):
    fitted = iso.Disentangler(method="geodesic", n_neighbors=12, view=view, n_jobs=1)
    iso.save(fitted.fit(log() + 2), "saved.npz")
    assert said("saved.npz", 100 * (log(seed=1) + 2))[0] == kind


def test_images_are_compared_as_a_whole(said):
    images = iso.datasets.make_shapes_xy(300, size=10, blur=1)[0].reshape(-1, 10, 10)
    np.save("images.npy", images[:200])
    assert main(["fit", "images.npy", "-o", "out", *QUICK]) == 0
    assert said("out", images[200:])[0] == "none"
    assert said("out", 255 * images[200:])[:2] == ("units", ["the values"])


def test_deeper_counts_are_no_drift_and_a_changed_gene_is_named(said):
    cells = pd.DataFrame(make_counts(500)[0].toarray()).add_prefix("g")
    cells[:300].to_csv("cells.csv", index=False)
    assert main(["fit", "cells.csv", "-o", "out", "--counts", *QUICK]) == 0
    assert said("out", 3 * cells[300:])[0] == "none"
    assert said("out", cells[300:].assign(g7=lambda t: t.g7 + 100))[1][0] == "g7"


def test_a_model_that_kept_no_columns_still_says_that_rows_are_far(model, said):
    earlier = iso.load(model)
    earlier._baseline = None
    iso.save(earlier, "earlier.npz")
    assert said("earlier.npz", changed(temp=lambda t: 1000 * t.temp))[:2] == ("far", [])


def test_a_baseline_skips_gaps_and_clips_wild_cells():
    values = np.random.default_rng(0).normal(size=(1001, 3))
    values[::2, 1], values[:, 2], values[0, 0] = np.nan, np.nan, 1e9
    baseline = Baseline.of(values)
    np.testing.assert_allclose(baseline.median[:2], np.nanmedian(values[:, :2], 0), atol=0.01)
    np.testing.assert_allclose(baseline.deviation, [1, 1, 0], atol=0.07)
    assert baseline.count.tolist() == [1001, 500, 0]
