"""The principal axes that stand above the noise."""

from dataclasses import dataclass

import numpy as np

from ..._mapping.additive import Additive
from ..._mapping.kinds import Kinds
from ..._numerics.matrix import SampleMatrix
from ..._numerics.principal import Centred
from ..._numerics.projection import Projection, signal_rank
from ..._util.types import Floats, Ints
from .. import settings


@dataclass(frozen=True)
class Signal:
    projection: Projection
    scores: Floats
    noise: float  # The variance along each other axis; 0 if too few are left to tell.
    is_flat: bool  # No axis is stronger than white noise would be.

    @classmethod
    def of(
        cls,
        samples: SampleMatrix,
        ids: Ints,
        span: Floats | None,
        most: int,
        seed: int,
        threads: int,
    ) -> "Signal":
        """`span` holds the strongest directions, if they are known already."""
        centred, n, width = Centred(samples, ids, threads), len(ids), samples.width
        most = min(most, n // settings.ROWS_PER_AXIS)
        if span is None:
            # More than are kept, since the noise shows in those beyond.
            count = min(settings.SIGNAL_AXES + 1, width, n - 1)
            span = centred.principal_axes(
                count, seed, settings.SIGNAL_ITERATIONS, settings.WIDEST_COVARIANCE
            )
        else:
            span = np.linalg.qr(span.astype(np.float64))[0]  # It may have been rounded to float32.
        scores, squared_norms = centred.project(span)
        variances, turn = (each[..., ::-1] for each in np.linalg.eigh(scores.T @ scores / n))
        total = float(squared_norms.mean())
        rank = signal_rank(n * variances[: n - 1], n * total, n, width)
        noise = max(total - variances[:rank].sum(), 0) / (width - rank) if rank < width else 0.0
        kept = turn[
            :, : int(np.clip((variances[:rank] > floor(noise, variances[0])).sum(), 1, most))
        ]
        edge = total / width * (1 + np.sqrt(width / n)) ** 2  # Marchenko and Pastur's.
        is_flat = bool(variances[0] < settings.FLAT_SPECTRUM * edge)
        return cls(Projection(centred.mean, span @ kept), scores @ kept, noise, is_flat)

    @property
    def spreads(self) -> Floats:
        return np.maximum(self.scores.std(axis=0), 1e-300)

    def share_explained(self, factors: Floats, kinds: Kinds, points: Floats) -> float:
        """Of the variance of some of its directions, not counting the noise."""
        left = unexplained(factors, kinds, points).var(axis=0).sum()
        noise = self.noise * points.shape[1]
        return float(1 - max(left - noise, 0) / max(points.var(axis=0).sum() - noise, 1e-300))


def floor(noise: float, strongest: float) -> float:
    """The variance that an axis must exceed to be more than noise or rounding."""
    return max(settings.ABOVE_NOISE * noise, settings.SMALLEST_SHARE * strongest)


def unexplained(factors: Floats, kinds: Kinds, values: Floats) -> Floats:
    return Additive.fit(factors, kinds, values, settings.KNOTS)[1]
