"""Open HDF5 files, and list the arrays in them."""

from pathlib import Path
from typing import Any

from .arrays import Stored
from .libraries import import_extra, parsing
from .stores import Store


def open_hdf5(path: Path) -> Any:
    h5py = import_extra("h5py", f"this {path.suffix} file")
    with parsing("an HDF5 file"):
        return h5py.File(path, "r")


def list_datasets(store: Store, root: Any) -> dict[str, Stored]:
    found = {}

    def visit(name: str, item: Any) -> None:
        if getattr(item, "shape", None):
            found[name] = store.dense(name, item)

    with parsing("an HDF5 file"):
        root.visititems(visit)
    return found
