"""Order statistics of each column, from a bounded sample of the rows."""

from collections.abc import Iterator

import numpy as np

from .._numerics.matrix import SampleMatrix
from .._util.subsets import random_subset
from .._util.types import Floats

_MOST_ROWS = 5000
_ENTRIES_AT_ONCE = 1 << 22
# A cell is wild if it lies this many spans beyond the span that leaves out this share of each tail.
_WILD_SPANS, _TAIL = 4, 0.02


def sorted_columns(X: SampleMatrix, seed: int) -> Iterator[Floats]:
    """Dense groups of columns, from left to right, each column ascending."""
    some = X.values[np.sort(random_subset(len(X), _MOST_ROWS, seed))]
    some = some.tocsc() if X.is_sparse else some
    step = _ENTRIES_AT_ONCE // some.shape[0]
    for start in range(0, X.width, step):
        group = some[:, start : start + step]
        yield np.sort(group.toarray() if X.is_sparse else group, axis=0).astype(np.float64)


def fences(ascending: Floats) -> Floats:
    """The least and the greatest value of each column that is not wild, such as a code of -999.

    A column that is mostly one value has no such limits: its few other values are its signal.
    """
    n = len(ascending)
    tail = int(np.ceil(_TAIL * n))
    low, high = ascending[min(tail, n // 4)], ascending[-1 - min(tail, n // 4)]
    varies = ascending[n // 4] < ascending[-1 - n // 4]
    margin = np.where(varies, _WILD_SPANS * (high - low), np.inf)
    return np.array([low - margin, high + margin])
