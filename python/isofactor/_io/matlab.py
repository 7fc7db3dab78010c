"""Read MATLAB's .mat files."""

import re
from collections.abc import Iterator
from contextlib import nullcontext
from functools import partial
from io import BytesIO
from math import prod
from pathlib import Path
from typing import Any, TypeAlias

import numpy as np
from scipy import sparse
from scipy.io import loadmat, whosmat
from scipy.io.matlab import MatlabFunction, MatlabObject, MatlabOpaque, varmats_from_mat

from .._input.arrays import Stored, read_chosen
from .._input.options import ReadOptions
from .._input.samples import Samples
from .._util.libraries import parsing
from .._util.naming import as_text, name_some
from .stores import open_store

_HDF5_MARK = b"\x89HDF"
# Version 7.3 puts a header of its own before the HDF5 data.
_HDF5_OFFSET = 512
_NUMBERS = re.compile(r"double|single|logical|u?int\d+")
_TEXT = ("char", "cell")

# A name, and either its array or the class of something that cannot be read.
_Variables: TypeAlias = Iterator[tuple[str, Stored | str]]


def read_mat(path: Path, options: ReadOptions) -> Samples:
    with path.open("rb") as file:
        is_hdf5 = file.read(_HDF5_OFFSET + 4)[_HDF5_OFFSET:] == _HDF5_MARK
    with open_store(path) if is_hdf5 else nullcontext() as root:
        with parsing("a MATLAB file"):
            variables = dict(_hdf5_variables(root) if is_hdf5 else _variables(path))
        return _read_chosen(variables, options)


def _read_chosen(variables: dict[str, Stored | str], options: ReadOptions) -> Samples:
    arrays = {name: item for name, item in variables.items() if isinstance(item, Stored)}
    classes = {name: item for name, item in variables.items() if isinstance(item, str)}
    wanted = [options.key, options.id_column, *options.described]
    asked = [name for name in classes if name in wanted]
    objects = [name for name in classes if classes[name] not in _TEXT]
    shown = name_some([f'"{name}" ({classes[name]})' for name in asked or objects])
    has_no_numbers = all(prod(array.shape) <= 1 for array in arrays.values())
    if asked or (objects and has_no_numbers):
        raise ValueError(
            f"{shown} cannot be read. In MATLAB, make numbers a matrix, as with table2array or "
            "posixtime, and save names with cellstr and -v7; or use writetable."
        )
    samples = read_chosen(arrays, options)
    if objects and options.key is None:
        samples.notices.insert(0, f"Left out MATLAB's objects, which cannot be read: {shown}.")
    return samples


def _variables(file: Path | BytesIO) -> _Variables:
    try:
        listed = whosmat(file)
    except TypeError:  # SciPy cannot list an object, such as a string, a table or a datetime.
        if isinstance(file, BytesIO):
            yield _described_object(file)
        else:
            with file.open("rb") as stream:
                pieces = varmats_from_mat(stream)
            yield from (variable for _, piece in pieces for variable in _variables(piece))
        return
    for name, shape, kind in listed:
        if not name:  # Version 4 has no signature, so zeros pass for its variables.
            raise ValueError("a variable has no name")
        load = partial(_load, file, name)
        if kind == "struct" and prod(shape) == 1:
            yield from _fields(name, load())
        elif kind == "sparse":
            # Its size is not listed, but the format holds at most 2 GB in a variable.
            yield name, Stored(shape, load, entries=0)
        elif kind in ("function", "object"):
            yield name, kind
        elif name != "__function_workspace__":  # The objects' contents, as bytes.
            yield name, Stored(shape, load)


def _described_object(file: BytesIO) -> tuple[str, str]:
    name, value = loadmat(file, spmatrix=False).popitem()
    # Before SciPy 1.18, an object's name is in its first field.
    return value["s0"][0].decode() if "s0" in value.dtype.names else name, _class_of(value)


def _class_of(value: Any) -> str:
    if not isinstance(value, MatlabOpaque):
        return getattr(value, "classname", "function")
    return as_text([value[value.dtype.names[-2]][0]])[0]


def _load(file: Path | BytesIO, name: str) -> Any:
    return _unwrap_text(loadmat(file, variable_names=[name], spmatrix=False)[name])


def _fields(prefix: str, struct: Any) -> _Variables:
    for field in struct.dtype.names or ():
        name, value = f"{prefix}.{field}", struct[field].item()
        if isinstance(value, MatlabOpaque | MatlabObject | MatlabFunction):
            yield name, _class_of(value)
        elif value.dtype.names and value.size == 1:
            yield from _fields(name, value)
        else:
            yield name, Stored(value.shape, partial(_unwrap_text, value), entries=value.size)


def _unwrap_text(value: Any) -> Any:
    """MATLAB keeps names in a cell array, or in a character matrix padded with spaces."""
    if value.dtype == object and all(np.size(cell) <= 1 for cell in value.flat):
        return np.array(["".join(map(str, np.ravel(cell))) for cell in value.flat])
    return np.char.rstrip(value) if value.dtype.kind == "U" else value


def _hdf5_variables(group: Any, prefix: str = "") -> _Variables:
    for name, item in group.items():
        if name.startswith("#"):
            continue
        name, is_array = prefix + name, hasattr(item, "dtype")
        (kind,) = as_text([item.attrs.get("MATLAB_class", "double" if is_array else "struct")])
        if "MATLAB_sparse" in item.attrs:
            shape = (int(item.attrs["MATLAB_sparse"]), len(item["jc"]) - 1)
            load = partial(_load_sparse, item, shape)
            yield name, Stored(shape, load, entries=int(item["jc"][-1]))
        elif item.attrs.get("MATLAB_empty"):  # Its numbers are its own sides.
            continue
        elif kind == "struct" and not is_array:
            yield from _hdf5_variables(item, f"{name}.")
        elif not _NUMBERS.fullmatch(kind):  # An object's numbers only say where its contents are.
            yield name, kind
        elif item.dtype == object:  # A field of an array of structs.
            yield name, "cell"
        else:
            # MATLAB's axes are stored in reverse.
            yield name, Stored(item.shape[::-1], partial(np.transpose, item), item.dtype.itemsize)


def _load_sparse(group: Any, shape: tuple[int, int]) -> Any:
    if group["jc"][-1] == 0:  # MATLAB then writes no entries at all.
        return sparse.csc_array(shape)
    indices = (group[part][()].astype(np.int64) for part in ("ir", "jc"))
    return sparse.csc_array((group["data"][()], *indices), shape)
