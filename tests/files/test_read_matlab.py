"""What MATLAB writes besides matrices. SciPy cannot write objects, so they are laid out here."""

import struct
import zlib

import h5py
import numpy as np
import pytest
from scipy import sparse
from scipy.io import savemat

import isofactor as iso

X = np.arange(12.0).reshape(4, 3)
REFERENCE = np.array([[0xDD000000, 2, 1, 1, 1, 1]], np.uint32)
INT8, INT32, UINT32, DOUBLE, MATRIX, COMPRESSED = 1, 5, 6, 9, 14, 15


def element(kind, data):
    return struct.pack("<II", kind, len(data)) + data + bytes(-len(data) % 8)


def variable(matlab_class, shape, name, *contents):
    flags = element(UINT32, struct.pack("<II", matlab_class, 0))
    sides = element(INT32, struct.pack("<ii", *shape)) if shape else b""
    return element(MATRIX, flags + sides + element(INT8, name.encode()) + b"".join(contents))


def matrix(name):
    return variable(6, X.shape, name, element(DOUBLE, X.tobytes("F")))


def an_object(name, kind):
    reference = variable(13, (6, 1), "", element(UINT32, REFERENCE.tobytes()))
    return variable(17, None, name, element(INT8, b"MCOS"), element(INT8, kind.encode()), reference)


def save_version_7(path, kind, prefix="", with_matrix=True):
    variables = [an_object("when", kind), *[matrix("X")] * with_matrix]
    if prefix:
        names = element(INT32, struct.pack("<i", 8)) + element(INT8, b"when\0\0\0\0X" + bytes(7))
        variables = [variable(2, (1, 1), "run", names, an_object("", kind), matrix(""))]
    workspace = variable(9, (1, 16), "", element(2, bytes(16)))
    packed = map(zlib.compress, [*variables, workspace])
    body = b"".join(struct.pack("<II", COMPRESSED, len(data)) + data for data in packed)
    path.write_bytes(b"MATLAB 5.0 MAT-file".ljust(124) + b"\0\1IM" + body)


def save_version_73(path, kind, prefix="", with_matrix=True):
    with h5py.File(path, "w", userblock_size=512) as file:
        group = file.create_group("run") if prefix else file
        group["when"], file["#subsystem#/MCOS"] = REFERENCE, np.ones((5, 5))
        group["when"].attrs.update(MATLAB_class=np.bytes_(kind), MATLAB_object_decode=3)
        group["nothing"] = np.zeros(2, np.uint64)
        group["nothing"].attrs.update(MATLAB_class=np.bytes_("double"), MATLAB_empty=1)
        if with_matrix:
            group["X"] = X.T
            group["X"].attrs["MATLAB_class"] = np.bytes_("double")


@pytest.mark.parametrize("save", [save_version_7, save_version_73])
@pytest.mark.parametrize(("kind", "prefix"), [("string", ""), ("datetime", ""), ("table", "run.")])
def test_an_object_is_named_and_hides_no_matrix(tmp_path, save, kind, prefix):
    save(path := tmp_path / "a.mat", kind, prefix)
    named = rf'"{prefix}when" \({kind}\)'
    with pytest.warns(UserWarning, match=named):
        np.testing.assert_array_equal(iso.read(path).values, X)
    assert iso.read(path, key=f"{prefix}X").notices == []
    for option in ("key", "id_column", "aside"):
        with pytest.raises(ValueError, match=f"{named} cannot be read"):
            iso.read(path, **{option: f"{prefix}when"})


@pytest.mark.parametrize("save", [save_version_7, save_version_73])
def test_a_table_alone_gets_advice(tmp_path, save):
    save(tmp_path / "a.mat", "table", with_matrix=False)
    with pytest.raises(ValueError, match=r"\(table\) cannot be read.* table2array"):
        iso.read(tmp_path / "a.mat")


def test_a_cut_off_file_with_an_object_is_still_refused(tmp_path):
    save_version_7(path := tmp_path / "a.mat", "string")
    path.write_bytes(path.read_bytes()[:-60])
    with pytest.raises(ValueError, match="cut off"):
        iso.read(path)


def test_a_sparse_matrix_of_zeros_is_read(tmp_path):
    savemat(tmp_path / "old.mat", {"S": sparse.csc_array((4, 3))})
    with h5py.File(tmp_path / "new.mat", "w", userblock_size=512) as file:
        file["S/jc"] = np.zeros(4, np.uint64)
        file["S"].attrs.update(MATLAB_class=np.bytes_("double"), MATLAB_sparse=4)
    for name in ("old.mat", "new.mat"):
        np.testing.assert_array_equal(iso.read(tmp_path / name).values.toarray(), 0 * X)
