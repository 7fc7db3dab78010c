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
    def of(cls, samples: SampleMatrix, threads: int, most_bytes: int) -> "Packed | None":
        X, shape = samples.values, samples.sample_shape
        if samples.is_sparse:
            return (
                cls(SampleMatrix(X.copy(), shape), shape) if samples.nbytes <= most_bytes else None
            )
        varying = _core.varying_columns(samples.rows(), threads)
        if len(varying) * X[:, 0].nbytes > most_bytes:
            return None
        kept = _core.copied_columns(samples.rows(), varying, threads) if len(varying) else X.copy()
        if kept.shape == X.shape:
            return cls(SampleMatrix(kept, shape), shape)
        return cls(SampleMatrix.flat(kept), shape, varying, X[0].copy())

    def unpacked(self) -> SampleMatrix:
        if self.first_row is None:
            return self.samples
        X = np.tile(self.first_row, (len(self.samples), 1))
        X[:, self.varying] = self.samples.values
        return SampleMatrix(X, self.original_shape)
