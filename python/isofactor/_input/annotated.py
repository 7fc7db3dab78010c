"""Read AnnData, from an .h5ad file or from memory."""

import warnings
from collections.abc import Mapping
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np

from .._blocks import in_blocks, is_lazy
from .._util.naming import name_some
from .arrays import Stored, as_text, list_arrays, read_stored, with_columns
from .libraries import import_extra, parsing
from .options import ReadOptions
from .samples import Samples
from .stores import dense_array, sparse_array
from .typed_columns import as_aside


def is_h5ad(root: Any) -> bool:
    return "obs" in root and "var" in root


def read_h5ad(path: Path, root: Any, options: ReadOptions, within: str = "") -> Samples:
    """Only the chosen matrix is loaded, since a file often holds several of that size.

    An AnnData `within` a group of a MuData also gets the root's annotations of its cells.
    """
    outer, root = root, root[within.rstrip("/")] if within else root
    if not is_h5ad(root):
        raise ValueError("the file is not AnnData: it has no obs and var. Rename it to .h5.")
    io = import_extra("anndata.io", "an AnnData file")

    def describe(name: str) -> Stored:
        if hasattr(item := root[name], "dtype"):
            return dense_array(path, within + name, item)
        if "indptr" in item:
            is_csr = "csr" in str(
                item.attrs.get("encoding-type", item.attrs.get("h5sparse_format"))
            )
            shape = item.attrs.get("shape", item.attrs.get("h5sparse_shape"))
            return sparse_array(path, within + name, item, shape, is_csr)
        return Stored((len(obs), len(item.attrs.get("column-order", ()))), lambda: read(item))

    def read(item: Any, reader: Any = io.read_elem) -> Any:
        # Files from before AnnData 0.8 read correctly, but with a warning for each element.
        with parsing("AnnData"), warnings.catch_warnings():
            warnings.simplefilter("ignore")
            return reader(item)

    if hasattr(root["obs"], "dtype"):
        # Before AnnData 0.7 everything lay otherwise, and only its own reader knows how.
        return read_anndata(read(path, io.read_zarr if path.is_dir() else io.read_h5ad), options)
    obs = _with_shared(read(root["obs"]), read(outer["obs"])) if within else read(root["obs"])
    with parsing("AnnData"):
        members = [f"{part}/{name}" for part in ("layers", "obsm") for name in root.get(part, ())]
        matrices = {name: describe(name) for name in ("X", "raw/X", *members) if name in root}
    matrices = {name: matrix for name, matrix in matrices.items() if matrix.shape}
    key = _choose(matrices, options)
    return _samples(key, matrices, obs, read(root["raw/var" if key == "raw/X" else "var"]), options)


def read_anndata(adata: Any, options: ReadOptions) -> Samples:
    if hasattr(adata, "mod"):
        choices = name_some([f'mdata["{name}"]' for name in adata.mod])
        raise ValueError(f"A MuData holds an AnnData for each modality. Give one: {choices}.")
    held = {
        "X": adata.X,
        "raw/X": None if adata.raw is None else adata.raw.X,
        **{f"layers/{name}": layer for name, layer in adata.layers.items() if name is not None},
        **{f"obsm/{name}": matrix for name, matrix in adata.obsm.items()},
    }
    matrices = {
        name: Stored(matrix.shape, partial(_in_memory, matrix), entries=0)
        for name, matrix in held.items()
        if matrix is not None
    }
    key = _choose(matrices, options)
    return _samples(key, matrices, adata.obs, (adata.raw if key == "raw/X" else adata).var, options)


def _in_memory(matrix: Any) -> Any:
    """A Dask array stays lazy."""
    if is_lazy(matrix):
        return in_blocks(matrix)
    if hasattr(matrix, "to_memory"):
        return matrix.to_memory()
    return matrix if hasattr(matrix, "nnz") or hasattr(matrix, "iloc") else np.asarray(matrix)


def _with_shared(obs: Any, shared: Any) -> Any:
    shared = shared.drop(columns=obs.columns, errors="ignore")
    if not shared.index.equals(obs.index):
        shared = shared[~shared.index.duplicated(keep=False)].reindex(obs.index)
    return obs.assign(**{name: column.array for name, column in shared.items()})


def _choose(matrices: Mapping[str, Stored], options: ReadOptions) -> str:
    key = (options.key or "X").strip("/")
    spellings = (key, f"{key}/X", f"layers/{key}", f"obsm/{key}")
    found = [name for name in spellings if name in matrices]
    if key not in found and len(found) != 1:
        fault = "several matrices are" if found else "no matrix is"
        raise ValueError(f'{fault} called "{key}". {list_arrays(matrices)}')
    return found[0]


def _samples(
    key: str, matrices: Mapping[str, Stored], obs: Any, var: Any, options: ReadOptions
) -> Samples:
    names = None if key.startswith("obsm/") else as_text(var.index)
    samples = read_stored(matrices[key], options, as_text(obs.index), names)
    others = name_some([f'"{name}"' for name in matrices if name != key], limit=12)
    if others and options.key is None:
        samples.notices.append(f"Read X. To use another matrix, give --key with one of {others}.")
    described = var if options.transpose else obs
    if len(described) != len(samples.ids):
        described = described.iloc[:, :0]
    named = options.named_columns(list(described.columns))
    kept = named if options.aside else described.columns
    return with_columns(samples, {str(name): as_aside(described[name]) for name in kept}, options)
