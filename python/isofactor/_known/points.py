"""Any rows as points in the prior's blocks."""

from typing import NamedTuple

import numpy as np
from scipy import sparse
from scipy.special import softmax

from .._fit.answer import Rivals
from .._fit.score import sharpness
from .._mapping.interpolator import Interpolator
from .._mapping.kinds import Kinds
from .._numerics.matrix import SampleMatrix
from .._numerics.principal import Centred
from .._numerics.projection import Projection, signal_rank
from .._util.types import Bools, Floats, Ints

# The components that are kept of the best candidates, of the whole pool, and of all views.
WIDTHS = (16, 16, 24)
# The weights of the first two are so many times flatter than those of the consensus.
_HEATS = (4, 16)
# The components that each view gives, and the most in which so many neighbours are sought.
_OF_A_VIEW, _SEARCHED, _NEIGHBORS = 12, 32, 12


class Axes(NamedTuple):
    projection: Projection
    spreads: Floats

    @classmethod
    def of(cls, rows: SampleMatrix, count: int, *, standardises: bool = False) -> "Axes":
        mean, gains = Centred(rows, threads=1).mean, np.ones(rows.width)
        if standardises:
            squares = sum(((block - mean) ** 2).sum(axis=0) for block in rows.blocks())
            gains = np.where(squares > 1e-16 * len(rows) * mean**2, squares, np.inf) ** -0.5
            X = rows.values @ sparse.diags_array(gains) if rows.is_sparse else rows.values * gains
            rows = SampleMatrix.flat(X)
        found = Centred(rows, threads=1).principal(min(count, rows.width, len(rows) - 1), 0, 2)
        kept = found.energies > 1e-12 * found.energies[0]
        projection = Projection.onto(mean, gains[:, None] * found.axes[:, kept])
        return cls(projection, np.sqrt(found.energies[kept] / len(rows)))

    def blocks(self, scores: Floats) -> list[Floats]:
        """As they are, and half whitened, which gives faint components more say."""
        spreads = self.spreads
        return [scores / np.linalg.norm(spreads), scores / np.sqrt(spreads * spreads.sum())]


class PointMap(NamedTuple):
    plain: Axes  # Of the standardised columns, before the views.
    viewed: Axes
    pool: Interpolator  # From the leading viewed components to the pool's three blocks.
    spacing: float  # The distance from its points that a training row seldom exceeds.

    @classmethod
    def of(cls, rows: list[SampleMatrix], rivals: Rivals | None, ids: Ints, k: int) -> "PointMap":
        """`rows` are plain and viewed. Those of `ids` give up to k axes."""
        plain = Axes.of(rows[0].take(ids), k, standardises=True)
        viewed = Axes.of(rows[1].take(ids), k)
        projected, off = viewed.projection.apply(rows[1], 1, rivals.ids if rivals else ids)
        scores, energies = projected.values, viewed.spreads**2
        rank = signal_rank(energies, energies.sum() + np.mean(off**2), len(ids), rows[1].width)
        near, rest = np.split(scores, [min(rank + 2, _SEARCHED)], axis=1)
        parts = _pooled(rivals) if rivals else [[_half_whitened(scores)]] * len(WIDTHS)
        pool = over(near.copy(), np.hstack(list(map(_leading, parts, WIDTHS))))
        left = np.quantile(np.hypot(off, np.linalg.norm(rest, axis=1)), 0.9)
        least = 1e-3 * viewed.spreads[0]  # Rows that repeat have no spacing.
        return cls(plain, viewed, pool, float(max(np.hypot(pool.reach, left), least)))

    def apply(
        self, plain: SampleMatrix, viewed: SampleMatrix, factors: Floats, periodic: Bools
    ) -> tuple[list[Floats], Floats]:
        """The blocks, and each row's distance from the training rows in units of their spacing."""
        projected, off = self.viewed.projection.apply(viewed, 1)
        near, rest = np.split(projected.values, [self.pool.samples.width], axis=1)
        pooled, gaps = self.pool.mix(SampleMatrix.flat(near.copy()).rows(), 1)
        each = [
            np.column_stack([np.cos(own), np.sin(own)]) if is_angle else own[:, None]
            for own, is_angle in zip(factors.T, periodic, strict=True)
        ]
        blocks = [np.hstack(each) / len(each) ** 0.5, *np.split(pooled, np.cumsum(WIDTHS)[:-1], 1)]
        blocks += self.viewed.blocks(projected.values)
        blocks += self.plain.blocks(self.plain.projection.apply(plain, 1)[0].values)
        return blocks + each, np.sqrt(gaps**2 + off**2 + (rest**2).sum(axis=1)) / self.spacing


def over(points: Floats, blocks: Floats) -> Interpolator:
    return Interpolator.over(points, blocks, Kinds.all_open(sum(WIDTHS)), _NEIGHBORS)


def _pooled(rivals: Rivals) -> list[list[Floats]]:
    entries = rivals.entries
    scores = np.array([own.score for own in entries]) * max(sharpness(e.terms) for e in entries[:8])
    codes = [_unit(np.hstack([own.code.real, own.code.imag])) for own in entries]
    weighed = [list(map(np.multiply, codes, softmax(scores / heat) ** 0.5)) for heat in _HEATS]
    return [*weighed, [_half_whitened(space.points) for space in rivals.spaces]]


def _half_whitened(scores: Floats) -> Floats:
    return _unit(scores[:, :_OF_A_VIEW] / (scores[:, :_OF_A_VIEW].std(axis=0) + 1e-300) ** 0.5)


def _leading(parts: list[Floats], width: int) -> Floats:
    """Their principal components, padded with zeros."""
    joined = SampleMatrix.flat(np.hstack([*parts, np.zeros((len(parts[0]), width))]))
    return _unit(joined.values @ Centred(joined, threads=1).principal_axes(width, 0, 2))


def _unit(block: Floats) -> Floats:
    return (block - block.mean(axis=0)) / np.sqrt(block.var(axis=0).sum())
