"""Files that can hold several arrays: .npz, .mat and .h5."""

import h5py
import numpy as np
import pytest
from scipy import sparse
from scipy.io import savemat

import isofactor as iso

X = np.arange(12.0).reshape(4, 3) ** 2


def save_h5(path, arrays):
    with h5py.File(path, "w") as file:
        file.update(arrays)


def save_mat_73(path, arrays):
    with h5py.File(path, "w", userblock_size=512) as file:
        file.update({name: np.atleast_2d(array).T for name, array in arrays.items()})


WRITERS = {
    "a.npz": lambda path, arrays: np.savez_compressed(path, **arrays),
    "a.mat": savemat,
    "new.mat": save_mat_73,
    "a.h5": save_h5,
}


@pytest.fixture(params=WRITERS)
def save(request, tmp_path):
    def save(**arrays):
        WRITERS[request.param](tmp_path / request.param, arrays)
        return tmp_path / request.param

    return save


def test_the_only_array_needs_no_key(save):
    np.testing.assert_array_equal(iso.read(save(data=X, seed=np.array(3))).values, X)


@pytest.mark.parametrize("key", [None, "Y"])
def test_several_arrays_are_listed(save, key):
    with pytest.raises(ValueError, match=r'--key: "X" \(4 x 3\), "Z" \(4 x 2\)'):
        iso.read(save(X=X, Z=X[:, :2]), key=key)


def test_other_arrays_give_ids_and_columns_aside(save):
    path = save(X=X.T, Z=X, tube=np.array([7.0, 5, 3, 9]), day=np.arange(4))
    samples = iso.read(path, key="X", transpose=True, id_column="tube", aside="day")
    np.testing.assert_array_equal(samples.values, X)
    assert (samples.ids, samples.aside["day"].tolist()) == (["7", "5", "3", "9"], [0, 1, 2, 3])
    with pytest.raises(ValueError, match=r'"day" has shape .* each of 3 rows'):
        iso.read(path, key="X", aside="day")


def test_a_stack_with_samples_last_is_transposed(save):
    images = np.arange(24, dtype=np.uint8).reshape(2, 3, 4)
    read = iso.read(save(stack=np.moveaxis(images, 0, -1)), transpose=True).values
    np.testing.assert_array_equal(read, images, strict=True)


@pytest.mark.parametrize("kept", [0, 100, -20])
def test_a_cut_off_file_is_refused(save, kept):
    path = save(X=np.random.default_rng(0).random((50, 3)))
    path.write_bytes(path.read_bytes()[:kept])
    with pytest.raises(ValueError, match=rf"{path.name}: the file is cut off"):
        iso.read(path)


def test_a_pickle_in_an_archive_is_never_loaded(tmp_path):
    class Trap:
        def __reduce__(self):
            return (tmp_path / "ran").touch, ()

    np.savez(tmp_path / "a.npz", X=X, objects=np.full((4, 3), Trap()))
    np.testing.assert_array_equal(iso.read(tmp_path / "a.npz", key="X").values, X)
    with pytest.raises(ValueError, match="pickled objects are never loaded"):
        iso.read(tmp_path / "a.npz", key="objects")
    assert not (tmp_path / "ran").exists()


def test_sparse_matrices_stay_sparse(tmp_path):
    matrix = sparse.csc_array(X)
    sparse.save_npz(tmp_path / "a.npz", matrix)
    savemat(tmp_path / "a.mat", {"S": matrix})
    with h5py.File(tmp_path / "new.mat", "w", userblock_size=512) as file:
        file.create_group("S").attrs["MATLAB_sparse"] = len(X)
        file["S"].update(
            data=matrix.data, ir=np.uint64(matrix.indices), jc=np.uint64(matrix.indptr)
        )
    for name in ("a.npz", "a.mat", "new.mat"):
        np.testing.assert_array_equal(iso.read(tmp_path / name).values.toarray(), X)


def test_a_sparse_matrix_with_bad_indices_is_refused(tmp_path):
    parts = {"data": [1.0, 2], "indices": [0, 10**6], "indptr": [0, 1, 2]}
    np.savez(tmp_path / "a.npz", format=b"csc", shape=(2, 2), **parts)
    with pytest.raises(ValueError, match="damaged"):
        iso.read(tmp_path / "a.npz")


def test_matlab_structs_and_cells_of_names_are_read(tmp_path):
    names = np.array(["a", "bb", "c", "d"], dtype=object)
    savemat(tmp_path / "a.mat", {"run": {"X": X, "names": names}})
    samples = iso.read(tmp_path / "a.mat", id_column="run.names")
    np.testing.assert_array_equal(samples.values, X)
    assert samples.ids == list(names)


def test_nested_datasets_are_named_by_their_path(tmp_path):
    save_h5(tmp_path / "a.h5", {"run/X": X, "run/Z": -X, "names": [b"a", b"b", b"c", b"d"]})
    samples = iso.read(tmp_path / "a.h5", key="/run/X", id_column="names")
    np.testing.assert_array_equal(samples.values, X)
    assert samples.ids == list("abcd")


def test_an_oversized_array_is_refused_unread(tmp_path):
    with h5py.File(tmp_path / "a.h5", "w") as file:
        file.create_dataset("X", (10**6, 10**6), "f4", chunks=(100, 100))
    with pytest.raises(ValueError, match="the limit is 2,000,000,000"):
        iso.read(tmp_path / "a.h5")
