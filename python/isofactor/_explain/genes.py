"""An AnnData's genes, for a model that was fitted on something else of it."""

from dataclasses import replace
from typing import Any

import numpy as np

from .._blocks import in_blocks, is_lazy
from .._numerics.matrix import as_matrix
from .._util.beside import Beside
from .._util.checks import seed_from
from .._util.subsets import random_subset
from .._views.counts import LogCounts, narrowed
from .._views.entries import entries_of
from .rows import Described

_ENTRIES_CHECKED = 100_000


def with_genes(described: Described, adata: Any) -> Described | None:
    """From X, or else the first layer. None if there is neither."""
    genes = adata.X if adata.X is not None else next(iter(adata.layers.values()), None)
    if genes is None or adata.n_vars == 0:
        return None
    model, rows = described.model, described.rows
    if rows is None and (adata.isbacked or is_lazy(genes)) and adata.n_obs > model.sample_size:
        rows = np.sort(random_subset(adata.n_obs, model.sample_size, seed_from(model.random_state)))
        described = described.take(rows)
    if is_lazy(genes):
        genes = in_blocks(genes).take(np.arange(adata.n_obs) if rows is None else rows)
    elif rows is not None or adata.isbacked:
        genes = genes[slice(None) if rows is None else rows]
    matrix = as_matrix(narrowed(genes), 1, unchecked=True)
    entries = entries_of(matrix).ravel()
    some = entries[:: len(entries) // _ENTRIES_CHECKED + 1]
    if len(some) and entries.min() >= 0 and some.max() > 1 and not (some % 1).any():
        # These are raw counts, in which every gene follows the depth.
        matrix = LogCounts.fit(matrix, Beside()).apply(matrix, Beside())
    return replace(described, samples=matrix.values, names=adata.var_names)


def genes_for_representation(described: Described, X: Any) -> Described:
    """The columns of a matrix in ``obsm`` tell a reader nothing."""
    schema = getattr(described.model, "_schema", None)
    key = "X" if schema is None else schema.options.key or "X"
    if hasattr(X, "obsm") and key.removeprefix("obsm/") in X.obsm and key not in ("X", *X.layers):
        return with_genes(described, X) or described
    return described
