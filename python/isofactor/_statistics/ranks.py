"""Ranks, which no monotonic warp of a factor changes."""

import numpy as np

from .._mapping.kinds import Kinds
from .._util.types import Bools, Floats


def ranks(factors: Floats) -> Floats:
    """Each column's ranks, spread evenly over (0, 1). Equal values share the mean of theirs."""
    n, result = len(factors), np.empty(factors.shape)
    for column, values in zip(result.T, factors.T, strict=True):
        order = np.argsort(values)
        ascending = values[order]
        is_new = ascending[1:] != ascending[:-1]
        if is_new.all():
            column[order] = (np.arange(n) + 0.5) / n
            continue
        starts = np.flatnonzero(np.r_[True, is_new])
        counts = np.diff(starts, append=n)
        column[order] = np.repeat((starts + counts / 2) / n, counts)
    return result


def untied(R: Floats) -> Floats:
    """Uniform ranks, with ties broken at random: the order of the rows would add dependence."""
    return ranks(R + np.random.default_rng(0).random(R.shape) / (4 * len(R)))


def coded(R: Floats, kinds: Kinds) -> Floats:
    """Complex, with unit variance: an open factor's ranks on a line, and an angle's on a circle."""
    return np.where(kinds.periodic, np.exp(2j * np.pi * R), (R - 0.5) / (R.std(axis=0) + 1e-300))


def correlations(a: Floats, b: Floats) -> tuple[Floats, Bools]:
    """Between the columns of two codes, and where the second has to run the other way round.

    Each is complex: its argument is the turn, or the change of sign, from the first to the second.
    """
    plain, mirrored = a.conj().T @ b / len(a), (a.T @ b).conj() / len(a)
    is_mirrored = np.abs(mirrored) > np.abs(plain)
    return np.where(is_mirrored, mirrored, plain), is_mirrored
