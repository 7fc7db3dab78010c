"""A file that is not a whole model gets a clear error, and a failed save leaves no trace."""

import json
import pickle
import zipfile
from contextlib import suppress
from pathlib import Path

import numpy as np
import pytest
from sklearn.exceptions import NotFittedError
from sklearn.pipeline import make_pipeline
from subjects import on_genes

import isofactor as iso

GOOD = Path(__file__).with_name("stored") / "version-1-disentangler.npz"


@pytest.fixture
def path(tmp_path):
    return tmp_path / "model.npz"


def contents():
    with np.load(GOOD) as file:
        arrays = dict(file)
    return json.loads(arrays.pop("header").tobytes()), arrays


def write(path, header, arrays):
    np.savez(path, header=np.frombuffer(json.dumps(header).encode(), np.uint8), **arrays)


def assert_refused(path, cause):
    with pytest.raises(ValueError, match=f"model.npz .*{cause}"):
        iso.load(path)


def test_cut_off_files(path):
    whole = GOOD.read_bytes()
    for length in np.linspace(0, len(whole) - 1, 30, dtype=int):
        path.write_bytes(whole[:length])
        assert_refused(path, "cut off")


def test_a_flipped_byte_is_noticed_or_harmless(path):
    whole, good = GOOD.read_bytes(), iso.load(GOOD)
    rows, refused = good.inverse_transform(good.embedding_, piece=0), 0
    for at in np.random.default_rng(0).integers(len(whole), size=100):
        path.write_bytes(whole[:at] + bytes([whole[at] ^ 0x41]) + whole[at + 1 :])
        try:
            model = iso.load(path)
        except ValueError:
            refused += 1
        else:
            np.testing.assert_array_equal(model.transform(rows), good.transform(rows))
    assert refused > 80


class LeavesAMark:
    def __init__(self, path):
        self.path = path

    def __reduce__(self):
        return Path.touch, (self.path,)


def test_pickles_are_never_run(path, tmp_path):
    mark = LeavesAMark(tmp_path / "mark")
    path.write_bytes(pickle.dumps(mark))
    assert_refused(path, "not a model")
    header, arrays = contents()
    write(path, header, arrays | {"embedding_": np.array([mark])})
    assert_refused(path, "not a model")
    assert not mark.path.exists()


def test_foreign_files(path):
    np.savez(path, X=np.eye(3))
    assert_refused(path, "not a model")
    for header in ([1], {"format": "other", "version": 1}, {"format": "isofactor-model"}):
        write(path, header, {})
        assert_refused(path, "not a model")
    with pytest.raises(FileNotFoundError):
        iso.load(path.with_name("missing"))


def test_an_array_that_claims_more_than_the_file_holds(path):
    write(path, *contents())
    with zipfile.ZipFile(path, "a") as archive, archive.open("huge.npy", "w") as member:
        claim = {"descr": "<f8", "fortran_order": False, "shape": (10**15,)}
        np.lib.format.write_array_header_1_0(member, claim)
    assert_refused(path, "damaged")


def test_a_newer_file(path):
    header, arrays = contents()
    write(path, header | {"version": 3}, arrays)
    assert_refused(path, "version 3 .*Upgrade")


def test_every_array_is_checked(path):
    header, arrays = contents()
    for name, array in arrays.items():
        others = {other: arrays[other] for other in arrays if other != name}
        write(path, header, others)
        assert_refused(path, "is missing")
        for spoiled in (array[1:], array[None], array.astype(str), np.full(array.shape, np.nan)):
            write(path, header, others | {name: spoiled})
            assert_refused(path, "damaged model")


def entries_in(node):
    for key in list(node) if isinstance(node, dict) else range(len(node)):
        yield node, key
        if isinstance(node[key], dict | list) and key not in ("candidates_", "measurements"):
            yield from entries_in(node[key])


def test_no_entry_of_the_header_can_raise_anything_but_a_value_error(path):
    header, arrays = contents()
    good, tried = iso.load(GOOD), 0
    rows = good.inverse_transform(good.embedding_[:3], piece=0)
    for node, key in entries_in(header):
        kept = node[key]
        for node[key] in (None, -1, 10**30, "x", [[]]):
            write(path, header, arrays)
            tried += 1
            with suppress(ValueError):
                model = iso.load(path)
                assert np.isfinite(model.inverse_transform(model.transform(rows), piece=0)).all()
        node[key] = kept
    assert tried > 100


def test_what_cannot_be_saved(path):
    with pytest.raises(NotFittedError):
        iso.save(iso.Disentangler(), path)
    with pytest.raises(ValueError, match="not a Pipeline"):
        iso.save(make_pipeline(on_genes("ica")), path)
    with pytest.raises(ValueError, match="a folder has that name"):
        iso.save(on_genes("ica"), path.parent)
    assert not list(path.parent.iterdir())


def test_a_failed_save_keeps_the_old_file(path, monkeypatch):
    def fill_the_disk(file, **_):
        file.write(b"half")
        raise OSError("No space left on device")

    path.write_bytes(b"old")
    monkeypatch.setattr(np, "savez", fill_the_disk)
    with pytest.raises(OSError, match="No space"):
        iso.save(on_genes("ica"), path)
    assert [(file.name, file.read_bytes()) for file in path.parent.iterdir()] == [
        (path.name, b"old")
    ]


def test_saving_replaces_a_model_and_never_data(path):
    model, table = on_genes("ica"), path.with_name("table.csv")
    np.savez(path, X=np.eye(3))
    table.write_text("a,b\n1,2\n")
    for data in (path, table):
        before = data.read_bytes()
        with pytest.raises(ValueError, match="the file there is not a model"):
            iso.save(model, data)
        assert data.read_bytes() == before
    for earlier in (GOOD.read_bytes(), GOOD.read_bytes()[:999], b""):
        path.write_bytes(earlier)
        iso.save(model, path)
        assert isinstance(iso.load(path), iso.ICA)
