"""The principal axes that stand above the noise."""

from dataclasses import dataclass

import numpy as np

from ..._mapping.additive import Additive
from ..._mapping.kinds import Kinds
from ..._numerics.matrix import SampleMatrix
from ..._numerics.principal import Centred
from ..._numerics.projection import MOST_AXES, Projection, signal_rank
from ..._util.types import Floats, Ints
from ..frame import Frame

# The rows that are looked at, the most axes, and the rows for each, or ICA would fit chance.
_ROWS, _AXES, _ROWS_PER_AXIS = 6000, 160, 15
# The axes for up to three factors.
FEW_AXES = 32
# Of the splines that say how much a factor explains. More follow finer wiggles, and noise.
KNOTS = 16


@dataclass(frozen=True)
class Signal:
    ids: Ints
    projection: Projection
    scores: Floats
    noise: float  # The variance along each other axis; 0 if too few are left to tell.

    @classmethod
    def of(
        cls,
        frame: Frame,
        ids: Ints | None = None,
        most: int = _AXES,
        columns: slice | None = None,
    ) -> "Signal":
        prepared, ids = frame.prepared, (frame.order if ids is None else ids)[:_ROWS]
        samples, known, n = prepared.samples, prepared.projection, len(ids)
        centred, threads = (
            Centred(samples, ids, prepared.pieces[0].threads),
            prepared.pieces[0].threads,
        )
        if columns is not None:
            samples, known = SampleMatrix.flat(samples.values[ids, columns]), None
            centred = Centred(samples, threads=threads)
        width = samples.width
        if known is None or MOST_AXES <= known.axes.shape[1] < most:
            # More than are kept, since the noise shows in those beyond.
            span = centred.principal_axes(
                min(max(most, MOST_AXES) + 1, width, n - 1), frame.options.seed, 2, 1000
            )
        else:
            span = np.linalg.qr(known.axes.astype(np.float64))[0]  # They were rounded to float32.
        scores, squared_norms = centred.project(span)
        variances, turn = (each[..., ::-1] for each in np.linalg.eigh(scores.T @ scores / n))
        total = float(squared_norms.mean())
        rank = signal_rank(n * variances[: n - 1], n * total, n, width)
        noise = max(total - variances[:rank].sum(), 0) / (width - rank) if rank < width else 0.0
        count = min(
            (variances[:rank] > floor(noise, variances[0])).sum(), n // _ROWS_PER_AXIS, most
        )
        kept = turn[:, : max(count, 1)]
        return cls(ids, Projection(centred.mean, span @ kept), scores @ kept, noise)

    @property
    def spreads(self) -> Floats:
        return np.maximum(self.scores.std(axis=0), 1e-300)

    def share_explained(self, factors: Floats, kinds: Kinds, points: Floats) -> float:
        """Of the variance of some of its directions, less the noise. Each class is fitted alone."""
        labels = factors[:, kinds.categorical].sum(axis=1)
        left = sum(
            np.square(Additive.fit(factors[own], kinds, points[own], KNOTS)[1]).sum() / len(points)
            for own in labels == np.unique(labels)[:, None]
        )
        noise = self.noise * points.shape[1]
        return float(1 - max(left - noise, 0) / max(points.var(axis=0).sum() - noise, 1e-300))


def floor(noise: float, strongest: float) -> float:
    """The variance that an axis must exceed to be more than noise or rounding."""
    return max(2 * noise, 1e-9 * strongest)
