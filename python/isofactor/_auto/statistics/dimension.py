"""How many dimensions the data have, from the spectra of patches at several scales."""

from dataclasses import dataclass

import numpy as np

from ..._graph.neighbor_graph import NeighborGraph
from ..._util import _core
from ..._util.checks import MOST_COMPONENTS
from ..._util.subsets import random_subset
from ..._util.types import Floats, Ints
from .. import settings


@dataclass(frozen=True)
class LocalSpectra:
    """The median over patches of each principal variance, at each patch size."""

    relative: Floats  # As shares of the patch's largest.
    absolute: Floats
    sizes: Ints
    width: int

    @classmethod
    def of(cls, graph: NeighborGraph, seed: int) -> "LocalSpectra":
        n = len(graph)
        full = settings.PATCH_SIZES[-1]
        fitting = max(n // settings.POINTS_PER_PATCH_POINT, min(n, settings.SMALLEST_LARGEST_PATCH))
        largest, smallest = min(full, fitting), min(n, settings.SMALLEST_PATCH)
        sizes = sorted({max(size * largest // full, smallest) for size in settings.PATCH_SIZES})
        centres = random_subset(n, settings.PATCHES, seed)
        members = _core.nearest_neighbors(
            graph.rows, graph.rows.select(centres), largest, graph.threads
        )[1]
        variances = np.zeros((len(sizes), len(centres), MOST_COMPONENTS + 1))
        for at, size in enumerate(sizes):
            found = _core.patch_variances(graph.rows, members[:, :size].copy(), graph.threads)
            variances[at, :, : found.shape[1]] = found[:, : variances.shape[2]]
        relative = variances / np.maximum(variances[..., :1], 1e-300)
        return cls(
            np.median(relative, axis=1),
            np.median(variances, axis=1),
            np.array(sizes),
            graph.samples.width,
        )

    def gaps(self) -> Floats:
        """Candidate d - 1 is the mean log drop after the d-th variance."""
        drops = -np.diff(np.log(self.relative + settings.VARIANCE_FLOOR), axis=1)
        # Noise fills every direction there is, so the drop after the last one says nothing, unless
        # that direction has a fair share at every scale. Nor does the drop at a patch's own rank.
        seen = np.arange(1, drops.shape[1] + 1) < np.minimum(self.sizes - 1, self.width)[:, None]
        if self.width <= drops.shape[1]:
            last = self.relative[:, self.width - 1]
            seen[-1, self.width - 1] = (
                last[-1] > settings.FILLED
                and last[len(last) // 4 :].min()
                > settings.FILLED_IN_SMALL_PATCHES * settings.FILLED
            )
        return (drops * seen).sum(axis=0) / np.maximum(seen.sum(axis=0), 1)

    def dimension(self) -> int:
        return int(np.argmax(self.gaps())) + 1

    def thickness(self, d: int) -> float:
        """The spread of small patches in the strongest direction that d factors leave out."""
        return float(np.sqrt(self.absolute[min(1, len(self.sizes) - 1), d]))
