"""A checksum by which a model knows its training rows again."""

import zlib

import numpy as np

from .._util.types import Ints
from .matrix import SampleMatrix

_VALUES, _FEWEST_ROWS, _MOST_ROWS = 1 << 17, 4, 256


def telling_rows(n: int, width: int) -> Ints:
    count = int(np.clip(_VALUES // width, _FEWEST_ROWS, _MOST_ROWS))
    return np.linspace(0, n - 1, min(count, n)).astype(np.int64)


def fingerprint(told: SampleMatrix) -> int:
    """Of the `telling_rows`. In single precision, which a trip through a text file keeps."""
    with np.errstate(over="ignore"):
        values = np.vstack(list(told.blocks())).astype("<f4")
    return zlib.crc32((np.nan_to_num(values) + 0).astype("<f4").tobytes())  # -0 + 0 is 0.
