"""Tells a lazy input from one in memory, without importing Dask for the second."""

from typing import Any

from .._numerics.matrix import is_dask_collection
from .blocks import Blocks


def is_lazy(X: Any) -> bool:
    return isinstance(X, Blocks) or is_dask_collection(X)


def in_blocks(X: Any, expected_shape: tuple[int, ...] | None = None) -> Blocks:
    """Unknown chunk sizes are computed, unless a sample's shape is `expected`."""
    if isinstance(X, Blocks):
        return X
    from .chunks import blocks_of_array

    return blocks_of_array(X, expected_shape)
