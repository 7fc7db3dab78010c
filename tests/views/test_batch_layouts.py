"""A batch that lies off the others is still known by its layout, if it covers their range."""

import numpy as np
import pytest

from isofactor._views.batches.likeness import have_one_layout


def sheet(seed, least=-1.0, most=1.0):
    """Waves over two factors: some that all batches share, and some of this one's own."""
    rng = np.random.default_rng(seed)
    Z = rng.uniform([least, -1], [most, 1], (120, 2))
    shared = Z @ np.random.default_rng(0).normal(0, 1.5, (2, 12))
    own = Z @ rng.normal(0, 1.5, (2, 4))
    return np.c_[np.cos(shared), np.sin(shared), np.cos(own), np.sin(own)]


@pytest.mark.parametrize(
    ("first", "second", "is_alike"),
    [
        (sheet(1), sheet(2), True),
        (sheet(1, most=0), sheet(2, least=0), False),
        (sheet(1), np.random.default_rng(3).normal(size=(120, 32)), False),
        (sheet(1), sheet(2)[:10], False),
    ],
)
def test_layouts(first, second, is_alike):
    assert have_one_layout(first, second, 1) == have_one_layout(second, first, 1) == is_alike
