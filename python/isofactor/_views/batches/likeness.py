"""Whether a centred batch has the reference's layout, although its rows lie off the surface.

Photographs of two people share their poses, but each person has features of their own, so no row of
one comes close to the other's. Nearest neighbours still pair like poses.
"""

import numpy as np
import scipy

from ..._util.types import Floats
from .reference import neighbours

_FEWEST_ROWS, _PAIRED_ROWS = 30, 200
# Heads at all poses reach 0.82 or more. With half of the poses in one batch, under 0.8.
_LEAST_FIDELITY = 0.8
# Two arcs of one curve have like distances wherever they lie, but they point different ways.
_LEAST_COSINE = 0.6


def have_one_layout(first: Floats, second: Floats, threads: int) -> bool:
    """Both ways round, since a part of the range pairs well with the whole, but not the reverse."""
    if min(len(first), len(second)) < _FEWEST_ROWS:
        return False
    first, second = first - first.mean(axis=0), second - second.mean(axis=0)
    return _pairs_well(first, second, threads) and _pairs_well(second, first, threads)


def _pairs_well(rows: Floats, others: Floats, threads: int) -> bool:
    rows = rows[:: -(-len(rows) // _PAIRED_ROWS)]
    partners = others[neighbours(others, rows, 1, threads)[1][:, 0]]
    own, theirs = scipy.spatial.distance.pdist(rows), scipy.spatial.distance.pdist(partners)
    fidelity = _cosine(own - own.mean(), theirs - theirs.mean())
    return fidelity >= _LEAST_FIDELITY and _cosine(rows, partners) >= _LEAST_COSINE


def _cosine(first: Floats, second: Floats) -> float:
    return float(np.vdot(first, second) / (np.linalg.norm(first) * np.linalg.norm(second) or 1))
