"""The mutual information of found and true factors, from histograms."""

import numpy as np
from scipy.special import entr
from scipy.stats import rankdata

from .._util.types import Floats, Ints
from ._angles import aligned, angle_ranks, rank_readings
from ._classes import cut_like
from ._columns import Paired


def information_shares(paired: Paired, bins: int) -> Floats:
    """True by found factors: the share of the true one's entropy that the found one tells."""
    found_bins = [_binned(column, bins) for column in paired.found.T]
    shares = np.empty((paired.true.shape[1], len(found_bins)))
    kinds = paired.periodic, paired.categorical
    for row, true, is_angle, is_class in zip(shares, paired.true.T, *kinds, strict=True):
        values = angle_ranks(true) if is_angle else true
        z, classes = (true.astype(np.int64),) * 2 if is_class else _true_bins(values, bins)
        for number, found in enumerate(paired.found.T):
            readings, cuts = [found], [found_bins[number]]
            if is_angle:
                # Bins that start at another zero would straddle the true ones.
                turned = [aligned(reading, values) for reading in rank_readings(found)]
                readings, cuts = readings + turned, [_binned(y, bins) for y in turned]
            if classes is not None:
                # Bins of equal count would straddle classes of unequal sizes.
                bin_of_class = z[np.unique(classes, return_index=True)[1]]
                cuts += [bin_of_class[cut_like(reading, classes)] for reading in readings]
            left = min(_entropy(y * len(z) + z) - _entropy(y) for y in cuts)
            row[number] = 1 - left / _entropy(z)
    return shares


def _true_bins(values: Floats, bins: int) -> tuple[Ints, Ints | None]:
    """Also the classes of a discrete factor, or its bins if classes have too few rows each."""
    z = _binned(values, bins)
    levels, classes = np.unique(values, return_inverse=True)
    if 2 * len(levels) > len(values):
        return z, None
    if len(levels) ** 2 > len(values):
        classes = np.unique(z, return_inverse=True)[1]
    return z, classes


def _binned(column: Floats, bins: int) -> Ints:
    values, labels = np.unique(column, return_inverse=True)
    if len(values) <= bins:
        return labels
    return ((rankdata(column) - 0.5) * bins / len(column)).astype(np.int64)


def _entropy(labels: Ints) -> float:
    counts = np.unique(labels, return_counts=True)[1]
    return float(entr(counts / len(labels)).sum() + (len(counts) - 1) / (2 * len(labels)))
