"""An .npz file of named arrays and a JSON header, with no pickle."""

import json
import os
from collections.abc import Iterator, Mapping
from contextlib import contextmanager, suppress
from dataclasses import dataclass, field
from pathlib import Path
from struct import Struct
from typing import Any, BinaryIO
from zipfile import ZipFile, is_zipfile

import numpy as np
from numpy.typing import NDArray

from .output import staged_output
from .runtime import memory_limit

FilePath = str | os.PathLike[str]
Arrays = dict[str, NDArray[Any]]

MODEL_FORMAT, NETWORK_FORMAT = "isofactor-model", "isofactor-network"
_END_RECORD = Struct("<4s6xH10x")  # Of a zip file: its signature and its number of members.


class InconsistentError(ValueError):
    """The file can be read, but its parts do not make a model."""


@dataclass(frozen=True)
class Archive:
    """Nothing in one that was read is believed until `value` or `array` has checked it."""

    header: dict[str, Any] = field(default_factory=dict)
    arrays: Arrays = field(default_factory=dict)

    def put(self, place: str, **arrays: Any) -> None:
        self.arrays.update({f"{place}/{name}": array for name, array in arrays.items()})

    def array(self, name: str, dtypes: str, *shape: int | None, fewest: int = 1) -> NDArray[Any]:
        """Finite. `dtypes` lists those allowed, and None stands for any length."""
        require(name in self.arrays, f"the array {name!r} is missing")
        array = self.arrays[name]
        require(array.dtype.name in dtypes.split(), f"{name!r} holds {array.dtype}")
        fits = array.ndim == len(shape) and all(
            wanted in (None, length) for wanted, length in zip(shape, array.shape, strict=True)
        )
        require(fits and array.size >= fewest, f"{name!r} has the shape {array.shape}")
        require(bool(np.isfinite(array).all()), f"{name!r} is not finite")
        return np.ascontiguousarray(array, array.dtype.name)  # In this machine's byte order.

    def laid_out(self, name: str, layout: str, sizes: dict[str, int]) -> NDArray[Any]:
        """By a layout such as "float64 nd". It adds to `sizes`, and a capital's may be 0."""
        dtype, axes = layout.split()
        array = self.array(name, dtype, *map(sizes.get, axes), fewest=int(axes.islower()))
        sizes.update(zip(axes, array.shape, strict=True))
        return array


def require(holds: bool, fault: str) -> None:
    if not holds:
        raise InconsistentError(fault)


def value(entries: Any, name: str, *kinds: type | None, of: type | None = None) -> Any:
    """An entry of a JSON object, of one of these types; with None it may be null or absent.

    The items of a list must be `of` that type.
    """
    is_held = isinstance(entries, Mapping) and (name in entries or None in kinds)
    require(is_held, f"the entry {name!r} is missing")
    found = entries.get(name)
    is_right = (None if found is None else type(found)) in kinds
    if of is not None and type(found) is list:
        is_right &= all(type(item) is of for item in found)
    require(is_right, f"the entry {name!r} is of the wrong type")
    return found


def write_model(archive: Archive, path: FilePath) -> None:
    """It replaces a model, a broken .npz or an empty file. Anything else may be the user's data."""
    path, kind = Path(path), None
    if path.is_file() and path.stat().st_size and (path.suffix != ".npz" or is_zipfile(path)):
        with suppress(ValueError):
            kind = read_header(path)["format"]
        if kind not in (MODEL_FORMAT, NETWORK_FORMAT):
            advice = "Choose another name, or delete it first."
            raise ValueError(f"Cannot write {path}: the file there is not a model. {advice}")
    write_archive(archive, path)


def write_archive(archive: Archive, path: FilePath) -> None:
    """The file appears whole or not at all, and replaces any that is there."""
    path = Path(path)
    if path.is_dir():
        raise ValueError(f"Cannot write {path}: a folder has that name.")
    header = np.frombuffer(json.dumps(archive.header, default=_plain).encode(), np.uint8)
    arrays: dict[str, Any] = {"header": header, **archive.arrays}
    for name, array in arrays.items():
        if array.dtype.hasobject:
            raise ValueError(f"{name!r} holds Python objects, which cannot be saved.")
    with (
        staged_output(path.parent, [path.name], force=True) as scratch,
        open(scratch / path.name, "wb") as file,
    ):
        np.savez(file, **arrays)
        file.flush()
        os.fsync(file.fileno())


def read_header(path: FilePath) -> dict[str, Any]:
    with _opened(path) as npz:
        return _header(npz)


def read_archive(path: FilePath) -> Archive:
    with _opened(path) as npz:
        # NumPy stops at the end of what a member's own header claims, short of its CRC.
        require(npz.zip.testzip() is None, "a checksum is wrong")
        # NumPy hands back bytes for a member that is no array, and those have no view.
        return Archive(_header(npz), {name: npz[name].view() for name in npz if name != "header"})


def _header(npz: Any) -> dict[str, Any]:
    header = json.loads(npz["header"].tobytes())
    value(header, "format", str)
    return header


@contextmanager
def _opened(path: FilePath) -> Iterator[Any]:
    with open(os.fspath(path), "rb") as file:
        try:
            npz: Any = np.lib.npyio.NpzFile(file, allow_pickle=False)
            with npz:
                size = sum(member.file_size for member in npz.zip.infolist())
                if size <= memory_limit():
                    _check_directory(file, npz.zip)
                    yield npz
                    return
        # Foreign bytes can trip the zip, deflate, npy or JSON parser, each in many ways.
        except Exception as error:
            raise ValueError(
                f"{path} is not a model saved by isofactor, or it is cut off or damaged."
            ) from error
    raise ValueError(f"{path} is damaged, or too large for this machine: {size / 1e9:,.0f} GB.")


def _check_directory(file: BinaryIO, members: ZipFile) -> None:
    """A wrong length in the zip's directory hides the entries after it, and no CRC covers that."""
    file.seek(-_END_RECORD.size, os.SEEK_END)
    signature, count = _END_RECORD.unpack(file.read())
    require(signature != b"PK\5\6" or count == len(members.infolist()), "a member is hidden")


def _plain(unusual: Any) -> Any:
    if isinstance(unusual, np.generic | np.ndarray):
        return unusual.tolist()
    raise ValueError(f"{unusual!r} cannot be saved in a model file.")
