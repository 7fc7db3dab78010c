"""Compares columns with true classes, whatever the order of the labels of either."""

import numpy as np
from scipy.optimize import linear_sum_assignment
from scipy.stats import rankdata
from scipy.stats.contingency import crosstab

from .._util.types import Floats, Ints


def class_correlation(column: Floats, classes: Ints) -> float:
    """Matthews' correlation, with the column read as labels or cut into runs, whichever is better.

    Labels and classes are matched one to one, so both merging and splitting a class cost.
    """
    return max(_matthews(labels, classes) for labels in (column, cut_like(column, classes)))


def cut_like(column: Floats, classes: Ints) -> Ints:
    """The column cut into runs of the classes' own sizes, each labelled with its class."""
    sizes, ranks = np.bincount(classes), rankdata(column) - 0.5
    order = np.argsort(np.bincount(classes, ranks) / sizes)
    return order[np.searchsorted(np.cumsum(sizes[order]), ranks)]


def _matthews(labels: Floats | Ints, classes: Ints) -> float:
    table = crosstab(classes, labels).count / len(classes)
    if table.shape[1] == 1:
        return 0.0
    true, found = table.sum(axis=1), table.sum(axis=0)
    covariances = table - np.outer(true, found)
    matched = covariances[linear_sum_assignment(covariances, maximize=True)].sum()
    return float(matched / np.sqrt((1 - true @ true) * (1 - found @ found)))
