"""Compares columns with true angles, whatever the zero and the direction of either."""

import numpy as np
from numpy.typing import NDArray
from scipy.stats import rankdata

from .._util.types import Floats

_TURN = 2 * np.pi
# Angles that differ by whole turns differ on the circle by rounding alone.
_LEAST_SPREAD = 1e-12


def angle_correlations(found: Floats, true: Floats) -> Floats:
    """True by found columns: the correlation of their points on the circle, or of the mirror image.

    The points are centred, so unrelated angles score 0 even if they crowd on an arc.
    """
    found_points, true_points = _unit_points(found), _unit_points(true)
    return np.maximum(abs(true_points.T @ found_points.conj()), abs(true_points.T @ found_points))


def angle_ranks(angles: Floats) -> Floats:
    """Evenly spread angles in the same order round the circle."""
    return _as_turn(angles % _TURN)


def rank_readings(found: Floats) -> list[Floats]:
    """Found columns as evenly spread angles.

    One that spans over a turn may be an angle that goes round again, or one turn in other units.
    """
    goes_beyond = np.ptp(found, axis=0).max() > _TURN
    return [_as_turn(found), *([angle_ranks(found)] if goes_beyond else [])]


def aligned(found: Floats, true: Floats) -> Floats:
    """One column of angles, from 0 to 2π, with the zero and the direction that suit the other."""
    agreement = {sign: np.exp(1j * (sign * found - true)).mean() for sign in (1, -1)}
    sign = max(agreement, key=lambda sign: abs(agreement[sign]))
    return (sign * found - np.angle(agreement[sign])) % _TURN


def _as_turn(columns: Floats) -> Floats:
    return (rankdata(columns, axis=0) - 0.5) * (_TURN / len(columns))


def _unit_points(angles: Floats) -> NDArray[np.complex128]:
    points = np.exp(1j * angles)
    points -= points.mean(axis=0)
    lengths = np.linalg.norm(points, axis=0)
    return points / np.where(lengths > _LEAST_SPREAD * np.sqrt(len(points)), lengths, np.inf)
