"""How well the factors keep the data's short distances."""

import sys
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray
from scipy import sparse
from scipy.spatial.distance import pdist, squareform

from .._util.checks import check_integer
from ._columns import factor_columns, real_array

_CLOSEST_SHARE = 0.05
# The fewest rows whose closest 5% of pairs are three: a correlation of two is always 1 or -1.
_MIN_ISOMETRY_ROWS = 10
_BLOCK_ENTRIES = 2**22


def local_isometry(
    X: Any, Y: ArrayLike, *, max_samples: int = 3000, random_state: int = 0
) -> float:
    """How well short distances in the data are kept by the factors, from -1 to 1.

    This is the Pearson correlation of Euclidean distances in ``X`` and in ``Y``, over the 5% of
    pairs that are closest in ``X``. It needs no true factors. It ignores a common scale of ``Y``
    but not unequal scales of its columns. If those distances in ``Y`` are all equal it is 0.

    Parameters
    ----------
    X : samples, dense or sparse. Images ``(n, H, W[, C])`` are flattened.
    Y : factors, ``(n,)`` or ``(n, d)``.
    max_samples : above this many rows, only a random subset of this size is read and scored.
        Memory grows with its square: about 250 MB at the default, plus the subset itself.
    random_state : seed of that subset.

    Examples
    --------
    >>> import numpy as np
    >>> import isofactor as iso
    >>> X = np.random.default_rng(0).random((200, 2))
    >>> round(iso.metrics.local_isometry(X, 3 * X), 3)
    1.0
    >>> iso.metrics.local_isometry(X, X * [1, 10]) < 0.9
    True
    """
    check_integer("max_samples", max_samples, _MIN_ISOMETRY_ROWS, sys.maxsize)
    factors = factor_columns(Y, "Y")
    samples = sparse.csr_array(X) if sparse.issparse(X) else real_array(X, "X")
    n = len(factors)
    if samples.shape[:1] != (n,) or 0 in samples.shape:
        raise ValueError(f"X must have {n} rows of features, as Y has, not shape {samples.shape}.")
    masked = np.isnan(factors).any(axis=1)
    if isinstance(X, np.ma.MaskedArray):
        masked |= np.ma.getmaskarray(X).reshape(n, -1).any(axis=1)
    rows = np.flatnonzero(~masked)
    if len(rows) < _MIN_ISOMETRY_ROWS:
        kind = "rows with no masked entry" if masked.any() else "rows"
        raise ValueError(
            f"local_isometry needs at least {_MIN_ISOMETRY_ROWS} {kind}, not {len(rows)}."
        )

    if len(rows) > max_samples:
        rows = np.sort(np.random.default_rng(random_state).choice(rows, max_samples, replace=False))
    in_data = _pair_distances(samples, rows)
    count = int(np.ceil(_CLOSEST_SHARE * len(in_data)))
    closest = np.argpartition(in_data, count - 1)[:count]
    distances = np.column_stack([in_data[closest], pdist(factors[rows])[closest]])
    # On a regular grid equal distances differ by rounding, which must not pass for a signal.
    data_varies, factors_vary = np.ptp(distances, axis=0) > 1e-9 * distances.max(axis=0)
    if not data_varies:
        raise ValueError(
            "The closest 5% of pairs in X are all equally far apart, so their distances "
            "correlate with nothing. Use more rows, or remove repeated ones."
        )
    return float(np.corrcoef(distances.T)[0, 1]) if factors_vary else 0.0


def _pair_distances(samples: Any, rows: NDArray[np.integer]) -> NDArray[np.float64]:
    """Distances between the given rows in the order of ``pdist``, by matrix products."""
    subset = samples[rows].reshape(len(rows), -1)
    if sparse.issparse(subset):
        real_array(subset.data, "X")
        subset = subset.astype(np.float64).tocsc()
        # An offset that could cancel must be stored in every row, so only such columns are centred.
        is_full = np.diff(subset.indptr) == len(rows)
        rest = subset[:, ~is_full]
        gram, dense = (rest @ rest.T).toarray(), subset[:, is_full].toarray()
    else:
        gram, dense = np.zeros((len(rows), len(rows))), subset
    step = max(1, _BLOCK_ENTRIES // len(rows))
    with np.errstate(invalid="ignore", over="ignore"):
        for start in range(0, dense.shape[1], step):
            block = dense[:, start : start + step].astype(np.float64)
            block -= np.median(block[:101], axis=0)
            gram += block @ block.T
    norms = gram.diagonal().copy()
    if not np.isfinite(norms).all():
        raise ValueError("X holds NaN or infinity, or values too large to square.")
    gram *= -2
    gram += norms
    gram += norms[:, None]
    return np.sqrt(squareform(gram, checks=False).clip(min=0))
