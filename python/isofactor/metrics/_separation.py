"""DCI, MIG and SAP: does one found factor, and no other, carry each true factor?"""

from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike
from scipy.special import entr
from scipy.stats import rankdata

from .._util.checks import check_integer, seed_from
from .._util.runtime import thread_count
from .._util.types import Floats, Seed
from ._columns import Paired, unit_columns
from ._correlation import correlations
from ._information import information_shares

_FEWEST_ROWS = 20
_MOST_BINS, _ROWS_PER_CELL = 20, 5
# 50 trees of 3,000 rows cost six times as much, and move the scores of 20 factors by 0.02 at most.
_TREES, _MOST_ROWS_PER_TREE = 20, 1000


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


def dci(
    Y: ArrayLike,
    Z: ArrayLike,
    *,
    periodic: ArrayLike | None = None,
    categorical: ArrayLike | None = None,
    random_state: Seed = 0,
) -> DCI:
    """Disentanglement, completeness and informativeness (Eastwood and Williams, 2018).

    A random forest predicts each true factor from the found ones, and rates their importance.
    Disentanglement is 1 if each found factor matters to one true factor, and completeness is 1 if
    each true factor needs one found factor. Informativeness is the mean out-of-bag R².

    Parameters
    ----------
    Y, Z, periodic, categorical : the found and the true factors, and their kinds, as in `mcc`.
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
    paired = Paired.of(Y, Z, periodic, categorical, fewest_rows=_FEWEST_ROWS)
    seed = seed_from(random_state)
    scores = paired.scores(lambda part: _forest_scores(part, seed))
    importance, explained = scores[:, :-1], scores[:, -1]
    return DCI(_focus(importance.T), _focus(importance), float(explained.mean()))


def mig(
    Y: ArrayLike,
    Z: ArrayLike,
    *,
    periodic: ArrayLike | None = None,
    categorical: ArrayLike | None = None,
    bins: int | None = None,
) -> float:
    """Mutual information gap (Chen et al., 2018), from 0 to 1.

    For each true factor, the gap between the two found factors that tell most about it, as a share
    of its entropy; then the mean. Columns are cut into bins of equal count, so monotonic warps cost
    nothing, and the entropies are corrected for the sample's size (Miller and Madow).
    For a discrete true factor the found ones are also cut at the sizes of its classes, so that a
    perfect code scores 1.

    Parameters
    ----------
    Y, Z, periodic, categorical : the found and the true factors, and their kinds, as in `mcc`.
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

    def shares(part: Paired) -> Floats:
        n = len(part.true)
        count = min(_MOST_BINS, int(np.sqrt(n / _ROWS_PER_CELL))) if bins is None else bins
        return information_shares(part, check_integer("bins", count, 2, n))

    return _mean_gap(
        Paired.of(Y, Z, periodic, categorical, fewest_rows=_FEWEST_ROWS).scores(shares)
    )


def sap(
    Y: ArrayLike,
    Z: ArrayLike,
    *,
    periodic: ArrayLike | None = None,
    categorical: ArrayLike | None = None,
) -> float:
    """Separated attribute predictability (Kumar et al., 2018), from 0 to 1.

    For each true factor, the gap in R² between the two found factors that predict it best by a
    straight line; then the mean. Unlike `mig`, it counts a monotonic warp as an error.

    Parameters
    ----------
    Y, Z, periodic, categorical : the found and the true factors, and their kinds, as in `mcc`.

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
    return _mean_gap(np.square(Paired.of(Y, Z, periodic, categorical).scores(correlations)))


def _forest_scores(paired: Paired, seed: int) -> Floats:
    """For each true factor, the importance of each found one, and then the out-of-bag R²."""
    # Imported here because it would slow down `import isofactor`.
    from sklearn.ensemble import RandomForestRegressor
    from sklearn.metrics import r2_score

    n = len(paired.true)
    # Trees compare in float32, where ranks lose nothing to the units or an offset.
    ranks = rankdata(paired.found, axis=0)
    # With half the rows at most, every row is out of the bag of some trees.
    rows = min(n // 2, _MOST_ROWS_PER_TREE)
    forest = RandomForestRegressor(
        _TREES, oob_score=True, max_samples=rows, n_jobs=thread_count(None), random_state=seed
    )
    scores, standardised = [], unit_columns(paired.true).T * np.sqrt(n)
    for j, (true, target) in enumerate(zip(paired.true.T, standardised, strict=True)):
        if paired.periodic[j]:
            target = np.column_stack([np.cos(true), np.sin(true)])
        elif paired.categorical[j]:
            # The variance of the classes' indicators is Gini's impurity.
            target = true[:, None] == np.unique(true)
        forest.fit(ranks, target)
        # Weighted, since the variances of a cosine and a sine depend on the zero.
        explained = r2_score(target, forest.oob_prediction_, multioutput="variance_weighted")
        scores.append([*forest.feature_importances_, max(0.0, explained)])
    return np.array(scores)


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
