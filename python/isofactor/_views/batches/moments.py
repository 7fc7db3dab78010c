"""The means and spreads of a batch's columns, and the gains that would match them to another's."""

from dataclasses import dataclass

import numpy as np

from ..._numerics.matrix import SampleMatrix
from ..._util.types import Floats, Ints


@dataclass(frozen=True)
class Moments:
    mean: Floats
    spread: Floats
    doubt: Floats  # The sampling variance of log(spread), which is (kurtosis - 1) / 4n.

    @classmethod
    def of(cls, X: SampleMatrix, ids: Ints) -> "Moments":
        n, first = len(ids), X.values[ids[0]]  # Less a row, constant columns are exactly 0.
        mean = first + sum((block - first).sum(axis=0) for block in X.blocks(ids)) / n
        spread = np.sqrt(sum(((block - mean) ** 2).sum(axis=0) for block in X.blocks(ids)) / n)
        unit = np.where(spread > 0, spread, 1)
        fourth = sum((np.square((block - mean) / unit) ** 2).sum(axis=0) for block in X.blocks(ids))
        return cls(mean, spread, np.maximum(fourth / n - 1, 0.5) / (4 * n))

    def gains_to(self, target: "Moments") -> Floats:
        doubt = self.doubt + target.doubt
        return credible_gains(target.spread, self.spread, doubt)


def credible_gains(wanted: Floats, found: Floats, doubt: Floats) -> Floats:
    """wanted / found, shrunk to the common gain, and that to 1, as far as chance explains them."""
    known = (wanted > 0) & (found > 0)
    if not known.any():
        return np.ones(len(found))
    logs, doubt = np.log(wanted[known]) - np.log(found[known]), doubt[known] + 1e-12
    common = np.average(logs, weights=1 / doubt)
    # The median of a squared normal variable is 0.455 of its variance.
    between = max(np.median((logs - common) ** 2) / 0.455 - np.median(doubt), 0)
    # Columns that follow the same factors err together, so the common gain is no surer than one.
    common *= common**2 > 4 * np.median(doubt)
    shrunk = np.full(len(found), common)
    shrunk[known] += np.clip(logs - common, -14, 14) * between / (between + doubt)
    return np.exp(shrunk)
