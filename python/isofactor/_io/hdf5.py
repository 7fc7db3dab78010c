"""Open HDF5 files, and list the arrays in them."""

from functools import partial
from pathlib import Path
from typing import Any

import numpy as np

from .arrays import Stored
from .libraries import import_extra, parsing


def open_hdf5(path: Path) -> Any:
    h5py = import_extra("h5py", f"this {path.suffix} file")
    with parsing("an HDF5 file"):
        return h5py.File(path, "r")


def list_datasets(root: Any) -> dict[str, Stored]:
    found = {}

    def visit(name: str, item: Any) -> None:
        if getattr(item, "shape", None):
            found[name] = Stored(item.shape, partial(np.asarray, item), item.dtype.itemsize)

    with parsing("an HDF5 file"):
        root.visititems(visit)
    return found
