"""Quick candidates in every view. They look past noise and repeats, at the price of fine detail."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import cached_property, partial

import numpy as np

from ..._graph.bridges import bridged_edges
from ..._graph.embeddings import geodesic_coordinates
from ..._graph.methods import GEODESIC, LTSA
from ..._graph.neighbor_graph import NeighborGraph
from ..._mapping.kinds import Kinds
from ..._numerics.matrix import SampleMatrix
from ..._statistics.ranks import ranks
from ..._statistics.smooth import ROWS_PER_FUNCTION, smooth_functions, unexplained
from ..._util.types import Floats
from ..candidate import Candidate, Origin, Task
from ..frame import Sample
from ..pool import Pool
from ..space import Space
from .graph import Embedder
from .readings import coordinates_for, readings

# The neighbourhoods, which shrink in proportion below 240 rows.
_NARROW, _WIDE = 8, 30
# Factors are counted by the score up to this many. More leave a sample too sparse to judge by.
_MOST_COUNTED = 4

_Find = Callable[[Origin], Iterator[Candidate]]


def counts(pool: Pool) -> Iterator[Task]:
    """Noise looks like further dimensions to a small patch, so the score has a say in the count."""
    if pool.problem.options.counts_factors and pool.problem.is_free and pool.scope.all_views:
        for d in range(pool.problem.home.prepared.d, _MOST_COUNTED + 1):
            for coarse in _views(pool, d):
                yield coarse.task("pca", None, "", coarse.linear)
                yield coarse.task(
                    GEODESIC.name, coarse.middle, "half-whitened", coarse.half_whitened
                )


def embeddings(pool: Pool) -> Iterator[Task]:
    if not pool.scope.all_views:
        return
    if not pool.problem.options.is_free:
        yield from _as_fixed(pool)
        return
    for coarse in _views(pool, d := pool.count):
        yield coarse.task("pca", None, "", coarse.linear)
        yield coarse.task(GEODESIC.name, coarse.narrow, "narrow", coarse.geodesic)
        yield coarse.task(GEODESIC.name, coarse.middle, "half-whitened", coarse.half_whitened)
        if d > 1:
            yield coarse.task(GEODESIC.name, coarse.wide, "peeled", coarse.peeled)
        if coarse.space.viewing != pool.spaces[0].viewing and not coarse.space.viewing.span:
            yield coarse.task(LTSA.name, coarse.middle, "", coarse.exact)


def _views(pool: Pool, d: int) -> Iterator["_Coarse"]:
    """Those that differ, and what they have in common."""
    kept = list[Space]()
    for space in pool.spaces:
        if not any(map(space.is_like, kept)):
            kept.append(space)
            yield _Coarse(pool, space, d)
    if len(kept) > 1:
        yield _Coarse(pool, Space.shared(pool.spaces, pool.score.shares), d, "across views")


def _as_fixed(pool: Pool) -> Iterator[Task]:
    """With the method or the k that was named; in the views that are thin, if any are."""
    options, d = pool.problem.options, pool.count
    views = [_Coarse(pool, space, d) for space in pool.spaces if not space.viewing.span]
    for coarse in [own for own in views if own.is_thin] or views:
        k = coarse.wide if options.chooses_k else pool.problem.home.prepared.k
        graph, viewing = coarse.graph(coarse.space.points, k), coarse.space.viewing
        yield from list(Embedder(graph, pool.ids, d, viewing, options).tasks([(GEODESIC.name, k)]))[
            -1:
        ]


@dataclass(frozen=True)
class _Coarse:
    pool: Pool
    space: Space
    d: int
    variant: str = ""

    @property
    def narrow(self) -> int:
        return min(max(self.wide * 2 // 3, 4), _NARROW, self.wide)

    @property
    def middle(self) -> int:
        return (self.narrow + self.wide) // 2

    @property
    def wide(self) -> int:
        n = len(self.pool.ids)
        return min(max(n // _NARROW, 6), _WIDE, n - 1)

    @property
    def is_thin(self) -> bool:
        """Whether the view leaves no more dimensions than there are factors."""
        return Sample(self.pool.ids, self._plain).is_thin(self.d)

    def task(self, method: str, k: int | None, variant: str, find: _Find) -> Task:
        origin = Origin(self.space.viewing, method, k, self.variant).varied(variant)
        return Task(origin, (len(self.pool.ids), self.d), partial(find, origin))

    def graph(self, points: Floats, k: int) -> NeighborGraph:
        rows, backend = SampleMatrix.flat(np.ascontiguousarray(points)), self.pool.problem.backend
        return NeighborGraph.of(rows, min(k, len(points) - 1), backend.on_one_thread())

    def linear(self, origin: Origin) -> Iterator[Candidate]:
        return self._read(self.space.points[:, : self._count], origin)

    def geodesic(self, origin: Origin) -> Iterator[Candidate]:
        return self._read(self._flat(self._plain.nearest(self.narrow), self._count), origin)

    def half_whitened(self, origin: Origin) -> Iterator[Candidate]:
        return self._read(self._flat(self._even, self._count), origin)

    def exact(self, origin: Origin) -> Iterator[Candidate]:
        if self.is_thin:
            options = self.pool.problem.options
            embedder = Embedder(self._plain, self.pool.ids, self.d, origin.viewing, options)
            for task in embedder.tasks([(LTSA.name, self.middle)]):
                yield from task.run()

    def peeled(self, origin: Origin) -> Iterator[Candidate]:
        """One factor at a time, each from what the earlier ones leave. It finds faint factors.

        Any angles come last, since a strong ring is found without peeling.
        """
        options, points = self.pool.problem.options, self.space.points
        n_angles, found, graph = options.n_angles or 0, np.empty((len(points), 0)), self._plain
        for count in range(1, self.d - n_angles + 1):
            found = np.hstack([found, self._flat(graph, 1)])
            if count < self.d:
                size = min(6 * count**2, len(points) // ROWS_PER_FUNCTION)
                left = unexplained(
                    points, smooth_functions(ranks(found), Kinds.all_open(count), size)
                )
                graph = self.graph(left, self.wide)
        if n_angles == 0:
            yield Candidate(self.pool.ids, found, Kinds.all_open(self.d), origin)
        elif n_angles < self.d:
            rest = readings(
                self._flat(graph, 2 * n_angles), n_angles, self.pool.ids, origin, None, options
            )
            for own in rest:
                kinds = Kinds.leading_angles(n_angles, self.d)
                yield Candidate(own.ids, np.hstack([own.factors, found]), kinds, own.origin)

    @property
    def _count(self) -> int:
        return coordinates_for(self.d, self.pool.problem.options)

    @cached_property
    def _plain(self) -> NeighborGraph:
        return self.graph(self.space.points, self.wide)

    @cached_property
    def _even(self) -> NeighborGraph:
        """Weak components get more say in who is whose neighbour."""
        points = self.space.leading
        return self.graph(points / np.sqrt(points.std(axis=0)), self.middle)

    def _flat(self, graph: NeighborGraph, count: int) -> Floats:
        return geodesic_coordinates(
            graph, count, self.pool.problem.options.seed, bridged_edges(graph)
        )

    def _read(self, embedding: Floats, origin: Origin) -> Iterator[Candidate]:
        pool = self.pool
        return readings(
            embedding, self.d, pool.ids, origin, self.space.neighbors, pool.problem.options
        )
