"""Lets the steps of a recording challenge a fit, and has its verdict allow for their order."""

from dataclasses import replace
from functools import cached_property

import numpy as np

from .._auto import settings
from .._auto.candidates.coarse import CoarseCandidates, Proposal, wide_graph
from .._auto.request import Request
from .._auto.search import search
from .._auto.solution import Solution
from .._auto.solve import judged
from .._auto.statistics.independence import dependence
from .._auto.statistics.merit import merit, targets_of
from .._auto.statistics.ranks import ranks
from .._auto.time.pairs import Pairs
from .._auto.time.slow import slow_features, unsteadiness
from .._auto.time.step_metric import evened, flattened, graph_by_steps, step_dependence
from .._auto.verdict.reasons import COARSE
from .._graph.cleaning import split
from .._graph.neighbor_graph import NeighborGraph
from .._mapping.interpolator import Interpolator
from .._mapping.kinds import Kinds
from .._numerics.matrix import SampleMatrix
from .._numerics.principal import Centred
from .._numerics.projection import MOST_AXES, Projection, find_projection
from .._util.timeline import Timeline
from .._util.types import Floats, Ints
from .._views.time import Smoothed
from .attempt import Attempt, Job
from .factors import findings_of, request_for


class Stepping:
    def __init__(self, job: Job, attempt: Attempt, line: Timeline) -> None:
        self._job, self._attempt, self._line = job, attempt, line
        self._samples, self._seed = attempt.prepared.pieces[0].samples, job.options.seed
        self._threads = job.backend.threads

    def improve(self) -> None:
        findings = self._attempt.findings
        assert findings is not None
        if len(findings.interpolators) > 1 or len(self._known.kinds) > settings.MOST_TIMED_FACTORS:
            return
        smoothing = self._attempt.views.find(Smoothed)
        if smoothing and findings.verdict != "trusted" and self._job.options.method is None:
            self._try_slow_features(
                int(np.ceil(settings.SLOW_LAG * smoothing.width / self._line.step))
            )
        if len(self._known.kinds) > 1 and findings.verdict != "trusted":
            self._try_the_metric()

    def judged(self) -> Attempt:
        """Marked so that the verdict takes neighbours in time for no independent evidence."""
        assert self._attempt.findings is not None
        return replace(self._attempt, findings=self._attempt.findings.marked(is_ordered=True))

    @property
    def _known(self) -> Interpolator:
        assert self._attempt.findings is not None
        return self._attempt.findings.interpolators[0]

    @cached_property
    def _request(self) -> Request:
        job, d = self._job, len(self._known.kinds)
        request = request_for(d, self._attempt.prepared, job.options, job.progress)
        return request if job.options.chooses else replace(request, n_angles=0)

    @cached_property
    def _projection(self) -> Projection | None:
        """A fit with everything named leaves wide rows as they are."""
        if self._job.options.chooses or self._samples.width <= MOST_AXES:
            return None
        fitted, d = self._attempt.prepared.fitted_ids, self._request.d
        return find_projection(self._samples, fitted, d, self._seed, self._threads)

    def _pairs(self, apart: int) -> Pairs:
        return Pairs.of(self._line, self._attempt.prepared.fitted_ids, apart, self._seed)

    def _points(self, ids: Ints) -> Floats:
        rows = self._samples.take(ids.ravel())
        if self._projection is not None:
            rows = self._projection.apply(rows, self._threads)[0]
        return rows.dense("Measuring steps").astype(np.float64).reshape(*ids.shape, -1)

    def _placed(self, known: Interpolator, ids: Ints) -> Floats:
        rows = self._samples.rows(ids.ravel())
        return known.place(rows, self._threads)[0].reshape(*ids.shape, -1)

    def _over(self, ids: Ints, factors: Floats, kinds: Kinds) -> Interpolator:
        return Interpolator(self._samples, ids, factors, kinds, settings.INTERPOLATED_NEIGHBORS)

    def _merits(self, ids: Ints, *rivals: Interpolator) -> list[float]:
        centred = Centred(self._samples, ids, self._threads)
        count = min(settings.TARGETS, self._samples.width)
        targets = [targets_of(centred.times(centred.principal_axes(count, self._seed)))]
        return [merit(self._placed(own, ids), own.kinds, targets) for own in rivals]

    def _try_slow_features(self, lag: int) -> None:
        """Beyond the reach of the smoothing, all that a factor keeps of itself is signal."""
        pairs, holder, request = self._pairs(lag), self._known, self._request
        if len(pairs) < settings.FEWEST_TIMED_ROWS:
            return
        self._job.progress("looking for slow features")
        ids, later = pairs.ids, pairs.others[:, 1]
        count = request.d + (request.d == 1 if request.n_angles is None else request.n_angles)
        points = self._points(ids)
        slow = slow_features(points, self._points(later), count, self._seed, self._threads)
        graph = wide_graph(points, self._job.backend)

        def change(known: Interpolator) -> float:
            factors = self._placed(known, ids)
            tied = dependence(ranks(factors), known.kinds) ** 2
            return unsteadiness(factors, self._placed(known, later), known.kinds) * (1 + tied)

        proposals = CoarseCandidates(graph, request).read("slow", None, "", slow, graph)
        found = max(proposals, key=lambda own: own.kinds.n_angles)
        rival = self._over(ids, found.factors, found.kinds)
        own, held = self._merits(ids, rival, holder)
        if (
            change(rival) < settings.SLOW_MARGIN * change(holder)
            and own > settings.SLOW_MERIT * held
        ):
            self._adopt(ids, judged(found, graph, self._seed, [COARSE], can_fail=False))

    def _try_the_metric(self) -> None:
        pairs, holder, backend = self._pairs(1), self._known, self._job.backend
        if len(pairs) < settings.FEWEST_TIMED_ROWS:
            return

        def fault(known: Interpolator) -> float:
            here, there = self._placed(known, pairs.ids), self._placed(known, pairs.others)
            steps = pairs.steps(known.kinds.canonical(there - here[:, None]))[:, 1]
            return step_dependence(here, steps, known.kinds)

        held = fault(holder)
        if held < settings.INDEPENDENT_STEPS:
            return
        self._job.progress("measuring by the steps in time")
        points, request = self._points(pairs.ids), self._request
        steps = pairs.steps(self._points(pairs.others) - points[:, None])
        by_steps = graph_by_steps(points, steps, request.d, backend)
        flat = np.ascontiguousarray(flattened(by_steps, request.d, self._seed))
        k = min(max(settings.WIDE_NEIGHBORS, request.k or 0), len(flat) - 1)
        graph = split(NeighborGraph.of(SampleMatrix.flat(flat), k, backend))[0][0]
        if request.k is not None and request.k > graph.k:
            return
        is_open = request.method is None and request.k is None
        solution = search(graph, request, rounds=[settings.METRIC_ROUND] if is_open else None)
        rival = self._over(pairs.ids[graph.ids], solution.factors, solution.kinds)
        if solution.kinds.n_angles == 0:
            here, there = self._placed(rival, pairs.ids), self._placed(rival, pairs.others)
            factors = evened(here, there, pairs.spans, by_steps.indices)[graph.ids]
            rival = replace(rival, coordinates=factors)
        own, merits = fault(rival), self._merits(pairs.ids, rival, holder)
        most = min(settings.METRIC_MARGIN * held, settings.DEPENDENT_STEPS)
        if own < most and merits[0] > settings.METRIC_MERIT * merits[1]:
            found = Proposal(
                solution.method, solution.n_neighbors, "steps", rival.coordinates, rival.kinds
            )
            self._adopt(rival.ids, judged(found, graph, self._seed, [], can_fail=False), "steps")
            assert self._attempt.findings is not None
            marked = self._attempt.findings.marked(step_dependence=own)
            self._attempt = replace(self._attempt, findings=marked)

    def _adopt(self, ids: Ints, solution: Solution, variant: str = "") -> None:
        attempt, fitted = self._attempt, self._attempt.prepared.fitted_ids
        assert attempt.findings is not None
        own = {
            "method": solution.method,
            "n_neighbors": solution.n_neighbors,
            "variant": variant,
            "score": None,
            "loops": solution.kinds.n_angles,
        }
        solution = replace(
            solution,
            factors=self._placed(self._over(ids, solution.factors, solution.kinds), fitted),
            candidates=[own, *attempt.findings.attributes["candidates"]],
        )
        findings = findings_of(attempt.prepared, [fitted], [solution], self._job.options)
        self._attempt = replace(attempt, findings=findings)
