"""Read MATLAB's .mat files."""

from collections.abc import Iterator
from functools import partial
from math import prod
from pathlib import Path
from typing import Any

import numpy as np
from scipy import sparse
from scipy.io import loadmat, whosmat

from .arrays import Stored, read_chosen
from .hdf5 import open_hdf5
from .libraries import parsing
from .options import ReadOptions
from .samples import Samples

_HDF5_MARK = b"\x89HDF"
# Version 7.3 puts a header of its own before the HDF5 data.
_HDF5_OFFSET = 512


def read_mat(path: Path, options: ReadOptions) -> Samples:
    with path.open("rb") as file:
        is_hdf5 = file.read(_HDF5_OFFSET + 4)[_HDF5_OFFSET:] == _HDF5_MARK
    if is_hdf5:
        with open_hdf5(path) as root:
            with parsing("a MATLAB file"):
                arrays = dict(_hdf5_variables(root))
            return read_chosen(arrays, options)
    with parsing("a MATLAB file"):
        arrays = dict(_variables(path))
    return read_chosen(arrays, options)


def _variables(path: Path) -> Iterator[tuple[str, Stored]]:
    for name, shape, kind in whosmat(path):
        load = partial(_load, path, name)
        if kind == "struct" and prod(shape) == 1:
            yield from _fields(name, load())
        elif kind == "sparse":
            # Its size is not listed, but the format holds at most 2 GB in a variable.
            yield name, Stored(shape, load, entries=0)
        else:
            yield name, Stored(shape, load)


def _load(path: Path, name: str) -> Any:
    return _unwrap_text(loadmat(path, variable_names=[name])[name])


def _fields(prefix: str, struct: Any) -> Iterator[tuple[str, Stored]]:
    for field in struct.dtype.names or ():
        name, value = f"{prefix}.{field}", struct[field].item()
        if value.dtype.names and value.size == 1:
            yield from _fields(name, value)
        else:
            yield name, Stored(value.shape, partial(_unwrap_text, value), entries=value.size)


def _unwrap_text(value: Any) -> Any:
    """MATLAB keeps names in a cell array, or in a character matrix padded with spaces."""
    if value.dtype == object and all(np.size(cell) <= 1 for cell in value.flat):
        return np.array(["".join(map(str, np.ravel(cell))) for cell in value.flat])
    return np.char.rstrip(value) if value.dtype.kind == "U" else value


def _hdf5_variables(group: Any, prefix: str = "") -> Iterator[tuple[str, Stored]]:
    for name, item in group.items():
        if name.startswith("#") or item.attrs.get("MATLAB_class") in (b"char", b"cell"):
            continue
        if "MATLAB_sparse" in item.attrs:
            shape = (int(item.attrs["MATLAB_sparse"]), len(item["jc"]) - 1)
            load = partial(_load_sparse, item, shape)
            yield prefix + name, Stored(shape, load, entries=int(item["jc"][-1]))
        elif hasattr(item, "dtype"):
            # MATLAB's axes are stored in reverse.
            load = partial(np.transpose, item)
            yield prefix + name, Stored(item.shape[::-1], load, item.dtype.itemsize)
        else:
            yield from _hdf5_variables(item, f"{prefix}{name}.")


def _load_sparse(group: Any, shape: tuple[int, int]) -> Any:
    indices = (group[part][()].astype(np.int64) for part in ("ir", "jc"))
    return sparse.csc_array((group["data"][()], *indices), shape)
