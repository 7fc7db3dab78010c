"""Open HDF5 files, and list the arrays in them."""

from pathlib import Path
from typing import Any

from .arrays import Stored
from .libraries import import_extra, parsing
from .options import ReadOptions
from .stores import Store


def open_hdf5(path: Path) -> Any:
    h5py = import_extra("h5py", f"this {path.suffix} file")
    with parsing("an HDF5 file"):
        return h5py.File(path, "r")


def list_datasets(store: Store, root: Any, options: ReadOptions) -> dict[str, Stored]:
    """Links are followed. An array with several paths has the one asked for, or the first."""
    asked = [
        name.strip("/") for name in (options.key, options.id_column, *options.described) if name
    ]
    with parsing("an HDF5 file"):
        found = {name: root.get(name) for name in asked if name}
        seen = {root, *(item for item in found.values() if hasattr(item, "dtype"))}
        waiting = list(root.items())
        for name, item in waiting:
            if item is not None and item not in seen:  # A link may dangle, or lead back.
                seen.add(found.setdefault(name, item))
                inner = item.items() if hasattr(item, "items") else ()
                waiting += [(f"{name}/{own}", member) for own, member in inner]
        arrays = (name for name in sorted(found) if getattr(found[name], "shape", None))
        return {name: store.dense(name, found[name]) for name in arrays}
