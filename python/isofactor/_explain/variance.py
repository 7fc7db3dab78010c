"""How much of each feature's variance a grouping of the rows explains."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
import scipy
from scipy import sparse

from .._util.types import Floats, Ints

_VALUES_PER_BLOCK = 4_000_000
_FALSE_ALARMS = 0.01


@dataclass(frozen=True)
class Profile:
    deviations: Floats  # Each group's mean less the overall mean.
    shares: Floats  # Each feature's explained share of variance.
    totals: Floats  # Each feature's sum of squares about its mean.
    luck: float  # A share that the best of as many features of Gaussian noise seldom reaches.

    @property
    def signs(self) -> Floats:
        """-1 for a feature whose means fall from group to group on the whole, and otherwise 1."""
        places = np.linspace(-1, 1, len(self.deviations))
        return np.where(places @ self.deviations < 0, -1.0, 1.0)


def profiles(samples: Any, rows: Ints, groupings: Sequence[Ints]) -> list[Profile]:
    """One profile for each grouping of `rows`, in one pass over a dense or CSR matrix."""
    n, sizes = len(rows), [np.bincount(groups) for groups in groupings]
    starts = np.cumsum([0, *map(len, sizes)])
    labels = np.column_stack(list(groupings)) + starts[:-1]
    sums, squares = _sums(samples, rows, labels, int(starts[-1]))
    mean = sums[: starts[1]].sum(axis=0) / n
    total = squares - n * mean**2
    varies = total > 1e-12 * squares

    found = []
    for size, start in zip(sizes, starts, strict=False):
        deviations = sums[start : start + len(size)] / size[:, None] - mean
        share = np.divide(size @ deviations**2, total, out=np.zeros_like(total), where=varies)
        found.append(_adjusted(deviations, share, total * varies, n))
    return found


def explained_share(values: Floats, groups: Any) -> float:
    """The share for one variable, or the pooled share for the columns of `values`."""
    if len(values) < 2 or not np.ptp(values, axis=0).any():
        return 0.0
    # Scaled so that the squares neither overflow nor vanish.
    columns = values.reshape(len(values), -1) / np.abs(values).max()
    groups = np.unique(groups, return_inverse=True)[1]
    (profile,) = profiles(columns, np.arange(len(values)), [groups])
    return float(np.average(profile.shares, weights=columns.var(axis=0)))


def _adjusted(deviations: Floats, shares: Floats, totals: Floats, n: int) -> Profile:
    """Any grouping explains some variance by chance, and one group per row explains it all."""
    groups = len(deviations)
    if groups in (1, n):
        return Profile(deviations, np.zeros_like(shares), totals, 1.0)
    chance, risk = (groups - 1) / (n - 1), _FALSE_ALARMS / len(shares)
    luck = scipy.special.betainccinv((groups - 1) / 2, (n - groups) / 2, risk)
    adjusted = (shares - chance) / (1 - chance)
    return Profile(deviations, adjusted.clip(0, 1), totals, float(luck - chance) / (1 - chance))


def _sums(samples: Any, rows: Ints, labels: Ints, groups: int) -> tuple[Floats, Floats]:
    is_sparse, width = sparse.issparse(samples), int(np.prod(samples.shape[1:]))
    stored_per_row = samples.nnz // samples.shape[0] + 1 if is_sparse else width
    step = max(1, _VALUES_PER_BLOCK // stored_per_row)
    sums, squares = np.zeros((groups, width)), np.zeros(width)
    for start in range(0, len(rows), step):
        part = labels[start : start + step]
        members = np.repeat(np.arange(len(part)), part.shape[1])
        adder = sparse.csr_array((np.ones(part.size), (part.ravel(), members)), (groups, len(part)))
        block = samples[rows[start : start + step]].astype(np.float64)
        if is_sparse:
            sums += (adder @ block).toarray()
            squares += block.multiply(block).sum(axis=0)
        else:
            # Measured from one of the rows, the squares do not cancel under a large offset.
            block = block.reshape(len(part), width) - samples[rows[0]].ravel()
            sums += adder @ block
            squares += np.einsum("ij,ij->j", block, block)
    return sums, squares
