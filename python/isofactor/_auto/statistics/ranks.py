"""Ranks, and differences that respect a period."""

import numpy as np

from ..._util.types import Floats


def ranks(factors: Floats) -> Floats:
    """Each column's ranks, spread evenly over (0, 1)."""
    result = np.empty_like(factors)
    steps = (np.arange(len(factors)) + 0.5) / len(factors)
    np.put_along_axis(result, np.argsort(factors, axis=0), steps[:, None], axis=0)
    return result


def shortest_way(steps: Floats, periods: Floats | float) -> Floats:
    """Wraps, in place, the steps in each last-axis column that has a period other than 0."""
    periods = np.atleast_1d(periods)
    for column in np.flatnonzero(periods):
        steps[..., column] -= periods[column] * np.round(steps[..., column] / periods[column])
    return steps
