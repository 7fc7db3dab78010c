"""Read AnnData, from an .h5ad file or from memory."""

import warnings
from collections.abc import Mapping
from dataclasses import replace
from functools import partial
from typing import Any

import numpy as np

from .._blocks import in_blocks, is_lazy
from .._util.naming import name_some
from .arrays import Stored, as_samples, as_text, list_arrays, with_columns
from .libraries import import_extra, parsing
from .options import ReadOptions
from .samples import Samples
from .stores import Store
from .typed_columns import as_aside


def is_h5ad(root: Any) -> bool:
    return "obs" in root and "var" in root


def read_h5ad(store: Store, root: Any, options: ReadOptions, within: str = "") -> Samples:
    """Only the chosen matrix is loaded, since a file often holds several of that size.

    An AnnData `within` a group of a MuData also gets the root's annotations of its cells.
    """
    outer, root = root, root[within.rstrip("/")] if within else root
    if not is_h5ad(root):
        raise ValueError("the file is not AnnData: it has no obs and var. Rename it to .h5.")
    io = import_extra("anndata.io", "an AnnData file")
    read_elem = io.read_elem
    if hasattr(root["obs"], "dtype"):
        # Before AnnData 0.7 everything lay otherwise, and only its own reader knows how.
        with parsing("AnnData"), warnings.catch_warnings():
            warnings.simplefilter("ignore")
            adata = (io.read_zarr if store.path.is_dir() else io.read_h5ad)(store.path)
        return read_anndata(adata, options)

    def describe(name: str) -> Stored:
        item = root[name]
        load = partial(read_elem, item)
        if hasattr(item, "dtype"):
            return store.dense(within + name, item)._replace(load=load)
        if "indptr" in item:
            shape = tuple(map(int, item.attrs.get("shape", item.attrs.get("h5sparse_shape"))))
            layout = item.attrs.get("encoding-type", item.attrs.get("h5sparse_format"))
            return store.compressed(within + name, item, shape, "csr" in str(layout), load)
        return Stored((len(obs), len(item.attrs.get("column-order", ()))), load)

    with warnings.catch_warnings():
        # Files from before AnnData 0.8 read correctly, but with a warning for each element.
        warnings.filterwarnings("ignore", "Element .* was written without encoding metadata")
        with parsing("AnnData"):
            obs = read_elem(root["obs"])
            if within:
                obs = _with_shared(obs, read_elem(outer["obs"]))
            members = [
                f"{part}/{name}" for part in ("layers", "obsm") for name in root.get(part, ())
            ]
            names = [name for name in ("X", "raw/X", *members) if name in root]
            matrices = {name: describe(name) for name in names}
            matrices = {name: matrix for name, matrix in matrices.items() if matrix.shape}
        key = _choose(matrices, options)
        with parsing("AnnData"):
            var = read_elem(root["raw/var" if key == "raw/X" else "var"])
        return _samples(key, matrices, obs, var, options)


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
    values = matrices[key].values(options)
    names = None if key.startswith("obsm/") else as_text(var.index)
    if hasattr(values, "iloc"):
        values, names = values.to_numpy(), as_text(values.columns)
    samples = as_samples(values, options, as_text(obs.index), names)
    notices = [*matrices[key].notices(), *samples.notices]
    others = [f'"{name}"' for name in matrices if name != key]
    if others and options.key is None:
        notice = f"Read X. To use another matrix, give --key with one of {name_some(others, 12)}."
        notices.append(notice)
    samples = replace(samples, notices=notices)

    described = var if options.transpose else obs
    if len(described) != len(samples.ids):
        described = described.iloc[:, :0]
    named = options.named_columns(list(described.columns))
    kept = named if options.aside else described.columns
    return with_columns(samples, {str(name): as_aside(described[name]) for name in kept}, options)
