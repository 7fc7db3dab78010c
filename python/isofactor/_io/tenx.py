"""Read Matrix Market files and Cell Ranger's output."""

from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
from scipy import sparse
from scipy.io import mminfo, mmread

from .._util.naming import name_some
from .arrays import Stored, as_samples, as_text, list_arrays
from .companions import companions
from .libraries import parsing
from .options import ReadOptions
from .samples import Samples, with_features, within_span
from .stores import Store

_GENES = "Gene Expression"
_H5_PARTS = ("data", "indices", "indptr", "shape", "barcodes")


def read_mtx(path: Path, options: ReadOptions) -> Samples:
    options.refuse("a Matrix Market file", "key", "id_column", "aside")
    with parsing("a Matrix Market file"):
        *shape, entries = mminfo(path)[:3]
    load = partial(mmread, path, spmatrix=False)
    stored = Stored(tuple(shape), load, itemsize=16, entries=entries)
    barcodes, features = companions(path)
    named = [own and not own.is_guessed for own in (barcodes, features)]
    sizes = [len(companion.rows) if companion else None for companion in (features, barcodes)]
    fits = shape in (sizes, sizes[::-1])
    has_genes_in_rows = any(size == side for size, side in zip(sizes, shape, strict=True))
    # Lists that only look like companions leave a matrix that the user has turned as it is.
    if not any(named) and (options.transpose or not (fits or has_genes_in_rows)):
        if not (options.transpose and shape == sizes):
            return _bare(stored, options)
        options = replace(options, transpose=False)
    if barcodes is None or features is None:
        missing = "barcodes.tsv" if barcodes is None else "features.tsv (or genes.tsv)"
        advice = "" if any(named) else " Add --transpose to read its columns as unnamed cells."
        raise ValueError(f"{missing} is missing beside {path.name}.{advice}")
    if not fits:
        raise ValueError(
            f"{path.name} is {shape[0]:,} x {shape[1]:,}, but {features.name} and {barcodes.name} "
            f"name {sizes[0]:,} features and {sizes[1]:,} barcodes. They must have no header line."
        )
    notices = [*barcodes.notices, *features.notices]
    if not all(named):
        notices.append(f"Named the cells by {barcodes.name}, and the features by {features.name}.")
    matrix = stored.read()
    symbols = [row[1] if len(row) > 1 else row[0] for row in features.rows]
    kinds = [row[2] if len(row) > 2 else _GENES for row in features.rows]
    by_cell = matrix.T if shape == sizes else matrix
    return _cells(by_cell, [row[0] for row in barcodes.rows], symbols, kinds, options, notices)


def _bare(matrix: Stored, options: ReadOptions) -> Samples:
    notice = (
        "Found no barcodes.tsv or features.tsv beside the matrix, so its rows are the samples. "
        "Add --transpose if they are genes."
    )
    samples = as_samples(matrix.read(), options)
    return replace(samples, notices=[] if options.transpose else [notice])


def cell_ranger_groups(root: Any) -> list[str]:
    """Version 3 writes one group, "matrix"; version 2 writes one for each genome."""
    groups = {name: item for name, item in root.items() if hasattr(item, "keys")}
    return [name for name, group in groups.items() if all(part in group for part in _H5_PARTS)]


def read_cell_ranger(store: Store, root: Any, options: ReadOptions) -> Samples:
    options.refuse("Cell Ranger's output", "id_column", "aside")
    with parsing("Cell Ranger's output"):
        matrices = {name: _describe(store, name, root[name]) for name in cell_ranger_groups(root)}
    key = None if "key" in options.remembered and options.key not in matrices else options.key
    if key is None and len(matrices) == 1:
        (key,) = matrices
    if key not in matrices:
        raise ValueError(list_arrays(matrices))
    with parsing("Cell Ranger's output"):
        group = root[key]
        barcodes = as_text(group["barcodes"])
        symbols = as_text(group["features/name" if "features" in group else "gene_names"])
        kinds = as_text(group.get("features/feature_type", [_GENES] * len(symbols)))
    matrix = matrices[key].values(replace(options, transpose=False))
    return _cells(matrix, barcodes, symbols, kinds, options, [])


def _describe(store: Store, name: str, group: Any) -> Stored:
    n_genes, n_cells = map(int, group["shape"])

    def load() -> Any:
        # Compressed columns of genes x cells are compressed rows of cells x genes.
        parts = tuple(group[part][()] for part in _H5_PARTS[:3])
        return sparse.csr_array(parts, shape=(n_cells, n_genes))

    return store.compressed(name, group, (n_cells, n_genes), True, load)


def _cells(
    matrix: Any,
    barcodes: list[str],
    symbols: list[str],
    kinds: list[str],
    options: ReadOptions,
    notices: list[str],
) -> Samples:
    options.refuse("Cell Ranger's output, whose cells are always the samples", "transpose")
    samples = as_samples(matrix, replace(options, transpose=False, columns=None), barcodes, symbols)
    genes = np.flatnonzero(np.array(kinds) == _GENES)
    if 0 < len(genes) < len(kinds):
        # Antibody and guide counts are on scales of their own, and would swamp the genes.
        others = name_some(sorted(set(kinds) - {_GENES}))
        notices.append(
            f"Left out {len(kinds) - len(genes):,} features that are not genes: {others}."
        )
        samples = with_features(samples, genes.tolist())
    return within_span(replace(samples, notices=notices), options)
