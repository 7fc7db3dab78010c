"""Takes the slow bends out of a thin sheet.

An embedding bends a little, and a small bend of a long factor is a large error in a short one.
Undoing it leaves the map as isometric as it was. Undoing a real dependence does not.
"""

import numpy as np

from .._util.types import Bools, Floats
from .statistics.independence import modes
from .statistics.ranks import ranks

_THIN = 2.5  # The ratio of extents from which a factor counts as the longer.
_PASSES = 2
# A coefficient must stand this many standard errors from 0 to be more than chance.
_SIGNIFICANCE = 2.5


def straightened(factors: Floats, periodic: Bools, extents: Floats) -> Floats | None:
    """Each short factor without the drift in its centre and width along the long ones, if any."""
    ratios = extents / extents[:, None]
    short = np.flatnonzero(~periodic & (ratios.max(axis=1) >= _THIN))
    if len(short) == 0:
        return None
    result, R = factors.copy(), ranks(factors)
    for j in short:
        degrees = np.clip(2 * ratios[j], 4, 16).astype(
            int
        )  # A longer factor has room for more bends.
        basis = np.hstack(
            [modes(R[:, i], periodic[i], degrees[i]) for i in np.flatnonzero(ratios[j] >= _THIN)]
        )
        for _ in range(_PASSES):
            centred = result[:, j] - result[:, j].mean()
            centred -= _trend(centred, basis)
            width = 1 + _trend(np.abs(centred) / np.abs(centred).mean(), basis)
            result[:, j] = centred / np.clip(width, 0.5, 2)
    return result


def _trend(values: Floats, basis: Floats) -> Floats:
    weights = basis.T @ (values - values.mean()) / len(values)
    chance = _SIGNIFICANCE**2 * values.var() / len(values)
    return basis @ (weights * np.maximum(1 - chance / np.maximum(weights**2, 1e-300), 0))
