"""Takes the slow bends out of a thin sheet.

An embedding bends a little, and a small bend of a long factor is a large error in a short one.
Undoing it leaves the map as isometric as it was. Undoing a real dependence does not.
"""

import numpy as np

from ..._mapping.kinds import Kinds
from ..._statistics.ranks import ranks
from ..._util.types import Floats

# The ratio of extents from which a factor counts as the longer, and its bends are taken out.
_THIN = 2.5
# The standard errors that a bend's coefficient needs, and its highest degree.
_SIGNIFICANCE, _MOST_DEGREE = 2.5, 16


def without_bends(factors: Floats, kinds: Kinds, extents: Floats) -> Floats | None:
    """Each short factor without the drift in its centre and width along the long ones, if any."""
    ratios, varies = extents / extents[:, None], np.ptp(factors, axis=0) > 0
    short = np.flatnonzero(~kinds.periodic & varies & (ratios.max(axis=1) >= _THIN))
    if len(short) == 0:
        return None
    result, R = factors.copy(), ranks(factors)
    for j in short:
        # A longer factor has room for more bends.
        degrees = np.minimum(2 * ratios[j], _MOST_DEGREE).astype(int)
        basis = np.hstack(
            [kinds[i].modes(R[:, i], degrees[i]) for i in np.flatnonzero(ratios[j] >= _THIN)]
        )
        for _ in range(2):
            centred = result[:, j] - result[:, j].mean()
            centred -= _trend(centred, basis)
            width = 1 + _trend(np.abs(centred) / np.abs(centred).mean(), basis)
            result[:, j] = centred / np.clip(width, 0.5, 2)
    return result


def _trend(values: Floats, basis: Floats) -> Floats:
    weights = basis.T @ (values - values.mean()) / len(values)
    chance = _SIGNIFICANCE**2 * values.var() / len(values)
    return basis @ (weights * np.maximum(1 - chance / np.maximum(weights**2, 1e-300), 0))
