"""Read Matrix Market files and Cell Ranger's output."""

from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
import scipy

from .._input.arrays import Stored, choose_key, read_stored
from .._input.options import ReadOptions
from .._input.samples import Samples, with_features, within_span
from .._util.libraries import parsing
from .._util.naming import as_text, name_some
from .companions import companions
from .stores import SPARSE_PARTS, sparse_array

_GENES = "Gene Expression"
_H5_PARTS = (*SPARSE_PARTS, "shape", "barcodes")
_BARE = (
    "Found no barcodes.tsv or features.tsv beside the matrix, so its rows are the samples. "
    "Add --transpose if they are genes."
)


def read_mtx(path: Path, options: ReadOptions) -> Samples:
    options.refuse("a Matrix Market file", "key", "id_column", "aside")
    with parsing("a Matrix Market file"):
        *shape, entries = scipy.io.mminfo(path)[:3]
    load = partial(scipy.io.mmread, path, spmatrix=False)
    stored = Stored(tuple(shape), load, itemsize=16, entries=entries)
    barcodes, features = companions(path)
    named = [own and not own.is_guessed for own in (barcodes, features)]
    sizes = [len(companion.rows) if companion else None for companion in (features, barcodes)]
    fits = shape in (sizes, sizes[::-1])
    has_genes_in_rows = any(size == side for size, side in zip(sizes, shape, strict=True))
    # Lists that only look like companions leave a matrix that the user has turned as it is.
    if not any(named) and (options.transpose or not (fits or has_genes_in_rows)):
        if not (options.transpose and shape == sizes):
            samples = read_stored(stored, options)
            samples.notices.extend([] if options.transpose else [_BARE])
            return samples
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
    symbols = [row[1] if len(row) > 1 else row[0] for row in features.rows]
    kinds = [row[2] if len(row) > 2 else _GENES for row in features.rows]
    if shape == sizes:
        stored = stored._replace(shape=stored.shape[::-1], load=lambda: load().T)
    stored = stored._replace(notices=lambda: notices)
    return _cells(stored, [row[0] for row in barcodes.rows], symbols, kinds, options)


def cell_ranger_groups(root: Any) -> list[str]:
    """Version 3 writes one group, "matrix"; version 2 writes one for each genome."""
    groups = {name: item for name, item in root.items() if hasattr(item, "keys")}
    return [name for name, group in groups.items() if all(part in group for part in _H5_PARTS)]


def read_cell_ranger(path: Path, root: Any, options: ReadOptions) -> Samples:
    options.refuse("Cell Ranger's output", "id_column", "aside")
    with parsing("Cell Ranger's output"):
        # Compressed columns of genes x cells are compressed rows of cells x genes.
        shapes = {key: root[key]["shape"][()][::-1] for key in cell_ranger_groups(root)}
        matrices = {key: sparse_array(path, key, root[key], shapes[key], True) for key in shapes}
    group = root[key := choose_key(matrices, options)]
    with parsing("Cell Ranger's output"):
        barcodes = as_text(group["barcodes"])
        symbols = as_text(group["features/name" if "features" in group else "gene_names"])
        kinds = as_text(group.get("features/feature_type", [_GENES] * len(symbols)))
    return _cells(matrices[key], barcodes, symbols, kinds, options)


def _cells(
    matrix: Stored, barcodes: list[str], symbols: list[str], kinds: list[str], options: ReadOptions
) -> Samples:
    options.refuse("Cell Ranger's output, whose cells are always the samples", "transpose")
    whole = replace(options, transpose=False, columns=None)
    samples = read_stored(matrix, whole, barcodes, symbols)
    genes = np.flatnonzero(np.array(kinds) == _GENES)
    if 0 < len(genes) < len(kinds):
        # Antibody and guide counts are on scales of their own, and would swamp the genes.
        others = name_some(sorted(set(kinds) - {_GENES}))
        left = len(kinds) - len(genes)
        samples.notices.append(f"Left out {left:,} features that are not genes: {others}.")
        samples = with_features(samples, genes.tolist())
    return within_span(samples, options)
