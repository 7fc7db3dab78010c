"""Read NumPy's .npy and .npz files, and SciPy's sparse .npz."""

import errno
from functools import partial
from math import prod
from pathlib import Path
from tokenize import TokenError
from typing import Any
from zipfile import ZipFile

from numpy.lib import format as npy
from scipy import sparse

from .._input.arrays import Stored, read_chosen, read_stored
from .._input.options import ReadOptions
from .._input.samples import Samples
from .._util.libraries import parsing
from .._util.runtime import gigabytes


def mapped(path: Path) -> Any:
    try:
        # A memory map costs no copy, and cannot hold pickled objects.
        return npy.open_memmap(path, mode="r")
    except (ValueError, EOFError, OverflowError, SyntaxError, TokenError) as error:
        raise ValueError(
            f"not a whole .npy array of numbers ({error}). Write it again with numpy.save; "
            "pickled objects are never loaded."
        ) from error
    except OSError as error:
        if error.errno != errno.ENOMEM:
            raise
        raise ValueError(
            f"its {gigabytes(path.stat().st_size)} do not fit in the address space that this "
            "process may use. Raise the limit that ulimit -v shows, or use fewer samples."
        ) from error


def read_npz(path: Path, options: ReadOptions) -> Samples:
    with parsing("a .npz archive"), ZipFile(path) as archive:
        members = [name for name in archive.namelist() if name.endswith(".npy")]
        arrays = {name.removesuffix(".npy"): _describe(archive, path, name) for name in members}
    if {"format", "shape", "data"} <= set(arrays):
        options.refuse("a sparse .npz file", "key", "id_column", "aside")
        shape, data = tuple(arrays["shape"].read().tolist()), arrays["data"]
        load = partial(sparse.load_npz, path)
        return read_stored(Stored(shape, load, data.itemsize, prod(data.shape)), options)
    return read_chosen(arrays, options)


def _describe(archive: ZipFile, path: Path, name: str) -> Stored:
    with archive.open(name) as member:
        is_first_version = npy.read_magic(member) == (1, 0)
        read_header = npy.read_array_header_1_0 if is_first_version else npy.read_array_header_2_0
        shape, _, dtype = read_header(member)

    def load() -> Any:
        if dtype.hasobject:
            raise ValueError(f"{name} holds Python objects, and pickled objects are never loaded")
        with ZipFile(path) as reopened, reopened.open(name) as member:
            return npy.read_array(member, allow_pickle=False)

    return Stored(shape, load, dtype.itemsize)
