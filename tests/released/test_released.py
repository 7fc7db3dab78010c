"""What the first release computed and stored. The files under stored/ are never written again."""

import pickle
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from released_fits import AUTOMATIC, NAMED
from sklearn.base import clone

import isofactor as iso
from isofactor._util.flags import with_flags
from isofactor._verdict import messages

pytestmark = pytest.mark.filterwarnings(
    "ignore::isofactor.VerdictWarning", "ignore:The values are not whole", "ignore:X does not have"
)

STORED = Path(__file__).with_name("stored")
MODELS = sorted({path.stem for path in STORED.glob("*.pickle")} - {"others"})
FILES = [path.name for name in MODELS for path in sorted(STORED.glob(f"{name}.*"))]


def opened(name):
    path = STORED / name
    return pickle.loads(path.read_bytes()) if path.suffix == ".pickle" else iso.load(path)


def assert_gives_stored_output(model, name):
    with np.load(STORED / "outputs.npz") as outputs:
        rows, factors, samples = (
            outputs[f"{name}/{key}"] for key in ("rows", "factors", "samples")
        )
    np.testing.assert_allclose(model.transform(rows), factors, atol=1e-5)
    piece = {"piece": 1} if name == "rings" else {}
    np.testing.assert_allclose(model.inverse_transform(factors, **piece), samples, 1e-4, 1e-4)


@pytest.mark.parametrize("name", NAMED)
def test_a_fit_of_one_method_gives_its_stored_embedding(name):
    with np.load(STORED / "embeddings.npz") as embeddings:
        np.testing.assert_allclose(NAMED[name]().embedding_, embeddings[name], atol=1e-3)


@pytest.mark.parametrize("name", AUTOMATIC)
def test_an_automatic_fit_finds_the_true_factors(name):
    score, floor = AUTOMATIC[name]
    assert score() > floor


@pytest.mark.parametrize("file", FILES)
def test_a_stored_model_gives_its_stored_output(file):
    assert_gives_stored_output(opened(file), Path(file).stem)


@pytest.mark.parametrize("file", FILES)
def test_a_stored_model_can_be_stored_again_and_cloned(file, tmp_path):
    model, name = opened(file), Path(file).stem
    assert_gives_stored_output(pickle.loads(pickle.dumps(model)), name)
    assert repr(clone(model)) == repr(model)
    if name != "autoencoder":  # Its modules are its owner's, which no file holds.
        iso.save(model, tmp_path / "again.npz")
        assert_gives_stored_output(iso.load(tmp_path / "again.npz"), name)


@pytest.mark.parametrize("suffix", [".pickle", ".npz"])
def test_a_stored_model_still_matches_columns_by_name(suffix):
    model = opened("scaled-table" + suffix)
    with np.load(STORED / "outputs.npz") as outputs:
        rows, factors = outputs["scaled-table/rows"], outputs["scaled-table/factors"]
    turned = pd.DataFrame(rows).add_prefix("g").iloc[:, ::-1]
    np.testing.assert_allclose(model.transform(turned), factors, atol=1e-5)


@pytest.mark.parametrize("suffix", [".pickle", ".npz"])
def test_a_stored_reason_keeps_its_words_and_names_its_setting(suffix):
    diagnostics = opened("too-many-factors" + suffix).diagnostics_
    assert diagnostics.reasons == ["The data look 2-dimensional; try n_components=2."]
    assert type(diagnostics.reasons[0]) is str
    assert with_flags(messages(diagnostics)[0]).endswith("try -d 2.")


def test_other_pickled_objects():
    others = opened("others.pickle")
    as_released = iso.Disentangler(3, method="lem", pieces="raise")
    assert others["unfitted"].get_params() == as_released.get_params()
    assert others["samples"].feature_names[:2] == ["g0", "g1"]
    assert others["preset"] == iso.gan.PRESETS["cat1"]
