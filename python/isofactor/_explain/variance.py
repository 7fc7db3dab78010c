"""How much of each feature's variance a grouping of the rows explains."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
import scipy
from scipy import sparse

from .._util.types import Floats, Ints

_VALUES_PER_BLOCK = 4_000_000
_FALSE_ALARMS, _LEAST_SHARE = 0.01, 0.005


@dataclass(frozen=True)
class Profile:
    deviations: Floats  # Each group's mean less the overall mean.
    shares: Floats  # Each feature's explained share of variance.
    totals: Floats  # Each feature's sum of squares about its mean.
    luck: Floats  # Up to this, a share is slight, or the best of as much noise might reach it.

    @property
    def signs(self) -> Floats:
        """-1 for a feature whose means fall from group to group on the whole, and otherwise 1."""
        places = np.linspace(-1, 1, len(self.deviations))
        return np.where(places @ self.deviations < 0, -1.0, 1.0)


def profiles(
    samples: Any, rows: Ints, groupings: Sequence[Ints], classes: Ints | None = None
) -> list[Profile]:
    """One profile for each grouping of `rows`, in one pass over a dense or CSR matrix.

    One that cuts across the `classes` is measured within them, since their gaps would drown it.
    """
    n, classes = len(rows), np.zeros(len(rows), int) if classes is None else classes
    sizes = [np.bincount(groups) for groups in (classes, *groupings)]
    starts = np.cumsum([0, *map(len, sizes)])
    labels = np.column_stack([classes, *groupings]) + starts[:-1]
    sums, squares = _sums(samples, rows, labels, int(starts[-1]))
    mean = sums[: starts[1]].sum(axis=0) / n
    gaps, *each = np.split(sums / np.concatenate(sizes)[:, None] - mean, starts[1:-1])
    spreads = squares - n * mean**2 - np.array([0 * mean, sizes[0] @ gaps**2])
    total, within = spreads * (spreads > 1e-12 * squares)

    found = []
    for groups, size, deviations in zip(groupings, sizes[1:], each, strict=True):
        shared = sparse.csr_array((1 / size[groups], (groups, classes)))
        if shared.nnz > len(gaps):
            found.append(_adjusted(deviations - shared @ gaps, size, within, total))
        else:
            found.append(_adjusted(deviations, size, total, total))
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


def _adjusted(deviations: Floats, sizes: Ints, left: Floats, totals: Floats) -> Profile:
    """Any grouping explains some of what is `left` by chance; one group per row explains all."""
    groups, n = len(sizes), sizes.sum()
    if groups in (1, n):
        return Profile(deviations, np.zeros_like(totals), totals, np.ones_like(totals))
    chance, risk = (groups - 1) / (n - 1), _FALSE_ALARMS / len(totals)
    luck = scipy.special.betainccinv((groups - 1) / 2, (n - groups) / 2, risk)
    found = sizes @ deviations**2 / np.where(left > 0, left, np.inf)
    shares, luck = (((own - chance) / (1 - chance)).clip(0, 1) for own in (found, luck))
    part = left / np.where(totals > 0, totals, 1)
    return Profile(deviations, part * shares, totals, part * max(luck, _LEAST_SHARE))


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
