"""The ordinary fit inside one subspace: a line, a curve, a loop, or a sheet that does not split."""

from dataclasses import dataclass, replace

import numpy as np

from ..._graph.bridges import bridged_edges
from ..._graph.cleaning import split
from ..._graph.embeddings import geodesic_coordinates
from ..._graph.neighbor_graph import NeighborGraph
from ..._mapping.interpolator import Interpolator
from ..._mapping.kinds import Kinds
from ..._mapping.subspace_map import Subspace
from ..._numerics.backend import Backend
from ..._numerics.matrix import SampleMatrix
from ..._util import _core
from ..._util.subsets import random_subset
from ..._util.types import Floats, Ints
from .. import settings
from ..counting import count_factors
from ..request import Request
from ..sampling import widest_neighborhood
from ..screening import Screen
from ..search import search
from ..settings import Round
from ..solution import Solution
from .levels import angles_of_levels
from .signal import Signal


@dataclass(frozen=True)
class Part:
    subspace: Subspace
    points: Floats  # Of the signal's rows.
    factors: Floats
    extents: Floats
    screen: Screen | None = None  # None for a line, or for a curve across levels.
    explained: float = 1.0  # The share of its signal that is a function of its factors.

    @classmethod
    def spanned(cls, signal: Signal, unmixing: Floats) -> "Part":
        """As a line along its first axis. `unmixing` takes the scores to one group's sources."""
        patterns = unmixing.T * signal.spreads**2
        turn, lengths, _ = np.linalg.svd(_own_share(patterns, signal), full_matrices=False)
        lengths = np.maximum(lengths, 1e-12 * lengths[0])
        into, back = unmixing @ turn * lengths, turn.T @ patterns / lengths[:, None]
        points = signal.scores @ into
        return cls(Subspace(into, back), points, points[:, :1], lengths[:1])

    @property
    def kinds(self) -> Kinds:
        return self.subspace.kinds

    @property
    def strength(self) -> float:
        return float(self.points.var(axis=0).sum())

    @property
    def verdict(self) -> str:
        return "trusted" if self.screen is None else self.screen.verdict

    @property
    def is_settled(self) -> bool:
        return self.explained >= (
            settings.ON_A_LOOP if self.kinds[0].is_periodic else settings.ON_A_CURVE
        )

    @property
    def looks_wider(self) -> bool:
        return self.screen is not None and self.screen.measurements["local_dimension"] != 1


class PartFitter:
    def __init__(self, signal: Signal, request: Request, backend: Backend) -> None:
        self._signal, self._backend, self._seed = signal, backend, request.seed
        # A count of angles is for all subspaces together, and only 0 says something of each.
        self._request = replace(request, n_angles=None if request.n_angles else request.n_angles)

    def as_curve(self, unmixing: Floats) -> Part:
        part = Part.spanned(self._signal, unmixing)
        return part if part.points.shape[1] == 1 else self._curve(part, settings.CURVE_ROUND)

    def refitted(self, part: Part, most: int) -> Part:
        """Dearer fits, where the quick curve leaves too much: a tight coil, or a sheet."""
        if not part.is_settled and not part.looks_wider:
            part = _closer(part, self._curve(part, settings.COIL_ROUND))
        if part.is_settled:
            return part
        ids = np.sort(random_subset(len(part.points), settings.SHEET_ROWS, self._seed))
        pieces = split(graph_of(part.points, ids, self._backend))[0]
        if len(pieces) > 1 or (d := count_factors(pieces[0], self._seed)) > most:
            return part
        full = self._with(part, pieces[0].ids, search(pieces[0], replace(self._request, d=d)))
        return full if d > 1 else _closer(part, full)

    def is_a_loop(self, part: Part) -> bool:
        """Whether it would close, had angles not been ruled out."""
        if part.subspace.interpolator is None:
            return False
        free = PartFitter(self._signal, replace(self._request, n_angles=None), self._backend)
        closed = free._curve(part, settings.CURVE_ROUND)
        return closed.kinds.n_angles > 0 and closed.is_settled

    def _curve(self, part: Part, plan: Round) -> Part:
        ids = self._even_sample(part.points)
        angles = None if self._request.n_angles == 0 else angles_of_levels(part.points[ids])
        if angles is not None:
            extents = angles.std(axis=0) * part.strength**0.5  # The second is the radius.
            return self._placed(part, ids, angles, Kinds.leading_angles(1, 1), extents)
        graph = graph_of(part.points, ids, self._backend, settings.CURVE_NEIGHBORS)
        pieces = split(graph)[0]
        if len(pieces) == 1:
            found = search(pieces[0], replace(self._request, d=1), rounds=[plan])
            return self._with(part, pieces[0].ids, found)
        # A curve in pieces, as one with a few levels is, still has a length along it.
        edges = bridged_edges(graph.nearest(settings.NARROW_NEIGHBORS))
        length = geodesic_coordinates(graph, 1, self._seed, edges)
        return self._placed(part, graph.ids, length, Kinds.all_open(1), length.std(axis=0))

    def _with(self, part: Part, ids: Ints, found: Solution) -> Part:
        placed = self._placed(part, ids, found.factors, found.kinds, found.extents)
        return replace(placed, screen=found.screen)

    def _placed(
        self, part: Part, ids: Ints, factors: Floats, kinds: Kinds, extents: Floats
    ) -> Part:
        known = Interpolator.over(part.points[ids], factors, kinds, settings.INTERPOLATED_NEIGHBORS)
        factors = known.place(_core.Rows.dense(part.points), self._backend.threads)[0]
        explained = self._signal.share_explained(factors, kinds, part.points)
        subspace = replace(part.subspace, interpolator=known)
        return Part(subspace, part.points, factors, extents, None, explained)

    def _even_sample(self, points: Floats) -> Ints:
        """Favours sparse stretches, which would tear or link across a bend if thinned alike."""
        n, size, rows = len(points), settings.CURVE_ROWS, _core.Rows.dense(points)
        if n <= size:
            return np.arange(n, dtype=np.int32)
        some, k = rows.select(random_subset(n, size, self._seed)), settings.DENSITY_NEIGHBORS
        reach = _core.nearest_neighbors(some, rows, k, self._backend.threads)[0][:, -1]
        turns = np.random.default_rng(self._seed + 1).exponential(size=n) / (reach + 1e-300)
        return np.sort(np.argsort(turns)[:size]).astype(np.int32)


def _own_share(patterns: Floats, signal: Signal) -> Floats:
    """A correlation by chance with a far stronger axis would set the shape of a faint subspace."""
    correlations = ((patterns / signal.spreads) ** 2).mean(axis=0)
    is_chance = correlations < settings.CHANCE_ERRORS**2 / len(signal.scores)
    own = np.linalg.norm(patterns[:, ~is_chance]) or np.inf
    return patterns * ~(is_chance & (signal.spreads > settings.FAR_STRONGER * own))


def graph_of(points: Floats, ids: Ints, backend: Backend, k: int | None = None) -> NeighborGraph:
    """Without repeats, which rows that differ only in other subspaces are."""
    samples = SampleMatrix.flat(points)
    ids = ids[_core.first_equal_rows(samples.rows(ids), backend.threads) == np.arange(len(ids))]
    widest = widest_neighborhood(len(ids))
    return NeighborGraph.search(samples, ids, min(widest, k or widest), backend)


def _closer(old: Part, new: Part) -> Part:
    """An open curve fits a true loop as well as the loop does, so it must win by a margin."""
    margin = settings.OPENED if old.kinds.n_angles > new.kinds.n_angles else 1
    return new if 1 - new.explained < margin * (1 - old.explained) else old
