import pickle

import numpy as np
import pytest

from isofactor._io.formats import read_samples


def test_an_array_is_mapped_in_its_own_type(tmp_path):
    images = np.arange(24, dtype=np.uint8).reshape(2, 3, 4)
    np.save(tmp_path / "a.npy", np.asfortranarray(images))
    samples = read_samples(tmp_path / "a.npy")
    assert isinstance(samples.values, np.memmap)
    np.testing.assert_array_equal(samples.values, images, strict=True)
    assert samples.ids == ["0", "1"]


@pytest.mark.parametrize(
    ("array", "message"),
    [
        (np.ones(5), r"shape \(5,\)"),
        (np.ones((2, 2), complex), "complex128"),
        (np.array([["a", "b"]]), "real numbers"),
        (np.ones((2, 2), object), "pickled objects are never loaded"),
    ],
)
def test_an_unusable_array_is_refused(tmp_path, array, message):
    np.save(tmp_path / "a.npy", array)
    with pytest.raises(ValueError, match=message):
        read_samples(tmp_path / "a.npy")


@pytest.mark.parametrize(
    "spoil",
    [
        lambda data: b"",
        lambda data: data[:40],
        lambda data: data[:-8],
        lambda data: data.replace(b"}", b" "),
        lambda data: pickle.dumps(np.ones((3, 3))),
    ],
)
def test_a_broken_or_foreign_file_is_refused(tmp_path, spoil):
    path = tmp_path / "a.npy"
    np.save(path, np.ones((3, 3)))
    path.write_bytes(spoil(path.read_bytes()))
    with pytest.raises(ValueError, match=r"a\.npy: not a whole \.npy array"):
        read_samples(path)
