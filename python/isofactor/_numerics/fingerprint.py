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
    checksum, step = 0, told.width // _VALUES + 1  # Large images are not widened whole.
    for block in SampleMatrix.flat(told.values[:, ::step]).blocks():
        with np.errstate(over="ignore"):
            values = np.nan_to_num(block.astype("<f4", order="C"), copy=False)
        values += 0  # -0 + 0 is 0.
        checksum = zlib.crc32(values.data, checksum)
    return checksum
