"""Scores that match each true factor to one found factor."""

from typing import Literal

import numpy as np
from numpy.typing import ArrayLike, NDArray
from scipy.optimize import linear_sum_assignment
from scipy.stats import rankdata

from ._columns import found_and_true, unit_columns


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

    Examples
    --------
    >>> import numpy as np
    >>> import isofactor as iso
    >>> Z = np.random.default_rng(0).random((500, 2))
    >>> round(iso.metrics.mcc(-Z[:, ::-1] ** 3, Z, "spearman"), 3)  # Swapped, flipped and warped.
    1.0
    >>> round(iso.metrics.mcc(Z[:, 0], Z), 3)  # One factor of two.
    0.5
    """
    if method not in ("pearson", "spearman"):
        raise ValueError(f'method must be "pearson" or "spearman", not {method!r}.')
    found, true = found_and_true(Y, Z, names=("Y", "Z"))
    if method == "spearman":
        found, true = rankdata(found, axis=0), rankdata(true, axis=0)
    return _matched_mean(np.abs(unit_columns(found).T @ unit_columns(true)))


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

    Examples
    --------
    >>> import numpy as np
    >>> import isofactor as iso
    >>> angles = np.linspace(-np.pi, np.pi, 100, endpoint=False)
    >>> round(iso.metrics.circular_correlation(1 - angles, angles), 3)
    1.0
    >>> round(iso.metrics.circular_correlation(2 * angles, angles), 3)  # Twice round the circle.
    0.0
    """
    found_phase, true_phase = (
        np.exp(1j * angles) for angles in found_and_true(found, true, names=("found", "true"))
    )
    same_way = np.abs(found_phase.T @ true_phase.conj())
    mirrored = np.abs(found_phase.T @ true_phase)
    return _matched_mean(np.maximum(same_way, mirrored) / len(true_phase))


def _matched_mean(scores: NDArray[np.floating]) -> float:
    """Mean score of the true factors (columns) under the best one-to-one matching."""
    matched = scores[linear_sum_assignment(scores, maximize=True)]
    return min(1.0, float(matched.sum() / scores.shape[1]))
