"""The factors inside one subspace: a line, a curve, a loop, or a sheet that does not split."""

from dataclasses import dataclass, replace

import numpy as np

from ..._graph.neighbor_graph import NeighborGraph
from ..._mapping.interpolator import Interpolator
from ..._mapping.kinds import Kinds
from ..._mapping.subspace_map import Subspace, SubspaceMap
from ..._numerics.matrix import SampleMatrix
from ..._statistics.arc_length import by_arc_length
from ..._statistics.dimension import local_dimension
from ..._util import _core
from ..._util.types import Floats, Ints
from ..candidate import INTERPOLATED, Candidate, Origin
from ..frame import Frame
from ..problem import Problem
from .graph import QUICK, Plan
from .nested import fit_points
from .signal import Signal

# The rows of a subspace's fit as a curve. As a sheet or a spiral it gets three times as many.
_ROWS = 800
_CURVE = (("geodesic", 5), ("geodesic", 8), ("lem", 12))
# The share of a subspace's signal that settles it as a curve.
_ON_A_CURVE = 0.97
# A subspace's shape ignores an axis this many times stronger, if they correlate only by chance.
_FAR_STRONGER = 5


@dataclass(frozen=True)
class Part:
    subspace: Subspace
    points: Floats  # Of the signal's rows.
    factors: Floats
    extents: Floats
    explained: float = 1.0  # The share of its signal that is a function of its factors.
    winds: bool = False  # More often than the score's smooth functions can follow.

    @classmethod
    def of(cls, problem: Problem, signal: Signal, unmixing: Floats) -> "Part":
        """As a line or a curve. `unmixing` takes the scores to one group's sources."""
        patterns = unmixing.T * signal.spreads**2
        turn, lengths, _ = np.linalg.svd(_own_share(patterns, signal), full_matrices=False)
        lengths = np.maximum(lengths, 1e-12 * lengths[0])
        into, back = unmixing @ turn * lengths, turn.T @ patterns / lengths[:, None]
        points = signal.scores @ into
        line = cls(Subspace(into, back), points, points[:, :1], lengths[:1])
        if len(lengths) == 1:
            return line
        curve = line._fitted(problem, signal, 1, _CURVE, _ROWS)
        if curve.kinds.n_angles and curve.explained < _ON_A_CURVE:  # A spiral is a thick ring too.
            spiral = line._fitted(problem.like(problem.samples, n_angles=0), signal, 1, _CURVE)
            if 1 - spiral.explained < min((1 - curve.explained) / 2, 2 * (1 - _ON_A_CURVE)):
                return replace(spiral, winds=True)
        return curve

    @property
    def kinds(self) -> Kinds:
        return self.subspace.kinds

    @property
    def strength(self) -> float:
        return float(self.points.var(axis=0).sum())

    def widened(self, problem: Problem, signal: Signal, most: int) -> "Part":
        """As a sheet of up to `most` factors, if a curve leaves too much."""
        if self.explained >= _ON_A_CURVE or self.winds or most == 1:
            return self
        some = SampleMatrix.flat(self.points[: 3 * _ROWS])
        d = local_dimension(NeighborGraph.of(some, 1, problem.backend))
        return self._fitted(problem, signal, d, QUICK) if 1 < d <= most else self

    def _fitted(
        self, problem: Problem, signal: Signal, d: int, plan: Plan, n: int = 3 * _ROWS
    ) -> "Part":
        threads = problem.backend.threads
        points = self.points[_even_sample(self.points, n, threads)]
        # A count of angles is for all subspaces together, and only 0 says something of each.
        n_angles = 0 if problem.options.n_angles == 0 else None
        found, frame = fit_points(problem, points, d, n_angles, plan)
        sample, kinds = frame.sample(len(points)), found.kinds
        factors, extents = by_arc_length(found.at(sample.ids, frame), kinds, sample.graph)
        known = Interpolator.over(points[sample.ids], factors, kinds, INTERPOLATED)
        factors = known.place(_core.Rows.dense(self.points), threads)[0]
        explained = signal.share_explained(factors, kinds, self.points)
        subspace = replace(self.subspace, interpolator=known)
        return Part(subspace, self.points, factors, extents, explained)


def joined(parts: list[Part]) -> tuple[Floats, Kinds]:
    return np.hstack([part.factors for part in parts]), Kinds.joined(part.kinds for part in parts)


def candidate_of(
    parts: list[Part], extents: Floats, signal: Signal, frame: Frame, origin: Origin
) -> Candidate:
    """With the longest extent first."""
    samples, ids, threads = frame.prepared.samples, frame.order, frame.prepared.pieces[0].threads
    subspaces = [part.subspace for part in parts]
    row_map, factors = SubspaceMap.of(signal.projection, subspaces, extents, samples, ids, threads)
    return Candidate(ids, factors, row_map.kinds[0], origin, row_map, any(p.winds for p in parts))


def _even_sample(points: Floats, size: int, threads: int) -> Ints:
    """Favours sparse stretches, which would tear or link across a bend if thinned alike."""
    if len(points) <= size:
        return np.arange(len(points))
    some, rows = _core.Rows.dense(points[:size]), _core.Rows.dense(points)
    reach = _core.nearest_neighbors(some, rows, INTERPOLATED, threads)[0][:, -1]
    return np.argsort(np.random.default_rng(0).exponential(size=len(rows)) / (reach + 1e-300))[
        :size
    ]


def _own_share(patterns: Floats, signal: Signal) -> Floats:
    """A correlation by chance with a far stronger axis would set the shape of a faint subspace."""
    correlations = ((patterns / signal.spreads) ** 2).mean(axis=0)
    is_chance = correlations < 3**2 / len(signal.scores)
    own = np.linalg.norm(patterns[:, ~is_chance]) or np.inf
    return patterns * ~(is_chance & (signal.spreads > _FAR_STRONGER * own))
