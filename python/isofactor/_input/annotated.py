"""The samples of an AnnData."""

from collections.abc import Mapping
from functools import partial
from typing import Any

import numpy as np

from .._blocks import in_blocks, is_lazy
from .._util.naming import as_text, name_some
from .arrays import Stored, list_arrays, read_stored, with_columns
from .options import ReadOptions
from .samples import Samples
from .typed_columns import as_aside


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
    key = choose_matrix(matrices, options)
    return annotated_samples(
        key, matrices, adata.obs, (adata.raw if key == "raw/X" else adata).var, options
    )


def _in_memory(matrix: Any) -> Any:
    """A Dask array stays lazy."""
    if is_lazy(matrix):
        return in_blocks(matrix)
    if hasattr(matrix, "to_memory"):
        return matrix.to_memory()
    return matrix if hasattr(matrix, "nnz") or hasattr(matrix, "iloc") else np.asarray(matrix)


def choose_matrix(matrices: Mapping[str, Stored], options: ReadOptions) -> str:
    key = (options.key or "X").strip("/")
    spellings = (key, f"{key}/X", f"layers/{key}", f"obsm/{key}")
    found = [name for name in spellings if name in matrices]
    if key not in found and len(found) != 1:
        fault = "several matrices are" if found else "no matrix is"
        raise ValueError(f'{fault} called "{key}". {list_arrays(matrices)}')
    return found[0]


def annotated_samples(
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
    kept = described.columns if options.keeps_unnamed else named
    return with_columns(samples, {str(name): as_aside(described[name]) for name in kept}, options)
