"""Rows that do not fit in one process. Importing this package does not import Dask."""

from .blocks import Blocks, after_step, in_blocks, is_lazy, rows_at_hand
from .sampling import SAMPLE_SIZE, holding_sample

__all__ = [
    "SAMPLE_SIZE",
    "Blocks",
    "after_step",
    "holding_sample",
    "in_blocks",
    "is_lazy",
    "rows_at_hand",
]
