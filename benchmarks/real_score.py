"""Spearman MCC for truths that mix open factors and angles, fair to methods without angles."""

from itertools import combinations

import numpy as np
from scipy.stats import rankdata

from isofactor.metrics import mcc

TURN = 2 * np.pi


def mixed_mcc(found, found_is_angle, true, true_is_angle):
    """The mean over the true factors, under the best matching that spends no column twice."""
    offers = [
        (_angle_offers if is_angle else _open_offers)(found, found_is_angle, factor)
        for factor, is_angle in zip(true.T, true_is_angle, strict=True)
    ]
    return _best_total(offers, frozenset()) / len(offers)


def _open_offers(found, is_angle, factor):
    return {
        frozenset([j]): mcc(_unrolled(column) if is_angle[j] else column, factor, "spearman")
        for j, column in enumerate(found.T)
    }


def _angle_offers(found, is_angle, factor):
    """One column read as an angle, or two open ones read as a point in a plane."""
    readings = {frozenset([j]): column for j, column in enumerate(found.T)}
    standard = (found - found.mean(axis=0)) / found.std(axis=0)
    for i, j in combinations(np.flatnonzero(np.logical_not(is_angle)), 2):
        readings[frozenset([i, j])] = np.angle(standard[:, i] + 1j * standard[:, j])
    target = _evenly_spaced(factor)
    return {
        columns: _centred_agreement(_evenly_spaced(angles), target)
        for columns, angles in readings.items()
    }


def _evenly_spaced(angles):
    """Ranks on the circle. Rounding keeps equal angles tied after a whole turn is taken off."""
    return TURN * rankdata(np.mod(angles, TURN).round(9)) / len(angles)


def _centred_agreement(a, b):
    """Ties leave the ranks off centre, and that alone must not count as agreement."""
    first, second = (phase - phase.mean() for phase in np.exp(1j * np.stack([a, b])))
    return max(abs(np.vdot(way, second)) for way in (first, first.conj())) / len(a)


def _unrolled(angles):
    """An angle as an open factor, which starts after the longest empty arc."""
    around = np.mod(angles, TURN)
    ordered = np.sort(around)
    start = ordered[np.mod(ordered - np.roll(ordered, 1), TURN).argmax()]
    return np.mod(around - start, TURN)


def _best_total(offers, spent):
    if not offers:
        return 0.0
    choices = [(frozenset(), 0.0), *offers[0].items()]
    return max(
        score + _best_total(offers[1:], spent | columns)
        for columns, score in choices
        if not columns & spent
    )
