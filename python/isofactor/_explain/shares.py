"""The share of each feature's variance that each factor explains."""

from collections.abc import Sequence
from typing import TYPE_CHECKING, Any

import numpy as np
from scipy import sparse

from .._disentangler import Disentangler
from .._manifold import warning_of_notices
from .._numerics.matrix import as_matrix
from .._util.errors import InputError
from .._util.types import Floats, Ints
from .factors import Piece, equal_bins, factor_name, pieces_of
from .genes import genes_for_representation
from .rows import Described
from .variance import profiles

if TYPE_CHECKING:
    import pandas as pd

_FEWEST_ROWS = 4  # With fewer, every bin holds a single row.
_MEANS_AT_ONCE = 1 << 22


def explain(
    model: Any, X: Any, *, batch: Any = None, time: Any = None, trial: Any = None
) -> "pd.DataFrame":
    """The share of each feature's variance that each factor explains, along a curve of any shape.

    Parameters
    ----------
    model : a fitted `Disentangler`, or another estimator with ``transform``
    X : the training rows, or any others that ``model.transform`` takes
        Of a Dask array, `sample_size` rows are drawn at random. Of an AnnData, the genes are
        explained even if the model was fitted on a representation in ``obsm``.
    batch, time, trial : as in `Disentangler.transform`. The training rows need none.

    Returns
    -------
    pandas.DataFrame
        A row for each feature, under its name or else its position, and the columns "factor_1",
        "factor_2" and so on, each from 0 to 1. Outliers are left out, counts are taken as
        normalised logarithms, and with several pieces the variance is that within them.

    Examples
    --------
    >>> import pandas as pd
    >>> import isofactor as iso
    >>> X = pd.DataFrame(iso.datasets.make_swiss_roll(1000)[0], columns=["x", "height", "z"])
    >>> shares = iso.explain(iso.Disentangler(2).fit(X), X)
    >>> shares["factor_2"].idxmax(), bool(shares["factor_2"].max() > 0.95)
    ('height', True)
    """
    if isinstance(model, Disentangler):
        with warning_of_notices(stacklevel=2) as notices:
            described = Described.of(model, X, notices, batch=batch, time=time, trial=trial)
            described = genes_for_representation(described, X)
        return share_table(described.model, described.samples, described.names)
    if not hasattr(model, "transform"):
        raise InputError(
            f"The call is explain(model, X), and a {type(model).__name__} is no model."
        )
    if batch is not None or time is not None or trial is not None:
        raise InputError(f"A {type(model).__name__} takes no batch and no time.")
    factors = np.asarray(model.transform(X))
    rows: Ints = np.arange(len(factors))
    bins = [equal_bins(factor) for factor in factors.T]
    shares = _pooled_shares(as_matrix(X, 1).values, [(rows, bins)])
    return _frame(shares, getattr(X, "columns", None))


def share_table(model: Disentangler, samples: Any, names: Sequence[Any] | None) -> "pd.DataFrame":
    """`samples` are dense or CSR, with a row for each of the model's."""
    shares = _pooled_shares(samples, [_binned(piece) for piece in pieces_of(model)])
    if positions := range(shares.shape[1], model.n_components_):
        # These factors say where aligned pieces lie, and vary only between them.
        rows: Ints = np.flatnonzero(~model.outliers_)
        places = [model.embedding_[rows, j].round(6) for j in positions]
        bins: list[Ints] = [np.unique(place, return_inverse=True)[1] for place in places]
        shares = np.hstack([shares, _pooled_shares(samples, [(rows, bins)])])
    return _frame(shares, names)


def _binned(piece: Piece) -> tuple[Ints, list[Ints]]:
    return piece.rows, [factor.bins for factor in piece.factors]


def _pooled_shares(samples: Any, groups: list[tuple[Ints, list[Ints]]]) -> Floats:
    """Features by factors, from the rows of each group and their bins along each factor."""
    if (most := max(len(rows) for rows, _ in groups)) < _FEWEST_ROWS:
        raise InputError(f"Explaining factors needs at least {_FEWEST_ROWS} rows, not {most}.")
    if not sparse.issparse(samples):
        samples = samples.reshape(len(samples), -1)
    width, d = samples.shape[1], len(groups[0][1])
    explained, totals = np.zeros((width, d)), np.zeros((width, 1))
    for rows, bins in groups:
        step = max(1, _MEANS_AT_ONCE // sum(int(own.max()) + 1 for own in bins))
        for start in range(0, width, step):
            columns = slice(start, start + step)
            found = profiles(samples if step >= width else samples[:, columns], rows, bins)
            explained[columns] += np.column_stack([own.shares * own.totals for own in found])
            totals[columns, 0] += found[0].totals
    return explained / np.where(totals == 0, 1, totals)


def _frame(shares: Floats, names: Any) -> "pd.DataFrame":
    import pandas as pd

    index = pd.RangeIndex(len(shares)) if names is None else pd.Index(names)
    return pd.DataFrame(shares, index, [factor_name(j) for j in range(shares.shape[1])])
