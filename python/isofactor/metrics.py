"""Scores for found factors: against the true factors, or against the data alone."""

from numbers import Integral
from typing import Any, Literal

import numpy as np
from numpy.typing import ArrayLike, NDArray
from scipy import sparse
from scipy.optimize import linear_sum_assignment
from scipy.spatial.distance import pdist, squareform
from scipy.stats import rankdata

__all__ = ["circular_correlation", "local_isometry", "mcc"]

_CLOSEST_SHARE = 0.05
# The fewest rows whose closest 5% of pairs are three: a correlation of two is always 1 or -1.
_MIN_ISOMETRY_ROWS = 10
_BLOCK_ENTRIES = 2**22


def mcc(Y: ArrayLike, Z: ArrayLike, method: Literal["pearson", "spearman"] = "pearson") -> float:
    """Mean correlation coefficient between found and true factors, from 0 to 1.

    Columns are matched one to one so that the sum of absolute correlations is largest, and that
    sum is divided by the number of true factors. A true factor left without a partner therefore
    counts 0, and surplus found factors cost nothing. A constant found factor correlates 0.

    Parameters
    ----------
    Y : found factors, ``(n,)`` or ``(n, d)``.
    Z : true factors, ``(n,)`` or ``(n, m)``. Rows are paired by position.
    method : ``"spearman"`` correlates ranks, so monotonic warps of a factor cost nothing.
    """
    if method not in ("pearson", "spearman"):
        raise ValueError(f'method must be "pearson" or "spearman", not {method!r}.')
    found, true = _found_and_true(Y, Z, names=("Y", "Z"))
    if method == "spearman":
        found, true = rankdata(found, axis=0), rankdata(true, axis=0)
    return _matched_mean(np.abs(_unit_columns(found).T @ _unit_columns(true)))


def circular_correlation(found: ArrayLike, true: ArrayLike) -> float:
    """Agreement of angles in radians, up to a rotation and a reflection, from 0 to 1.

    One pair of columns scores the length of the mean of ``exp(i (found - true))`` or of
    ``exp(i (found + true))``, whichever is longer. Several columns are matched and averaged as in
    :func:`mcc`. The true angles should cover the circle: if they crowd on a short arc, any
    crowded answer scores high.

    Parameters
    ----------
    found : found angles, ``(n,)`` or ``(n, d)``.
    true : true angles, ``(n,)`` or ``(n, m)``.
    """
    found_phase, true_phase = (
        np.exp(1j * angles) for angles in _found_and_true(found, true, names=("found", "true"))
    )
    same_way = np.abs(found_phase.T @ true_phase.conj())
    mirrored = np.abs(found_phase.T @ true_phase)
    return _matched_mean(np.maximum(same_way, mirrored) / len(true_phase))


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
    """
    if not isinstance(max_samples, Integral) or max_samples < _MIN_ISOMETRY_ROWS:
        raise ValueError(
            f"max_samples must be an integer of at least {_MIN_ISOMETRY_ROWS}, not {max_samples!r}."
        )
    factors = _factor_columns(Y, "Y")
    samples = sparse.csr_array(X) if sparse.issparse(X) else _real_array(X, "X")
    n = len(factors)
    if samples.shape[:1] != (n,) or 0 in samples.shape:
        raise ValueError(f"X must have {n} rows of features, as Y has, not shape {samples.shape}.")
    if n < _MIN_ISOMETRY_ROWS:
        raise ValueError(f"local_isometry needs at least {_MIN_ISOMETRY_ROWS} rows, not {n}.")

    rows = np.arange(n)
    if n > max_samples:
        rows = np.sort(np.random.default_rng(random_state).choice(n, max_samples, replace=False))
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
        _real_array(subset.data, "X")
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


def _matched_mean(scores: NDArray[np.floating]) -> float:
    """Mean score of the true factors (columns) under the best one-to-one matching."""
    matched = scores[linear_sum_assignment(scores, maximize=True)]
    return min(1.0, float(matched.sum() / scores.shape[1]))


def _unit_columns(columns: NDArray[np.float64]) -> NDArray[np.float64]:
    """Centre the columns and scale them to length 1; constant ones become 0."""
    spread = np.ptp(columns, axis=0)
    varies = spread > 0
    centred = (columns - columns.mean(axis=0))[:, varies] / spread[varies]
    unit = np.zeros_like(columns)
    unit[:, varies] = centred / np.linalg.norm(centred, axis=0)
    return unit


def _found_and_true(
    found: ArrayLike, true: ArrayLike, names: tuple[str, str]
) -> tuple[NDArray[np.float64], NDArray[np.float64]]:
    found_columns, true_columns = _factor_columns(found, names[0]), _factor_columns(true, names[1])
    if len(found_columns) != len(true_columns):
        raise ValueError(
            f"{names[0]} has {len(found_columns)} rows but {names[1]} has {len(true_columns)}; "
            "each needs one row per sample."
        )
    constant = np.flatnonzero(np.ptp(true_columns, axis=0) == 0)
    if constant.size:
        raise ValueError(
            f"Column {constant[0]} of {names[1]} is constant, so nothing can correlate with it. "
            "The true factors are the second argument."
        )
    return found_columns, true_columns


def _factor_columns(values: ArrayLike, name: str) -> NDArray[np.float64]:
    columns = _real_array(values, name).astype(np.float64)
    if columns.ndim not in (1, 2) or len(columns) < 2 or columns.size == 0:
        raise ValueError(
            f"{name} must have shape (n,) or (n, d) with at least 2 rows, not {columns.shape}."
        )
    columns = columns.reshape(len(columns), -1)
    if not np.isfinite(columns).all():
        row, column = np.argwhere(~np.isfinite(columns))[0]
        raise ValueError(f"{name} holds NaN or infinity at row {row}, column {column}.")
    return columns


def _real_array(values: ArrayLike, name: str) -> NDArray[Any]:
    try:
        array = np.asarray(values)
        # DataFrames with mixed or nullable columns arrive as objects.
        if array.dtype == object:
            array = array.astype(np.float64)
    except (TypeError, ValueError) as error:
        raise ValueError(f"{name} must be an array of real numbers: {error}") from error
    if array.dtype.kind not in "biuf":
        raise ValueError(f"{name} must be an array of real numbers, not of {array.dtype}.")
    return array
