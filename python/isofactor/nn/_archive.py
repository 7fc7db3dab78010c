"""The networks' file format: named arrays and a JSON header in an .npz file, with no pickle."""

import json
import os
import zipfile
import zlib
from pathlib import Path
from typing import Any

import numpy as np
import torch
from torch import Tensor

from .._io import staged_output

FORMAT, VERSION = "isofactor-network", 1

FilePath = str | os.PathLike[str]
Header = dict[str, Any]


def write_archive(path: FilePath, header: Header, tensors: dict[str, Tensor]) -> None:
    path = Path(path)
    text = json.dumps({"format": FORMAT, "version": VERSION, **header}, default=_plain_number)
    arrays: dict[str, Any] = {name: value.detach().cpu().numpy() for name, value in tensors.items()}
    with (
        staged_output(path.parent, [path.name], force=True) as scratch,
        open(scratch / path.name, "wb") as file,
    ):
        np.savez(file, header=np.frombuffer(text.encode(), np.uint8), **arrays)
        file.flush()
        os.fsync(file.fileno())


def read_archive(path: FilePath) -> tuple[Header, dict[str, Tensor]]:
    with open(path, "rb") as file:
        try:
            with np.lib.npyio.NpzFile(file, allow_pickle=False) as archive:
                header = json.loads(archive["header"].tobytes())
                if header["format"] != FORMAT:
                    raise KeyError("format")
                version = header["version"]
                names = [name for name in archive if name != "header" and version == VERSION]
                tensors = {name: torch.tensor(archive[name]) for name in names}
        except _UNREADABLE as error:
            raise ValueError(
                f"{path} is not a network saved by isofactor, or it is cut off or damaged."
            ) from error
    if version != VERSION:
        raise ValueError(
            f"{path} has version {version!r} of the network format, and this isofactor reads "
            f"version {VERSION}. Upgrade isofactor."
        )
    return header, tensors


def named_under(prefix: str, tensors: dict[str, Tensor]) -> dict[str, Tensor]:
    return {name.removeprefix(prefix): t for name, t in tensors.items() if name.startswith(prefix)}


def _plain_number(value: Any) -> Any:
    if isinstance(value, np.generic | np.ndarray):
        return value.tolist()
    raise TypeError(f"{value!r} cannot be saved.")


_UNREADABLE = (
    AttributeError,
    EOFError,
    KeyError,
    NotImplementedError,
    OSError,
    TypeError,
    ValueError,
    zipfile.BadZipFile,
    zlib.error,
)
