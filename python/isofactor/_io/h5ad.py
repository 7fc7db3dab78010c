"""Read AnnData from a file or a Zarr store: alone, or as a modality of a MuData."""

import warnings
from dataclasses import replace
from pathlib import Path
from typing import Any

from .._input.annotated import annotated_samples, choose_matrix, read_anndata
from .._input.arrays import Stored
from .._input.options import ReadOptions
from .._input.samples import Samples
from .._util.libraries import import_extra, parsing
from .._util.naming import name_some
from .stores import dense_array, sparse_array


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
            form = item.attrs.get("encoding-type", item.attrs.get("h5sparse_format"))
            shape = item.attrs.get("shape", item.attrs.get("h5sparse_shape"))
            return sparse_array(path, within + name, item, shape, "csr" in str(form))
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
    key = choose_matrix(matrices, options)
    return annotated_samples(
        key, matrices, obs, read(root["raw/var" if key == "raw/X" else "var"]), options
    )


def read_mudata(path: Path, root: Any, options: ReadOptions) -> Samples:
    """The key is a modality, as "rna" or "rna/counts", or a joint representation, as "X_mofa"."""
    modalities, joint = list(root["mod"]), list(root.get("obsm", ()))
    joint = [name for name in joint if name not in modalities]  # Those mark each one's cells.
    key = (options.key or "").strip("/").removeprefix("mod/")
    modality, _, inner = key.replace(":", "/", 1).partition("/")
    if key.removeprefix("obsm/") in joint:
        return read_h5ad(path, root, options)
    if modality not in modalities and len(modalities) == 1:
        (modality,), inner = modalities, key
    if modality not in modalities:
        choices = name_some([f'"{name}"' for name in (*modalities, *joint)], limit=30)
        fault = f'there is no modality "{key}"' if key else "the file holds several modalities"
        raise ValueError(
            f"{fault}. Choose with --key: {choices}. For a layer or a representation of one, "
            'write as in "rna/counts".'
        )
    is_default = not inner and options.key is None
    chosen = replace(options, key=None if is_default else inner or "X")
    return read_h5ad(path, root, chosen, within=f"mod/{modality}/")


def _with_shared(obs: Any, shared: Any) -> Any:
    shared = shared.drop(columns=obs.columns, errors="ignore")
    if not shared.index.equals(obs.index):
        shared = shared[~shared.index.duplicated(keep=False)].reindex(obs.index)
    return obs.assign(**{name: column.array for name, column in shared.items()})
