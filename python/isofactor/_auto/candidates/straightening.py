"""Takes the slow bends out of a thin sheet.

An embedding bends a little, and a small bend of a long factor is a large error in a short one.
Undoing it leaves the map as isometric as it was. Undoing a real dependence does not.
"""

import numpy as np

from ..._mapping.kinds import Kinds
from ..._util.types import Floats
from .. import settings
from ..statistics.independence import modes
from ..statistics.ranks import ranks


def straightened(factors: Floats, kinds: Kinds, extents: Floats) -> Floats | None:
    """Each short factor without the drift in its centre and width along the long ones, if any."""
    ratios = extents / extents[:, None]
    short = np.flatnonzero(~kinds.periodic & (ratios.max(axis=1) >= settings.THIN_RATIO))
    if len(short) == 0:
        return None
    result, R = factors.copy(), ranks(factors)
    for j in short:
        # A longer factor has room for more bends.
        degrees = np.clip(
            settings.BEND_DEGREES_PER_RATIO * ratios[j], *settings.BEND_DEGREES
        ).astype(int)
        basis = np.hstack(
            [
                modes(R[:, i], kinds[i], degrees[i])
                for i in np.flatnonzero(ratios[j] >= settings.THIN_RATIO)
            ]
        )
        for _ in range(settings.STRAIGHTENING_PASSES):
            centred = result[:, j] - result[:, j].mean()
            centred -= _trend(centred, basis)
            width = 1 + _trend(np.abs(centred) / np.abs(centred).mean(), basis)
            result[:, j] = centred / np.clip(width, *settings.WIDTH_CHANGE)
    return result


def _trend(values: Floats, basis: Floats) -> Floats:
    weights = basis.T @ (values - values.mean()) / len(values)
    chance = settings.BEND_SIGNIFICANCE**2 * values.var() / len(values)
    return basis @ (weights * np.maximum(1 - chance / np.maximum(weights**2, 1e-300), 0))
