"""The FactorVAE score."""

import numpy as np
from numpy.typing import ArrayLike

from .._util.checks import seed_from
from .._util.types import Floats, Ints, Seed
from ._columns import Paired, unit_columns

_BATCH, _VOTES_PER_FACTOR = 64, 200


def factor_vae(
    Y: ArrayLike,
    Z: ArrayLike,
    *,
    periodic: ArrayLike | None = None,
    categorical: ArrayLike | None = None,
    random_state: Seed = 0,
) -> float:
    """The FactorVAE score (Kim and Mnih, 2018), from about ``1 / m`` for noise to 1.

    A batch of up to 64 rows that share a level of one true factor votes for the found factor that
    varies least in it, relative to all rows. Votes from half of the rows say which true factor each
    found one stands for. The score is the share of the other half's votes that this gets right.

    Parameters
    ----------
    Y : found factors, ``(n,)`` or ``(n, d)``. Only constant ones are left out.
    Z : two or more true factors, ``(n, m)``, with at least four rows to a level on average.
    periodic, categorical : as in `mcc`. With any angle, found factors are also read on the circle.
    random_state : seed of the halves and the batches.

    References
    ----------
    Kim, H. and Mnih, A. (2018). Disentangling by factorising. International Conference on Machine
    Learning.

    Examples
    --------
    >>> import numpy as np
    >>> import isofactor as iso
    >>> Z = np.random.default_rng(0).integers(5, size=(500, 2))
    >>> iso.metrics.factor_vae(Z[:, ::-1] ** 2, Z)
    1.0
    """
    paired = Paired.of(Y, Z, periodic, categorical)
    if paired.true.shape[1] < 2:
        raise ValueError("factor_vae tells true factors apart, so Z needs at least two columns.")
    rng = np.random.default_rng(seed_from(random_state))
    found = paired.found[:, np.ptp(paired.found, axis=0) > 0]
    if not found.size:
        return 0.0
    # Every batch gets the same readings, or the vote would be told which factor was held.
    readings = [unit_columns(found), *([np.exp(1j * found)] if paired.periodic.any() else [])]
    points, order = np.array(readings), rng.permutation(len(found))
    variances, votes = points.var(axis=1), np.zeros((2, paired.true.shape[1], found.shape[1]))
    for number, true in enumerate(paired.true.T):
        known = order[~np.isnan(true[order])]
        if 4 * (count := len(np.unique(true[known]))) > len(known):
            raise ValueError(
                f"factor_vae needs factors with levels, but column {number} of Z has {count} "
                f"values in {len(known)} rows. Round it, or use dci or mig."
            )
        for half, rows in zip(votes, np.array_split(known, 2), strict=True):
            for batch in _batches(rows, true, rng):
                shares = points[:, batch].var(axis=1) / variances.clip(1e-300)
                half[number, shares.min(axis=0).argmin()] += 1
    return float(votes[1, votes[0].argmax(axis=0), range(found.shape[1])].sum() / votes[1].sum())


def _batches(rows: Ints, true: Floats, rng: np.random.Generator) -> list[Ints]:
    """Each holds rows of one level. Levels come as often as they occur."""
    sizes = np.unique(true[rows], return_counts=True)[1]
    levels = np.split(rows[np.argsort(true[rows], kind="stable")], sizes.cumsum()[:-1])
    weights = sizes * (sizes > 1)
    drawn = rng.choice(len(levels), _VOTES_PER_FACTOR, p=weights / weights.sum())
    return [rng.choice(levels[at], min(_BATCH, sizes[at]), replace=False) for at in drawn]
