"""Averages coarse candidates, from any view, that agree and explain nearly as much."""

from typing import Any

import numpy as np
from scipy.optimize import linear_sum_assignment

from .._util.angles import wrap
from .._util.types import Floats
from . import settings
from .candidates.coarse import Proposal
from .race import Entrant
from .statistics.ranks import ranks


def blended(winner: Entrant, entrants: list[Entrant]) -> Floats:
    """On noisy data each candidate errs in its own way, and the merit cannot order near ties."""
    periodic, own = winner.found.kinds.periodic, _coded(winner.found)
    total = np.zeros_like(own)
    for rival in entrants:
        if (rival.d, rival.found.kinds.n_angles) != (winner.d, winner.found.kinds.n_angles):
            continue
        theirs = _coded(rival.found)
        both = np.stack([theirs, theirs.conj()])  # An angle may run either way.
        alike = periodic[:, None] == rival.found.kinds.periodic
        correlations = own.T @ both.conj() / len(own) * alike
        mine, match = linear_sum_assignment(np.abs(correlations).max(axis=0), maximize=True)
        way = np.abs(correlations[:, mine, match]).argmax(axis=0)
        turn = correlations[way, mine, match]  # Its phase is the sign, or the shift of an angle.
        if rival is winner or np.abs(turn).min() > settings.COARSE_SAME_FACTOR:
            weight = np.exp(min(rival.merit / winner.merit - 1, 0) / settings.COARSE_BLEND_SCALE)
            total += weight * both[way, :, match].T * np.exp(1j * np.angle(turn))
    order = total.real.argsort(axis=0).argsort(axis=0)
    values = np.take_along_axis(np.sort(winner.found.factors, axis=0), order, axis=0)
    return np.where(periodic, wrap(np.angle(total)), values)


def _coded(found: Proposal) -> Any:
    """Ranks at unit variance: on the real line, or on the circle for an angle."""
    R = ranks(found.factors)
    return np.where(found.kinds.periodic, np.exp(2j * np.pi * R), (R - 0.5) * np.sqrt(12))
