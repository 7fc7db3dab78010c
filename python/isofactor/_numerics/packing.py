"""A private copy of wide rows, without the columns that never change."""

from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass

import numpy as np

from .._util.types import Bools, Floats, Ints
from .matrix import SampleMatrix


@dataclass(frozen=True)
class Packed:
    """Constant columns, such as a plain background, add nothing to any distance but its cost."""

    samples: SampleMatrix
    original_shape: tuple[int, ...]
    varying: Ints | None = None  # The columns that were kept, unless all were.
    first_row: Floats | None = None

    @classmethod
    def of(cls, samples: SampleMatrix, threads: int) -> "Packed":
        X, shape = samples.values, samples.sample_shape
        if samples.is_sparse:
            return cls(SampleMatrix(X.copy(), shape), shape)
        parts = np.array_split(X, min(threads, len(X)))
        with ThreadPoolExecutor(threads) as pool:
            varying = np.flatnonzero(
                np.any(list(pool.map(lambda part: _differs(part, X[0]), parts)), axis=0)
            )
            if len(varying) in (0, samples.width):
                whole = np.empty_like(X)
                list(pool.map(np.copyto, np.array_split(whole, len(parts)), parts))
                return cls(SampleMatrix(whole, shape), shape)
            kept = np.empty((len(X), len(varying)), X.dtype)
            outs = np.array_split(kept, len(parts))
            list(pool.map(lambda part, out: part.take(varying, 1, out, "clip"), parts, outs))
        return cls(SampleMatrix(kept, kept.shape[1:]), shape, varying, X[0].copy())

    def unpacked(self) -> SampleMatrix:
        if self.first_row is None:
            return self.samples
        X = np.tile(self.first_row, (len(self.samples), 1))
        X[:, self.varying] = self.samples.values
        return SampleMatrix(X, self.original_shape)


def _differs(rows: Floats, first_row: Floats) -> Bools:
    found = np.zeros(len(first_row), bool)
    for block in np.array_split(rows, rows.size // 2**18 + 1):
        found |= (block != first_row).any(axis=0)
        if found.all():
            break
    return found
