"""Principal axes of dense or sparse rows, without a centred copy of them."""

import numpy as np

from ._samples import Samples
from ._types import Floats, Ints

_WIDEST_EXACT = 1000
_SPARE_AXES = 10


class Centred:
    """Some rows, less their mean, as a matrix that can only be multiplied."""

    def __init__(self, samples: Samples, ids: Ints | None = None) -> None:
        self._samples, self._ids = samples, ids
        self._count = len(samples) if ids is None else len(ids)
        self._sparse = None
        if samples.is_sparse and samples.width > _WIDEST_EXACT:
            self._sparse = (samples.values if ids is None else samples.values[ids]).astype(
                np.float64
            )
            self.mean = self._sparse.sum(axis=0) / self._count
        else:
            self.mean = sum(block.sum(axis=0) for block in samples.blocks(ids)) / self._count

    def times(self, axes: Floats) -> Floats:
        if self._sparse is not None:
            return self._sparse @ axes - self.mean @ axes
        return np.vstack([(block - self.mean) @ axes for block in self._samples.blocks(self._ids)])

    def principal_axes(self, count: int, seed: int, iterations: int = 7) -> Floats:
        """Columns, strongest first: exact for narrow rows, by subspace iteration for wide ones."""
        width = self._samples.width
        if width <= _WIDEST_EXACT:
            return np.linalg.eigh(self._scatter(None))[1][:, : -count - 1 : -1]
        axes = np.random.default_rng(seed).standard_normal((width, count + _SPARE_AXES))
        for _ in range(iterations):
            axes = np.linalg.svd(self._scatter(axes), full_matrices=False)[0]
        return axes[:, :count]

    def _scatter(self, axes: Floats | None) -> Floats:
        """X'X, times the axes if there are any."""
        if self._sparse is not None and axes is not None:
            return self._sparse.T @ self.times(
                axes
            )  # The scores sum to zero, so the mean drops out.
        total = np.zeros(1)
        for block in self._samples.blocks(self._ids):
            block -= self.mean
            total = total + block.T @ (block if axes is None else block @ axes)
        return total
