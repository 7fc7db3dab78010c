"""Checksums of files, and of rows in a way that no offset and no scale blinds."""

import hashlib
import zlib
from pathlib import Path
from typing import Any

import numpy as np
from scipy import sparse

_VALUES = 1 << 18  # Beyond so many, only some of the columns count.


def checksum(values: Any) -> int:
    """Of flat rows, dense or CSR. In single precision, which a trip through a text file keeps."""
    some = values[:, :: np.prod(values.shape) // _VALUES + 1]
    some = np.nan_to_num(some.toarray() if sparse.issparse(some) else some).astype(np.float64)
    some = some / 2 - some[0] / 2
    some /= np.maximum(abs(some).max(axis=0), np.finfo(float).tiny)
    return zlib.crc32((some.astype("<f4", order="C") + 0).data)  # -0 + 0 is 0.


def sha256_of(*paths: Path) -> str:
    digest = hashlib.sha256()
    for path in paths:
        with path.open("rb") as file:
            while block := file.read(1 << 20):
                digest.update(block)
    return digest.hexdigest()
