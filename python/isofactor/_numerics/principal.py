"""Principal axes of dense or sparse rows, without a centred copy of them."""

from collections.abc import Iterator
from functools import cached_property
from typing import NamedTuple

import numpy as np

from .._util import _core
from .._util.runtime import require_memory, thread_count
from .._util.types import Floats, Ints
from .matrix import SampleMatrix

_WIDEST_EXACT = 400
_SPARE_AXES = 8
_BLOCK_OF_AXES = 64
_NEGLIGIBLE_VARIANCE = 1e-4


class Principal(NamedTuple):
    axes: Floats  # Columns, strongest first.
    energies: Floats  # The sum of the squared scores on each.
    total: float  # That of the centred rows' squared lengths.
    projected: tuple[Floats, Floats] | None = None  # As `project` gives, if it was needed.


class Centred:
    """Some rows, less their mean, as a matrix that can only be multiplied."""

    def __init__(
        self, samples: SampleMatrix, ids: Ints | None = None, threads: int | None = None
    ) -> None:
        self._samples, self._ids = samples, ids
        self._rows, self._threads = samples.rows(ids), threads or thread_count(None)

    @cached_property
    def mean(self) -> Floats:
        """Exact for constant columns, which the core then skips."""
        n = len(self._rows)
        first = next(self._samples.blocks(np.zeros(1, int) if self._ids is None else self._ids[:1]))
        steps = _core.back_project(self._rows, first[0], np.full((n, 1), 1 / n), self._threads)
        return first[0] + steps[:, 0]

    def times(self, axes: Floats) -> Floats:
        return self.project(axes)[0]

    def principal_axes(
        self, count: int, seed: int, iterations: int = 7, widest_exact: int = _WIDEST_EXACT
    ) -> Floats:
        return self.principal(count, seed, iterations, widest_exact).axes

    def principal(
        self, count: int, seed: int, iterations: int = 7, widest_exact: int = _WIDEST_EXACT
    ) -> Principal:
        """Exact for narrow rows, and by subspace iteration for wide ones."""
        n, width, strongest = len(self._rows), self._rows.width, slice(None, -count - 1, -1)
        if width <= widest_exact:
            variances, axes = np.linalg.eigh(self._scatter())
            return Principal(
                axes[:, strongest], np.maximum(variances[strongest], 0), variances.sum()
            )
        sought = min(count + _SPARE_AXES, width, n)
        require_axes_memory(width, sought)
        scores: Floats = np.random.default_rng(seed).standard_normal((n, sought))
        for _ in range(iterations):
            axes = _orthonormal(self._back_project(scores))
            scores, squared_norms = self.project(axes)
            variances, turn = np.linalg.eigh(scores.T @ scores)
            if variances.sum() >= (1 - _NEGLIGIBLE_VARIANCE) * squared_norms.sum():
                break
        turn, energies = turn[:, strongest], np.maximum(variances[strongest], 0)
        return Principal(axes @ turn, energies, squared_norms.sum(), (scores @ turn, squared_norms))

    def blocks_of_axes(
        self, most: int, first: Floats | None = None
    ) -> Iterator[tuple[Floats, Floats, Floats]]:
        """Orthonormal axes, about strongest first, for a caller that does not know how many.

        Each block comes with the rows' scores, and the share of the variance left after each axis.
        The `first` block may be given.
        """
        n, width = len(self._rows), self._rows.width
        found, explained, random = np.empty((width, 0)), 0.0, np.random.default_rng(0)
        axes: Floats
        while first is not None or min(most, n, width) > found.shape[1]:
            if first is not None:
                axes, first = first.astype(np.float64), None
                scores, squared_norms = self.project(axes)
            else:
                count = min(_BLOCK_OF_AXES, min(most, n, width) - found.shape[1])
                require_axes_memory(width, count)
                scores = random.standard_normal((n, count))
                for _ in range(2):
                    axes = _orthonormal_beside(found, self._back_project(scores))
                    scores, squared_norms = self.project(axes)
                turn = np.linalg.eigh(scores.T @ scores)[1][:, ::-1]
                axes, scores = axes @ turn, scores @ turn
            energies = explained + np.cumsum((scores**2).sum(axis=0))
            yield axes, scores, 1 - energies / (squared_norms.sum() or 1)
            found, explained = np.hstack([found, axes]), energies[-1]

    def _back_project(self, scores: Floats) -> Floats:
        """Only the span counts, and orthonormal scores keep the result well conditioned."""
        basis = np.ascontiguousarray(_orthonormal(scores))
        return _core.back_project(self._rows, self.mean, basis, self._threads)

    def project(self, axes: Floats) -> tuple[Floats, Floats]:
        """The scores, and each centred row's squared length."""
        return _core.project(self._rows, self.mean, np.ascontiguousarray(axes), self._threads)

    def _scatter(self) -> Floats:
        total = np.zeros((self._rows.width, self._rows.width))
        for block in self._samples.blocks(self._ids):
            block -= self.mean
            total += block.T @ block
        return total


def require_axes_memory(width: int, count: int) -> None:
    # A product with sparse rows is summed in several parts, each the size of the axes.
    require_memory(
        48.0 * width * count, f"Projecting {width:,} features", "Drop the rarest features."
    )


def _orthonormal(columns: Floats) -> Floats:
    """Through the Gram matrix, which for tall columns is many times faster than QR."""
    for _ in range(2):
        squared, turn = np.linalg.eigh(columns.T @ columns)
        if not squared[0] > 1e-12 * squared[-1]:
            return np.linalg.qr(columns)[0]
        columns = columns @ (turn / np.sqrt(squared))
        if squared[0] > 1e-4 * squared[-1]:
            break
    return columns


def _orthonormal_beside(found: Floats, columns: Floats) -> Floats:
    # Twice, because QR makes up directions of its own where the columns run out of rank.
    for _ in range(2 if found.size else 1):
        columns = _orthonormal(columns - found @ (found.T @ columns))
    return columns
