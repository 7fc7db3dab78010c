"""The factors inside one subspace: a line, a curve, a loop, or a sheet that does not split."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import partial, reduce

import numpy as np
from scipy.linalg import eigh

from ..._graph.neighbor_graph import NeighborGraph
from ..._mapping.additive import Additive
from ..._mapping.interpolator import Interpolator
from ..._mapping.kinds import OPEN, Kinds
from ..._mapping.subspace_map import Subspace, SubspaceMap
from ..._numerics.matrix import SampleMatrix
from ..._numerics.projection import Projection
from ..._statistics.arc_length import by_arc_length
from ..._statistics.dimension import local_dimension
from ..._statistics.independence import strongest_tie
from ..._statistics.ranks import ranks
from ..._util import _core
from ..._util.types import Floats, Ints
from ..candidate import INTERPOLATED, Candidate, Origin
from ..classes import across, clumps, sheets
from ..frame import Frame
from ..matching import Effects, match
from ..problem import Problem
from .graph import QUICK, Plan
from .nested import fit_points
from .signal import KNOTS, Signal

# The rows of a subspace's fit as a curve. As a sheet or a spiral it gets three times as many.
_ROWS = 800
_CURVE = (("geodesic", 5), ("geodesic", 8), ("lem", 12))
# The share of a subspace's signal that settles it as a curve.
_ON_A_CURVE = 0.97
# And as a category, whose classes must hold nothing but noise.
_IN_CLUMPS = 0.99
# The strong factors absorb what of a faint one lies along them, which ties it to them this much.
MOST_TIE = 0.2
_GAIN, _MOST_FACTORS = 0.7, 3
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
    def line(cls, signal: Signal, unmixing: Floats) -> "Part":
        """`unmixing` takes the scores to one group's sources."""
        patterns = unmixing.T * signal.spreads**2
        turn, lengths, _ = np.linalg.svd(_own_share(patterns, signal), full_matrices=False)
        lengths = np.maximum(lengths, 1e-12 * lengths[0])
        into, back = unmixing @ turn * lengths, turn.T @ patterns / lengths[:, None]
        points = signal.scores @ into
        explained = lengths[0] ** 2 / (lengths @ lengths)
        return cls(Subspace(into, back), points, points[:, :1], lengths[:1], explained)

    @classmethod
    def of(cls, problem: Problem, signal: Signal, unmixing: Floats) -> "Part":
        """As one factor: a category, a line or a curve."""
        line = cls.line(signal, unmixing)
        if (labels := clumps(line.points[:_ROWS])).any():
            classes = line._of_classes(problem, signal, labels, 0, None, ())
            if classes.kinds.categorical.any() and classes.explained >= _IN_CLUMPS:
                return classes
        if unmixing.shape[1] == 1:
            return line
        curve = line._fitted(problem, signal, 1, _CURVE, None, _ROWS)
        if curve.kinds.n_angles and curve.explained < _ON_A_CURVE:  # A spiral is a thick ring too.
            spiral = line._fitted(problem, signal, 1, _CURVE, 0)
            if 1 - spiral.explained < 2 * (1 - _ON_A_CURVE):
                return curve.unless(replace(spiral, winds=True))
        return curve

    @property
    def kinds(self) -> Kinds:
        return self.subspace.kinds

    @property
    def strength(self) -> float:
        return float(self.points.var(axis=0).sum())

    @property
    def left(self) -> float:
        return self.strength * (1 - self.explained)

    @property
    def is_whole(self) -> bool:
        return self.explained >= _ON_A_CURVE or self.winds

    def widened(self, problem: Problem, signal: Signal, most: int, n_angles: int | None) -> "Part":
        """With up to `most` factors. So many angles are left to find."""
        peeled = self.unless(self.peeled(signal))
        peeled = peeled if strongest_tie(ranks(peeled.factors), peeled.kinds) < MOST_TIE else self
        if classes := self.in_classes(problem, signal, most, n_angles, sheets, peeled.explained):
            return classes[0]
        some = SampleMatrix.flat(self.points[: 3 * _ROWS])
        d = local_dimension(NeighborGraph.of(some, 1, problem.backend))
        if not 1 < d <= min(most, _MOST_FACTORS):
            return peeled
        sheet = self._fitted(problem, signal, d, QUICK, n_angles if d == most else None)
        return peeled if peeled is not self and peeled.left < sheet.left else sheet

    def in_classes(
        self,
        problem: Problem,
        signal: Signal,
        most: int,
        n_angles: int | None,
        classify: Callable[[Floats], Ints],
        least: float = 0,
    ) -> list["Part"]:
        """One part or none. Classes have passed a test, so what they leave does not count."""
        if min(most, self.points.shape[1]) == 1:
            return []
        labels = classify(self.points[: 2 * _ROWS])
        # Sheets run along their leading component. A curve would string two of them end to end.
        within = partial(self._of_classes, problem, signal, labels)
        each = (
            within(d, n_angles if d == most - 1 else None, () if classify is sheets else _CURVE)
            for d in range(1, min(most, _MOST_FACTORS) if labels.any() else 0)
        )
        found = reduce(Part.unless, each, self)
        return [] if found is self or found.explained < least else [replace(found, explained=1.0)]

    def unless(self, other: "Part") -> "Part":
        """A less simple account has to leave clearly less, for each factor that it adds."""
        added = max(len(other.kinds) - len(self.kinds), 1)
        return other if other.left < self.left * _GAIN**added else self

    def giving(self, signal: Signal, rows: Ints, factors: Floats, kinds: Kinds) -> "Part":
        """With these factors for some of its points, and others placed among them."""
        known = Interpolator.over(self.points[rows], factors, kinds, INTERPOLATED)
        factors = known.place(_core.Rows.dense(self.points), 1)[0]
        explained = signal.share_explained(factors, kinds, self.points)
        extents = np.full(len(kinds), (self.strength / len(kinds)) ** 0.5)
        subspace = replace(self.subspace, interpolator=known)
        return Part(subspace, self.points, factors, extents, explained)

    def _fitted(
        self,
        problem: Problem,
        signal: Signal,
        d: int,
        plan: Plan,
        n_angles: int | None,
        n: int = 3 * _ROWS,
    ) -> "Part":
        rows = _even_sample(self.points, n, problem.backend.threads)
        found, frame = fit_points(problem, self.points[rows], d, n_angles, plan)
        sample, kinds = frame.sample(len(rows)), found.kinds
        factors, extents = by_arc_length(found.at(sample.ids, frame), kinds, sample.graph)
        return replace(self.giving(signal, rows[sample.ids], factors, kinds), extents=extents)

    def peeled(self, signal: Signal) -> "Part":
        """With the direction that its factors explain least: the width of a long, narrow strip."""
        left = Additive.fit(self.factors, self.kinds, self.points, KNOTS)[1]
        ridge = (left**2).sum() * np.eye(left.shape[1]) / 4
        direction = eigh(left.T @ left, self.points.T @ self.points + ridge)[1][:, -1]
        factors, kinds = np.c_[self.factors, self.points @ direction], Kinds([*self.kinds, OPEN])
        return self.giving(signal, np.arange(len(left)), factors, kinds)

    def _of_classes(
        self,
        problem: Problem,
        signal: Signal,
        labels: Ints,
        d: int,
        n_angles: int | None,
        plan: Plan,
    ) -> "Part":
        """The labels are of the first points. Each class has `d` factors of its own."""
        points, factors, kinds = self.points[: len(labels)], np.empty((len(labels), d)), Kinds()
        for label in range(labels.max() + 1 if d else 0):
            own = points[labels == label]
            found, frame = fit_points(problem, own, d, n_angles, plan)
            within = found.at(np.arange(len(own), dtype=np.int32), frame)
            if label == 0:
                kinds, reference = found.kinds, Effects.of(own, within, found.kinds)
            within, n_angles = match(own, within, found.kinds, reference).factors, kinds.n_angles
            # A factor that is independent of the class has the same distribution in each.
            factors[labels == label] = np.where(kinds.periodic, within, ranks(within))
        values, kind = across([points[labels == own] for own in np.unique(labels)])
        both = np.c_[factors, values[labels]], Kinds([*kinds, kind])
        return self.giving(signal, np.arange(len(labels)), *both)


def joined(parts: list[Part]) -> tuple[Floats, Kinds]:
    return np.hstack([part.factors for part in parts]), Kinds.joined(part.kinds for part in parts)


def candidate_of(
    parts: list[Part], extents: Floats, projection: Projection, frame: Frame, origin: Origin
) -> Candidate:
    """With the longest extent first."""
    samples, ids, threads = frame.prepared.samples, frame.order, frame.prepared.pieces[0].threads
    subspaces = [part.subspace for part in parts]
    row_map, factors = SubspaceMap.of(projection, subspaces, extents, samples, ids, threads)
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
