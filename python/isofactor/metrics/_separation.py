"""DCI, MIG and SAP: does one found factor, and no other, carry each true factor?"""

from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike, NDArray
from scipy.special import entr
from scipy.stats import rankdata

from .._util.checks import check_integer, seed_from
from .._util.types import Floats, Ints, Seed
from ._columns import found_and_true, unit_columns

_FEWEST_ROWS = 20
_MOST_BINS, _ROWS_PER_CELL = 20, 5
_TREES, _MOST_ROWS_PER_TREE = 50, 5000


class DCI(NamedTuple):
    """The three scores of `dci`, each from 0 to 1.

    Examples
    --------
    >>> import isofactor as iso
    >>> scores = iso.metrics.DCI(0.9, 0.8, 1.0)
    >>> disentanglement, completeness, informativeness = scores
    >>> scores.completeness
    0.8
    """

    disentanglement: float
    completeness: float
    informativeness: float


def dci(Y: ArrayLike, Z: ArrayLike, *, random_state: Seed = 0) -> DCI:
    """Disentanglement, completeness and informativeness (Eastwood and Williams, 2018).

    A random forest predicts each true factor from the found ones, and rates their importance.
    Disentanglement is 1 if each found factor matters to one true factor, and completeness is 1 if
    each true factor needs one found factor. Informativeness is the mean out-of-bag R².

    Parameters
    ----------
    Y : found factors, ``(n,)`` or ``(n, d)``.
    Z : true factors, ``(n,)`` or ``(n, m)``.
    random_state : seed of the forests.

    References
    ----------
    Eastwood, C. and Williams, C. K. I. (2018). A framework for the quantitative evaluation of
    disentangled representations. International Conference on Learning Representations.

    Examples
    --------
    >>> import numpy as np
    >>> import isofactor as iso
    >>> Z = np.random.default_rng(0).random((200, 2))
    >>> scores = iso.metrics.dci(Z[:, ::-1] ** 3, Z)
    >>> scores.disentanglement > 0.9, scores.informativeness > 0.9
    (True, True)
    """
    # Imported here because it would slow down `import isofactor`.
    from sklearn.ensemble import RandomForestRegressor

    found, true = _enough_rows(Y, Z, "dci")
    # Trees compare in float32, where ranks lose nothing to the units or an offset.
    ranks = rankdata(found, axis=0)
    forest = RandomForestRegressor(
        _TREES,
        oob_score=True,
        max_samples=min(len(found), _MOST_ROWS_PER_TREE),
        random_state=seed_from(random_state),
    )
    importances, explained = [], []
    for factor in unit_columns(true).T * np.sqrt(len(true)):
        forest.fit(ranks, factor)
        importances.append(forest.feature_importances_)
        explained.append(max(0.0, forest.oob_score_))
    importance = np.array(importances)
    return DCI(_focus(importance.T), _focus(importance), float(np.mean(explained)))


def mig(Y: ArrayLike, Z: ArrayLike, *, bins: int | None = None) -> float:
    """Mutual information gap (Chen et al., 2018), from 0 to 1.

    For each true factor, the gap between the two found factors that tell most about it, as a share
    of its entropy; then the mean. Columns are cut into bins of equal count, so monotonic warps cost
    nothing, and the entropies are corrected for the sample's size (Miller and Madow).

    Parameters
    ----------
    Y : found factors, ``(n,)`` or ``(n, d)``.
    Z : true factors, ``(n,)`` or ``(n, m)``.
    bins : bins for each column. The default is 20, or ``sqrt(n / 5)`` under 2,000 rows.

    References
    ----------
    Chen, T. Q., Li, X., Grosse, R. and Duvenaud, D. (2018). Isolating sources of disentanglement in
    variational autoencoders. Advances in Neural Information Processing Systems 31.

    Examples
    --------
    >>> import numpy as np
    >>> import isofactor as iso
    >>> Z = np.random.default_rng(0).random((500, 2))
    >>> mixed = Z @ [[1, 1], [1, -1]]
    >>> iso.metrics.mig(Z**3, Z) > 0.9, iso.metrics.mig(mixed, Z) < 0.1
    (True, True)
    """
    found, true = _enough_rows(Y, Z, "mig")
    if bins is None:
        bins = min(_MOST_BINS, int(np.sqrt(len(true) / _ROWS_PER_CELL)))
    bins = check_integer("bins", bins, 2, len(true))
    found_bins = [_binned(column, bins) for column in found.T]
    shares = []
    for column in true.T:
        z = _binned(column, bins)
        unexplained = [_entropy(y * bins + z) - _entropy(y) for y in found_bins]
        shares.append(1 - np.array(unexplained) / _entropy(z))
    return _mean_gap(np.array(shares))


def sap(Y: ArrayLike, Z: ArrayLike) -> float:
    """Separated attribute predictability (Kumar et al., 2018), from 0 to 1.

    For each true factor, the gap in R² between the two found factors that predict it best by a
    straight line; then the mean. Unlike `mig`, it counts a monotonic warp as an error.

    Parameters
    ----------
    Y : found factors, ``(n,)`` or ``(n, d)``.
    Z : true factors, ``(n,)`` or ``(n, m)``.

    References
    ----------
    Kumar, A., Sattigeri, P. and Balakrishnan, A. (2018). Variational inference of disentangled
    latent concepts from unlabeled observations. International Conference on Learning
    Representations.

    Examples
    --------
    >>> import numpy as np
    >>> import isofactor as iso
    >>> Z = np.random.default_rng(0).random((500, 2))
    >>> mixed = Z @ [[1, 1], [1, -1]]
    >>> iso.metrics.sap(Z, Z) > 0.9, iso.metrics.sap(mixed, Z) < 0.1
    (True, True)
    """
    found, true = found_and_true(Y, Z, names=("Y", "Z"))
    return _mean_gap(np.square(unit_columns(true).T @ unit_columns(found)))


def _enough_rows(
    Y: ArrayLike, Z: ArrayLike, metric: str
) -> tuple[NDArray[np.float64], NDArray[np.float64]]:
    found, true = found_and_true(Y, Z, names=("Y", "Z"))
    if len(true) < _FEWEST_ROWS:
        raise ValueError(f"{metric} needs at least {_FEWEST_ROWS} rows, not {len(true)}.")
    return found, true


def _focus(importance: Floats) -> float:
    """One minus each row's normalised entropy, averaged with the rows' sums as weights."""
    totals = importance.sum(axis=1)
    if not totals.any():
        return 0.0
    if importance.shape[1] == 1:
        return 1.0
    shares = importance[totals > 0] / totals[totals > 0, None]
    spread = entr(shares).sum(axis=1) / np.log(importance.shape[1])
    return float(np.clip(1 - np.average(spread, weights=totals[totals > 0]), 0, 1))


def _mean_gap(scores: Floats) -> float:
    """The mean over rows of the best score less the second best, which is 0 if there is none."""
    ordered = np.sort(np.pad(scores.clip(0, 1), [(0, 0), (1, 0)]), axis=1)
    return float((ordered[:, -1] - ordered[:, -2]).mean())


def _binned(column: Floats, bins: int) -> Ints:
    values, labels = np.unique(column, return_inverse=True)
    if len(values) <= bins:
        return labels
    return ((rankdata(column) - 0.5) * bins / len(column)).astype(np.int64)


def _entropy(labels: Ints) -> float:
    counts = np.unique(labels, return_counts=True)[1]
    return float(entr(counts / len(labels)).sum() + (len(counts) - 1) / (2 * len(labels)))
