"""Which functions of the rows are plausible, as the covariances of Gaussian processes."""

import numpy as np

from .._util.types import Floats

# Rows are points in several blocks, each with a total variance of 1. One for each factor follows.
BLOCKS = ("factors", "best", "pool", "views", "viewed", "faint viewed", "plain", "faint plain")
# A function of a block is linear, or bends over a long distance or a short one.
SHAPES, _WIDTHS = ("line", "long", "short"), (1.5, 0.7)
# The known values weigh these, from one factor alone to the bare data. "one" is each in its turn.
_MIXTURES: tuple[dict[tuple[str, str], float], ...] = (
    {("one", "line"): 1, ("one", "long"): 0.3},
    {("one", "line"): 1, ("faint viewed", "line"): 0.1},
    {("one", "line"): 1, ("best", "line"): 0.3, ("views", "line"): 0.1, ("best", "short"): 0.1},
    {("factors", "line"): 1, ("factors", "long"): 0.1},
    {("best", "line"): 1, ("faint viewed", "line"): 0.1},
    {("best", "line"): 1, ("faint plain", "line"): 0.1},
    {("pool", "line"): 1, ("pool", "short"): 0.3},
    {("pool", "line"): 1, ("views", "line"): 1},
    {("viewed", "line"): 1},
    {("viewed", "short"): 1},
    {("viewed", "long"): 1},
    {("plain", "line"): 1},
    {("plain", "long"): 1},
    {("plain", "short"): 1, ("faint plain", "long"): 1},
    {},  # The values follow nothing.
)


def mixtures(n_blocks: int) -> tuple[Floats, Floats]:
    """The amplitudes, of shape (mixtures, blocks, shapes), and each mixture's prior weight."""
    amplitudes, weights = [], []
    for terms in _MIXTURES:
        turns = n_blocks - len(BLOCKS) if ("one", "line") in terms else 1
        for factor in range(turns):
            places, own = (*BLOCKS, *[""] * factor, "one"), np.zeros((n_blocks, len(SHAPES)))
            for (block, shape), amplitude in terms.items():
                own[places.index(block), SHAPES.index(shape)] = amplitude
            amplitudes.append(own)
            weights.append(1 / turns)
    return np.array(amplitudes), np.array(weights)


def covariances(amplitudes: Floats, left: list[Floats], right: list[Floats]) -> Floats:
    """For each mixture, between two sets of points."""
    used = np.flatnonzero(amplitudes.any(axis=(0, 2)))
    kernels = np.empty((len(used), len(SHAPES), len(left[0]), len(right[0])))
    for own, block in zip(kernels, used, strict=True):
        a, b = left[block], right[block]
        own[0] = a @ b.T
        own[1:] = own[0] - ((a * a).sum(axis=1)[:, None] + (b * b).sum(axis=1)) / 2
    kernels[:, 1:] = np.exp(kernels[:, 1:] / np.square(_WIDTHS)[:, None, None])
    return np.tensordot(amplitudes[:, used], kernels)


def variances(amplitudes: Floats, points: list[Floats]) -> Floats:
    squares = np.array([(own * own).sum(axis=1) for own in points])
    return amplitudes[:, :, 0] @ squares + amplitudes[:, :, 1:].sum(axis=(1, 2))[:, None]
