"""What the second release stored, by store_models.py. The files are never written again."""

import json
import pickle
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from released_results import attributes, outputs
from sklearn.base import clone

import isofactor as iso
from isofactor._cli import main

pytestmark = pytest.mark.filterwarnings("ignore::sklearn.exceptions.InconsistentVersionWarning")

STORED = Path(__file__).with_name("format_2")
with np.load(STORED / "results.npz") as _file:
    RESULTS = dict(_file)
DESCRIBED = json.loads(RESULTS["described"].item())
FILES = [path.name for name in DESCRIBED for path in sorted(STORED.glob(f"{name}.*"))]


@pytest.fixture(autouse=True)
def beside_the_network(monkeypatch):
    """The model with a network as its view names it without a path."""
    monkeypatch.chdir(STORED)


def opened(file):
    path = STORED / file
    return pickle.loads(path.read_bytes()) if path.suffix == ".pickle" else iso.load(path)


def assert_holds(found, stored):
    """Later releases may add attributes and fields."""
    if isinstance(stored, dict):
        for key, entry in stored.items():
            assert_holds(found[key], entry)
    else:
        np.testing.assert_equal(found, stored)


def assert_gives_stored_results(model, file):
    name = file.split(".")[0]
    stored = {key.split("/")[1]: RESULTS[key] for key in RESULTS if key.startswith(f"{name}/")}
    rows, described = stored.pop("rows"), dict(DESCRIBED[name])
    labels = {key: stored.pop(key) for key in ("batch", "time") if key in stored}
    if (columns := described.pop("columns")) is not None:
        rows = pd.DataFrame(rows, columns=columns)
    if file == "seeded.npz":  # A file holds no generator.
        described["random_state"] = None
    for key, found in outputs(model, rows, labels).items():
        np.testing.assert_allclose(found, stored.pop(key), 1e-4, 1e-4, err_msg=key)
    arrays, others = attributes(model)
    assert_holds(arrays, stored)
    assert_holds(others, described)


@pytest.mark.parametrize("file", FILES)
def test_a_stored_model_gives_its_stored_results(file):
    assert_gives_stored_results(opened(file), file)


@pytest.mark.parametrize("file", FILES)
def test_a_stored_model_can_be_stored_again_and_cloned(file, tmp_path):
    model = opened(file)
    assert_gives_stored_results(pickle.loads(pickle.dumps(model)), file)
    assert clone(model).get_params().keys() == model.get_params().keys()
    if (saved := file.split(".")[0] + ".npz") in FILES:
        iso.save(model, tmp_path / "again.npz")
        assert_gives_stored_results(iso.load(tmp_path / "again.npz"), saved)


@pytest.mark.parametrize("file", ["table-file.pickle", "table-file.npz"])
def test_a_stored_model_reads_a_table_as_it_read_its_own(file, tmp_path):
    labels = {key: RESULTS[f"table-file/{key}"] for key in ("batch", "time")}
    table = pd.DataFrame(RESULTS["table-file/rows"]).add_prefix("g").iloc[:, ::-1]
    table.assign(**labels, note="x").to_csv(tmp_path / "new.csv", sep=";", index=False)
    iso.save(opened(file), tmp_path / "model.npz")
    model, rows, out = (str(tmp_path / name) for name in ("model.npz", "new.csv", "out.csv"))
    assert main(["transform", model, rows, "-o", out, "--quiet"]) == 0
    found = pd.read_csv(out)[["factor_1", "factor_2"]]
    np.testing.assert_allclose(found, RESULTS["table-file/factors"], atol=1e-4)


def test_other_pickled_objects():
    others = opened("others.pickle")
    as_released = iso.Disentangler(3, view=["log", "auto"], pieces="raise")
    assert others["unfitted"].get_params() == as_released.get_params()
    assert others["diagnostics"] == opened("advice.npz").diagnostics_
    assert others["diagnostics"].advice == {"n_components": 2}
    assert type(others["warning"]) is iso.VerdictWarning
    assert others["samples"].feature_names[:2] == ["g0", "g1"]
    assert others["preset"] == iso.gan.PRESETS["cat1"]
