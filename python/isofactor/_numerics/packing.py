"""A private copy of wide rows, without the columns that never change."""

from dataclasses import dataclass

import numpy as np

from .._util import _core
from .._util.types import Floats, Ints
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
        varying = _core.varying_columns(samples.rows(), threads)
        if len(varying) in (0, samples.width):
            every = np.arange(samples.width, dtype=np.int32)
            whole = _core.copied_columns(samples.rows(), every, threads)
            return cls(SampleMatrix(whole, shape), shape)
        kept = _core.copied_columns(samples.rows(), varying, threads)
        return cls(SampleMatrix(kept, kept.shape[1:]), shape, varying, X[0].copy())

    def unpacked(self) -> SampleMatrix:
        if self.first_row is None:
            return self.samples
        X = np.tile(self.first_row, (len(self.samples), 1))
        X[:, self.varying] = self.samples.values
        return SampleMatrix(X, self.original_shape)
