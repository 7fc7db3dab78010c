"""Rows that do not fit in one process. Importing this package does not import Dask."""

from .blocks import Blocks, in_blocks, is_lazy
from .sampling import SAMPLE_SIZE, holding_sample

__all__ = ["SAMPLE_SIZE", "Blocks", "holding_sample", "in_blocks", "is_lazy"]
