"""The candidates so far, on fixed rows. It is the only place that scores them."""

from collections.abc import Iterable
from dataclasses import replace
from functools import partial
from typing import Any, NamedTuple

import numpy as np

from .._graph.neighbor_graph import NeighborGraph
from .._statistics.neighbors import roughness
from .._statistics.ranks import coded, ranks
from .._util import _core
from .._util.tasks import in_order
from .._util.types import Floats
from .candidate import Candidate, Origin, Task
from .consensus import Consensus, Entry
from .frame import Frame, Sample, Viewing
from .problem import Problem
from .score import Score, of_the_count
from .space import PROBE, Space

# The rows of the theorem's own fit, for up to two factors and for more. Time grows in proportion.
_SAMPLE, _SAMPLE_OF_MANY = 3000, 5000
# Another view is published only if it leaves this share of the first one's roughness.
_SMOOTHER = 0.8


class Scope(NamedTuple):
    size: int  # Of the sample that is embedded by its neighbour graph.
    all_views: bool = False  # Then the pool's own rows are only the first of that sample.


class Pool:
    def __init__(self, problem: Problem) -> None:
        self.problem, self.entries = problem, list[Entry]()  # Best first.
        self.failures: dict[Origin, Exception] = {}
        self._done: set[tuple[Origin, tuple[int, int]]] = set()
        d = problem.home.prepared.d
        size = _SAMPLE if d <= 2 else _SAMPLE_OF_MANY
        # Where noise picks the neighbours, more rows make them no better.
        is_noisy = problem.options.chooses and problem.home.sample(size).is_diffuse(d)
        self._enter_scope(Scope(size // 2 if is_noisy else size))

    def focus(self, scope: Scope) -> None:
        """Takes other rows or views, and scores what it holds again."""
        before = len(self.ids), len(self.spaces)
        if scope != self.scope:
            self._enter_scope(scope)
        if before != (len(self.ids), len(self.spaces)):
            tasks = [partial(self._scored, own.candidate) for own in self.entries]
            self.entries = []
            self._admit(in_order(tasks, self._at_once))

    def add(self, tasks: Iterable[Task]) -> None:
        def attempt(task: Task) -> list[Entry]:
            try:
                return [self._scored(candidate) for candidate in task.run()]
            except (_core.ConvergenceError, ValueError) as error:  # Such as a degenerate matrix.
                self.failures[task.origin] = error
                return []

        new = {task[:2]: task for task in tasks if task[:2] not in self._done}
        self._done.update(new)
        results = in_order([partial(attempt, task) for task in new.values()], self._at_once)
        for entries, (origin, _) in zip(results, new, strict=True):
            self.problem.beside.progress(f"{origin.method}, in the view {origin.viewing.name}")
            self._admit(entries)

    @property
    def leader(self) -> Entry | None:
        asked = [own for own in self.entries if self._is_as_asked(own.candidate)]
        if not asked or asked[0].candidate.is_proven:
            return next(iter(asked), None)
        d = len(max(asked, key=lambda own: of_the_count(own.terms)).candidate.kinds)
        return next(own for own in asked if len(own.candidate.kinds) == d)

    @property
    def leads_by_steps(self) -> bool:
        return self.leader is not None and self.leader.candidate.has_metric_of_steps

    @property
    def count(self) -> int:
        """The number of factors that was asked for, or the likeliest so far."""
        fewest, leader = self.problem.home.prepared.d, self.leader
        if not self.problem.options.counts_factors:
            return fewest
        if leader is not None:
            return len(leader.candidate.kinds)
        # A projection ends in two axes of noise, which a patch fills as if they were factors.
        most = self.sample.points.shape[1] - 2 * (self.frame.prepared.projection is not None)
        return max(min(self.sample.dimension, most), fewest)

    @property
    def frame(self) -> Frame:
        """Of the view in which the leader is smoothest."""
        leader = self.leader
        return self.problem.home if leader is None else self.problem.frame(self.view_of(leader)[0])

    @property
    def sample(self) -> Sample:
        return self.frame.sample(self.scope.size)

    def for_a_task(self, graph: NeighborGraph) -> NeighborGraph:
        return replace(graph, backend=graph.backend.on_one_thread()) if self._at_once > 1 else graph

    def consensus(self, d: int) -> Consensus:
        """Of the entries with so many factors, and as many angles as the best that is allowed."""
        entries = [own for own in self.entries if len(own.candidate.kinds) == d]
        best = next((own for own in entries if self._has_angles(own.candidate)), entries[0])
        if best.candidate.is_proven:
            return Consensus([best])
        n_angles = best.candidate.kinds.n_angles
        return Consensus([own for own in entries if own.candidate.kinds.n_angles == n_angles])

    def _enter_scope(self, scope: Scope) -> None:
        problem, home, backend = self.problem, self.problem.home, self.problem.backend
        self.scope = scope
        if scope.all_views:
            self.ids = home.first(PROBE)
            tasks = [partial(Space.of, problem, own, self.ids) for own in problem.viewings]
            spaces = in_order(tasks, backend.threads)
            self.spaces = [next(spaces)]
            self.spaces += [own for own in spaces if own.points.shape[1] >= home.prepared.d]
        else:
            self.ids = home.sample(scope.size).ids
            self.spaces = [
                Space.of_sample(home.viewing, home.sample(scope.size), home.options.seed)
            ]
        # On few rows one task cannot keep the threads busy. On many it can, and takes much memory.
        is_small = len(home.sample(scope.size).ids) <= 2 * _SAMPLE_OF_MANY
        self._at_once = backend.threads if is_small and backend.is_on_host else 1
        # Among the few rows on which views are compared, hardly any follow each other in time.
        self._stepping = home.first(_SAMPLE_OF_MANY)
        self.score = Score(self.spaces, problem.successive(self._stepping))

    def _scored(self, candidate: Candidate) -> Entry:
        is_here = candidate.ids is self.ids
        frame = self.problem.home if is_here else self.problem.frame(candidate.origin.viewing)
        R, kinds = ranks(candidate.at(self.ids, frame)), candidate.kinds
        terms = self.score.terms(R, kinds, self.in_time(candidate, frame))
        return Entry(candidate, R, coded(R, kinds), terms)

    def in_time(self, candidate: Candidate, frame: Frame) -> Floats | None:
        has_steps = self.problem.line is not None and len(candidate.kinds) > 1
        return ranks(candidate.at(self._stepping, frame)) if has_steps else None

    def _admit(self, entries: Iterable[Entry]) -> None:
        self.entries += entries
        self.entries.sort(key=lambda own: (not own.candidate.is_proven, -own.score))

    def _has_angles(self, candidate: Candidate) -> bool:
        return self.problem.options.n_angles in (None, candidate.kinds.n_angles)

    def _is_as_asked(self, candidate: Candidate) -> bool:
        options, d = self.problem.options, self.problem.home.prepared.d
        return self._has_angles(candidate) and (options.counts_factors or len(candidate.kinds) == d)

    def view_of(self, entry: Entry) -> tuple[Viewing, str]:
        """New rows are placed among their neighbours, so it is the view where those agree most."""
        if entry.candidate.subspaces is not None or len(self.spaces) == 1:
            viewing = entry.candidate.origin.viewing
            if self.scope.all_views or entry.candidate.subspaces is not None:
                return viewing, "No other view gave a better fit."
            return viewing, "The factors were clear in it, so no other view was tried."
        spaces = [own for own in self.spaces if not own.viewing.span]
        steps = np.exp([np.log(roughness(entry.code, own.neighbors)).mean() for own in spaces])
        best = int(steps.argmin())
        if steps[best] > _SMOOTHER * steps[0]:
            return self.spaces[0].viewing, "No other view shows the factors more clearly."
        return spaces[best].viewing, (
            "It shows the factors most clearly: those of neighbouring samples differ by "
            f"{steps[best] ** 0.5:.0%} of their spread, against {steps[0] ** 0.5:.0%} without it."
        )

    def tried(self, centre: Entry) -> list[dict[str, Any]]:
        if not self.problem.options.chooses and len(self.entries) == 1:
            return []
        entries = sorted(self.entries, key=lambda own: own is not centre)
        found = [(e.candidate.origin, -float(e.score), e.candidate.kinds.n_angles) for e in entries]
        failed = [
            (own.varied("did not converge"), None, 0) for own in sorted(self.failures, key=str)
        ]
        return [
            {"method": own.method, "n_neighbors": own.n_neighbors, "variant": own.variant}
            | {"view": own.viewing.name, "score": score, "loops": loops}
            for own, score, loops in [*found, *failed]
        ]
