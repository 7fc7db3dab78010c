"""Ranks, which no monotonic warp of a factor changes."""

import numpy as np

from ..._util.types import Floats


def ranks(factors: Floats) -> Floats:
    """Each column's ranks, spread evenly over (0, 1). Equal values share the mean of theirs."""
    n, result = len(factors), np.empty_like(factors)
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


def has_ties(column: Floats) -> bool:
    ascending = np.sort(column)
    return bool((ascending[1:] == ascending[:-1]).any())


def untied(R: Floats) -> Floats:
    """Uniform ranks, with ties broken at random: the order of the rows would add dependence."""
    if not any(map(has_ties, R.T)):
        return R
    return ranks(R + np.random.default_rng(0).random(R.shape) / (4 * len(R)))
