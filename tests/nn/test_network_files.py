import json
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
import torch
from sklearn.base import clone
from sklearn.exceptions import NotFittedError

from isofactor.nn import VAE, Autoencoder, _checkpoint, _training, load

pytestmark = pytest.mark.filterwarnings("ignore::isofactor.VerdictWarning")

# Never regenerate these: they stand for files that users have. Pruned weights keep them small.
STORED = Path(__file__).parent / "stored"


@pytest.fixture
def saved(table, tmp_path):
    Autoencoder(epochs=1).fit(table).save(tmp_path / "model.npz")
    return tmp_path / "model.npz"


def rewrite(path, header=(), **arrays):
    with np.load(path) as archive:
        contents = {**archive, **arrays}
    text = json.dumps(json.loads(contents["header"].tobytes()) | dict(header))
    np.savez(path, **{**contents, "header": np.frombuffer(text.encode(), np.uint8)})


def test_a_loaded_model_equals_the_saved_one(model, table, tmp_path):
    frame = pd.DataFrame(table).add_prefix("gene")
    model.set_params(batch_size=np.int64(50)).fit(frame).save(tmp_path / "any.name")
    assert [path.name for path in tmp_path.iterdir()] == ["any.name"]
    loaded = load(tmp_path / "any.name")
    Y = model.transform(frame)
    np.testing.assert_array_equal(loaded.transform(frame), Y)
    np.testing.assert_array_equal(loaded.inverse_transform(Y), model.inverse_transform(Y))
    assert (type(loaded), loaded.history_) == (type(model), model.history_)
    assert list(loaded.feature_names_in_) == list(frame.columns)
    assert getattr(loaded, "diagnostics_", None) == getattr(model, "diagnostics_", None)
    np.testing.assert_array_equal(clone(loaded).fit_transform(frame), Y)


def test_a_file_of_the_first_version_still_gives_its_results():
    model = load(STORED / "version-1.npz")
    with np.load(STORED / "version-1-results.npz") as expected:
        np.testing.assert_allclose(model.transform(expected["X"]), expected["Y"], atol=1e-4)
        decoded = model.inverse_transform(expected["Y"])
        np.testing.assert_allclose(decoded, expected["decoded"], atol=1e-4)
    assert model.diagnostics_.verdict == "trusted"


def test_own_modules_must_be_given_again(table, tmp_path, saved):
    path = tmp_path / "own.npz"
    model = Autoencoder(epochs=1, encoder=torch.nn.Linear(24, 2)).fit(table)
    model.save(path)
    loaded = load(path, encoder=torch.nn.Linear(24, 2))
    np.testing.assert_array_equal(loaded.transform(table), model.transform(table))
    with pytest.raises(ValueError, match="your own encoder"):
        load(path)
    with pytest.raises(ValueError, match="does not fit the modules given"):
        load(path, encoder=torch.nn.Linear(24, 3))
    with pytest.raises(ValueError, match="built-in decoder"):
        load(saved, decoder=torch.nn.Linear(2, 24))


@pytest.mark.parametrize(
    ("spoil", "message"),
    [
        (lambda path: path.write_bytes(path.read_bytes()[:-500]), "cut off"),
        (lambda path: path.write_bytes(b""), "cut off"),
        (lambda path: np.savez(path, X=np.eye(2)), "not a model"),
        (lambda path: torch.save({"weight": torch.eye(2)}, path), "not a model"),
        (
            lambda path: rewrite(path, extra=np.array([{}], object)),
            "not a model",
        ),
        (lambda path: rewrite(path, {"version": 3}), "version 3.*Upgrade"),
        (lambda path: rewrite(path, {"format": "other"}), "not a saved network"),
        (lambda path: rewrite(path, {"class": "Other"}), "damaged"),
        (lambda path: rewrite(path, {"periodic": [False] * 3}), "damaged"),
    ],
)
def test_a_spoilt_or_foreign_file_gets_a_clear_error(saved, spoil, message):
    spoil(saved)
    with pytest.raises(ValueError, match=message):
        load(saved)


def test_a_failed_save_leaves_the_old_file(saved, monkeypatch):
    def fill_the_disk(file, **_):
        file.write(b"half")
        raise OSError("No space left on device")

    model, before = load(saved), saved.read_bytes()
    monkeypatch.setattr(np, "savez", fill_the_disk)
    with pytest.raises(OSError, match="No space"):
        model.save(saved)
    with pytest.raises(NotFittedError):
        Autoencoder().save(saved)
    assert (list(saved.parent.iterdir()), saved.read_bytes()) == ([saved], before)


def test_an_interrupted_fit_resumes_to_the_very_same_model(model, table, tmp_path, monkeypatch):
    whole = clone(model).fit(table)
    steps, take_rows = [], _training.take_rows

    def interrupt_in_the_third_epoch(*arguments):
        steps.append(1)
        if len(steps) == 25:
            raise KeyboardInterrupt
        return take_rows(*arguments)

    monkeypatch.setattr(_training, "take_rows", interrupt_in_the_third_epoch)
    monkeypatch.setattr(_checkpoint, "_WRITING_SHARE", 1)
    with pytest.raises(KeyboardInterrupt):
        model.set_params(checkpoint=tmp_path / "run.npz").fit(table)
    assert len(load(tmp_path / "run.npz").history_["loss"]) == 2
    resumed = clone(model).fit(table)
    assert len(steps) == 25 + 10
    assert resumed.history_ == whole.history_
    np.testing.assert_array_equal(resumed.transform(table), whole.transform(table))


def test_a_checkpoint_takes_more_epochs_but_no_other_change(table, tmp_path, saved):
    options = {"epochs": 2, "checkpoint": tmp_path / "run.npz"}
    first = Autoencoder(**options).fit(table).history_["loss"]
    assert Autoencoder(**{**options, "epochs": 3}).fit(table).history_["loss"][:2] == first
    for model, X, message in [
        (Autoencoder(**options), table, "3 epochs behind it"),
        (Autoencoder(**options), table[::-1], "another X"),
        (Autoencoder(**options, batch_size=8), table, "another batch_size"),
        (VAE(**options), table, "another class"),
        (Autoencoder(checkpoint=saved), table, "not a checkpoint"),
        (Autoencoder(checkpoint=tmp_path), table, "a folder has that name"),
    ]:
        with pytest.raises(ValueError, match=message):
            model.fit(X)
