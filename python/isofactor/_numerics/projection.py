"""A projection that strips wide data of noise and of cost before the search begins."""

from dataclasses import dataclass

import numpy as np

from .._util import _core
from .._util.subsets import random_subset
from .._util.types import Floats, Ints
from .matrix import SampleMatrix
from .packing import Packed
from .principal import Centred

_NARROWEST = 12  # Fewer columns hold too little noise to be worth removing.
MOST_AXES = 64
_AXES_PER_FACTOR = 12
_SPARE_AXES = 2
_MOST_ROWS = 20_000
_ITERATIONS = 4


@dataclass(frozen=True)
class Projection:
    centre: Floats
    axes: Floats

    @classmethod
    def onto(cls, centre: Floats, axes: Floats) -> "Projection":
        """The axes are most of a model of large images, and any close to them serve as well."""
        return cls(centre, np.ascontiguousarray(axes, np.float32))

    def then(self, inner: "Projection") -> "Projection":
        """The one step that equals this and then `inner`, forwards or back."""
        axes = self.axes.astype(np.float64)
        return Projection(self.centre + axes @ inner.centre, axes @ inner.axes)

    def apply(
        self, samples: SampleMatrix, threads: int, ids: Ints | None = None
    ) -> tuple[SampleMatrix, Floats]:
        """The projected rows, and how far each row lies off the axes."""
        axes = self.axes.astype(np.float64)
        return _with_residuals(*_core.project(samples.rows(ids), self.centre, axes, threads))


def find_projection(
    samples: SampleMatrix, ids: Ints, d: int, seed: int, threads: int
) -> Projection | None:
    """The principal axes that stand above the noise, or None if the rows are best left alone."""
    if not _is_worth_projecting(samples):
        return None
    return _above_noise(samples, samples.width, ids, d, seed, threads)[0]


def project_all(
    samples: SampleMatrix, packed: Packed | None, ids: Ints, d: int, seed: int, threads: int
) -> tuple[Projection, SampleMatrix, Floats] | None:
    """`find_projection`, and then `apply` to all rows. It works on the `packed` copy, if any."""
    if not _is_worth_projecting(samples):
        return None
    if packed is not None and packed.samples.width <= _most_axes(d):
        packed = None  # Its columns would be too few for the spare axes.
    working = samples if packed is None else packed.samples
    projection, applied = _above_noise(working, samples.width, ids, d, seed, threads)
    applied = applied or projection.apply(working, threads)
    if packed is not None and packed.first_row is not None:
        centre = packed.first_row.astype(np.float64)
        axes = np.zeros((samples.width, projection.axes.shape[1]), np.float32)
        centre[packed.varying], axes[packed.varying] = projection.centre, projection.axes
        projection = Projection(centre, axes)
    return projection, *applied


def _is_worth_projecting(samples: SampleMatrix) -> bool:
    return samples.width >= _NARROWEST or samples.is_sparse


def _most_axes(d: int) -> int:
    return max(MOST_AXES, _AXES_PER_FACTOR * d)


def _above_noise(
    samples: SampleMatrix, width: int, ids: Ints, d: int, seed: int, threads: int
) -> tuple[Projection, tuple[SampleMatrix, Floats] | None]:
    """Also its `apply` to all rows, if that came for free. `width` counts constant columns too."""
    ids = np.sort(ids[random_subset(len(ids), _MOST_ROWS, seed)])
    ids = ordinary_rows(samples, ids, threads)
    centred = Centred(samples, ids, threads)
    found = centred.principal(min(_most_axes(d), width, len(ids)), seed, _ITERATIONS)
    kept = signal_rank(found.energies, found.total, len(ids), width)
    kept = max(kept, d) + _SPARE_AXES if width >= _NARROWEST else width
    projection = Projection.onto(centred.mean, found.axes[:, :kept])
    if found.projected is None or len(ids) < len(samples):
        return projection, None
    scores, squared_norms = found.projected
    return projection, _with_residuals(np.ascontiguousarray(scores[:, :kept]), squared_norms)


def _with_residuals(scores: Floats, squared_norms: Floats) -> tuple[SampleMatrix, Floats]:
    off = np.sqrt(np.maximum(squared_norms - np.einsum("ij,ij->i", scores, scores), 0))
    return SampleMatrix.flat(scores), off


def ordinary_rows(samples: SampleMatrix, ids: Ints, threads: int) -> Ints:
    """Rows far enough out would each take an axis. A typical row stands in for the centre."""
    rows, nothing = samples.rows(ids), np.zeros((samples.width, 1))
    few = np.vstack(list(samples.blocks(ids[:: len(ids) // 15 + 1])))
    radius = np.sqrt(_core.project(rows, np.median(few, axis=0), nothing, threads)[1])
    return ids[radius <= 3 * np.quantile(radius, 0.9)]


def signal_rank(energies: Floats, total: float, n: int, width: int) -> int:
    """How many axes hold more than the strongest of white noise would (Marchenko and Pastur)."""
    before = np.arange(len(energies))
    left = total - np.cumsum(energies) + energies
    rows, columns = np.maximum(n - 1 - before, 1), width - before
    edge = left / (rows * columns) * (np.sqrt(rows) + np.sqrt(columns)) ** 2
    # The last few axes always look like noise to each other, so they prove nothing.
    noise = (energies <= 1.05 * edge) & (np.minimum(rows, columns) >= 6) | (left <= 1e-12 * total)
    first = int(np.argmax(noise))
    return first if noise[first] and first > 0 else len(energies)
