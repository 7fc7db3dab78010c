"""Scores that match each true factor to one found factor."""

from typing import Literal

import numpy as np
from numpy.typing import ArrayLike
from scipy.optimize import linear_sum_assignment
from scipy.stats import rankdata

from .._util.types import Floats
from ._angles import angle_correlations, angle_ranks, rank_readings
from ._classes import class_correlation
from ._columns import Paired, unit_columns


def mcc(
    Y: ArrayLike,
    Z: ArrayLike,
    method: Literal["pearson", "spearman"] = "pearson",
    *,
    periodic: ArrayLike | None = None,
    categorical: ArrayLike | None = None,
) -> float:
    """Mean correlation coefficient between found and true factors, from 0 to 1.

    Columns are matched one to one so that the sum of absolute correlations is largest, and that
    sum is divided by the number of true factors. A true factor left without a partner therefore
    counts 0, and surplus found factors cost nothing. A constant found factor correlates 0.

    Parameters
    ----------
    Y : found factors, ``(n,)`` or ``(n, d)``.
    Z : true factors, ``(n,)`` or ``(n, m)``. Rows are paired by position.
    method : ``"spearman"`` correlates ranks, so monotonic warps of a factor cost nothing.
    periodic : a bool for each true factor: whether it is an angle in radians. The zero and the
        direction of an angle cost nothing.
    categorical : a bool for each true factor: whether its values are labels in no order. It then
        scores Matthews' correlation with the found factor's own labels, or with runs of its values.

    Examples
    --------
    >>> import numpy as np
    >>> import isofactor as iso
    >>> Z = np.random.default_rng(0).random((500, 2))
    >>> round(iso.metrics.mcc(-Z[:, ::-1] ** 3, Z, "spearman"), 3)  # Swapped, flipped and warped.
    1.0
    >>> round(iso.metrics.mcc(Z[:, 0], Z), 3)  # One factor of two.
    0.5
    >>> angle = 2 * np.pi * Z[:, 0]
    >>> round(iso.metrics.mcc((1 - angle) % (2 * np.pi), angle, periodic=[True]), 3)
    1.0
    """
    if method not in ("pearson", "spearman"):
        raise ValueError(f'method must be "pearson" or "spearman", not {method!r}.')
    paired = Paired.of(Y, Z, periodic, categorical)
    return _matched_mean(paired.scores(lambda part: correlations(part, method == "spearman")))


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
    return _matched_mean(Paired.of(found, true, names=("found", "true")).scores(_agreements))


def correlations(paired: Paired, of_ranks: bool = False) -> Floats:
    """Absolute, of true by found factors."""
    found, true, periodic, categorical = paired
    rows, columns = (rankdata(each, axis=0) if of_ranks else each for each in (true, found))
    scores = np.abs(unit_columns(rows).T @ unit_columns(columns))
    if periodic.any():
        angles = angle_ranks(true[:, periodic]) if of_ranks else true[:, periodic]
        readings = rank_readings(found) if of_ranks else [found]
        scores[periodic] = np.max([angle_correlations(each, angles) for each in readings], axis=0)
    for j in np.flatnonzero(categorical):
        scores[j] = [class_correlation(column, true[:, j].astype(int)) for column in found.T]
    return scores


def _agreements(paired: Paired) -> Floats:
    found, true = np.exp(1j * paired.found), np.exp(1j * paired.true)
    return np.maximum(np.abs(true.T @ found.conj()), np.abs(true.T @ found)) / len(true)


def _matched_mean(scores: Floats) -> float:
    """Mean score of the true factors (rows) under the best one-to-one matching."""
    matched = scores[linear_sum_assignment(scores, maximize=True)]
    return min(1.0, float(matched.sum() / len(scores)))
