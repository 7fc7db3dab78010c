"""The share of each feature's variance that each factor explains."""

from typing import Any

import numpy as np
import pandas as pd
from scipy import sparse

from .._util.errors import InputError
from .genes import genes_for_representation
from .rows import Described, describe
from .variance import profiles

_FEWEST_ROWS = 4  # With fewer, every bin holds a single row.
_MEANS_AT_ONCE = 1 << 22


def explain(model: Any, X: Any, *, signed: bool = False, **labels: Any) -> pd.DataFrame:
    """The share of each feature's variance that each factor explains, along a curve of any shape.

    Parameters
    ----------
    model : a fitted estimator, or a pair of functions as in `isofactor.plot.traversals`
    X : the training rows, or any others that the model can transform
        Of a Dask array, `sample_size` rows are drawn at random. Of an AnnData, the genes are
        explained even if the model was fitted on a representation in ``obsm``.
    signed : bool
        Make the share negative where a feature falls as the factor rises. Angles, and categories
        of over two classes, have no such direction, so their shares stay positive.
    **labels : `batch`, `time` or `trial`, as in `Disentangler.transform`
        The training rows need none, unless they were fitted as a Dask array.

    Returns
    -------
    pandas.DataFrame
        A row for each feature, under its name or else its position, and the columns "factor_1",
        "factor_2" and so on, each from 0 to 1. Outliers are left out, counts are taken as
        normalised logarithms, and the variance is that within pieces, unless a factor parts them.

    Examples
    --------
    >>> import pandas as pd
    >>> import isofactor as iso
    >>> X = pd.DataFrame(iso.datasets.make_swiss_roll(1000)[0], columns=["x", "height", "z"])
    >>> shares = iso.explain(iso.Disentangler(2).fit(X), X)
    >>> shares["factor_2"].idxmax(), bool(shares["factor_2"].max() > 0.95)
    ('height', True)
    """
    shares = signed_shares(genes_for_representation(describe(model, X, **labels), X))
    return shares if signed else shares.abs()


def signed_shares(described: Described) -> pd.DataFrame:
    samples, pieces, factors = described.samples, described.pieces, described.factors
    if (most := max(len(piece.rows) for piece in pieces)) < _FEWEST_ROWS:
        raise InputError(f"Explaining factors needs at least {_FEWEST_ROWS} rows, not {most}.")
    if not sparse.issparse(samples):
        samples = samples.reshape(len(samples), -1)
    width, has_ends = samples.shape[1], [factor.has_ends for factor in factors]
    (explained, trends), totals = np.zeros((2, width, len(has_ends))), np.zeros((width, 1))
    for piece in pieces:
        bins = [factor.bins for factor in piece.factors]
        step = max(1, _MEANS_AT_ONCE // sum(int(own.max()) + 1 for own in bins))
        for start in range(0, width, step):
            columns = slice(start, start + step)
            block = samples if step >= width else samples[:, columns]
            found = profiles(block, piece.rows, bins, piece.classes)
            explained[columns] += (sums := np.column_stack([p.shares * p.totals for p in found]))
            trends[columns] += sums * np.column_stack([own.signs for own in found])
            totals[columns, 0] += found[0].totals
    shares = np.where((trends < 0) & has_ends, -1, 1) * explained / np.where(totals == 0, 1, totals)
    index = None if described.names is None else pd.Index(described.names)
    return pd.DataFrame(shares, index, [factor.name for factor in factors])
