"""Seeded choices of rows."""

import numpy as np

from .types import Ints


def random_subset(n: int, size: int, seed: int) -> Ints:
    """Up to `size` of `n` positions, in random order. A smaller subset starts a larger one."""
    return np.random.default_rng(seed).permutation(n)[:size].astype(np.int32)
