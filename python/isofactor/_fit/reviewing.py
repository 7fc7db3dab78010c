"""Gathers the evidence on the winning fit, for the verdict on each of its factors."""

from collections.abc import Callable, Iterator
from dataclasses import replace
from functools import cached_property

import numpy as np
from scipy.stats import jarque_bera

from .._auto import settings
from .._auto.statistics.ties import has_levels
from .._auto.verdict import Diagnostics, culprits, reasons
from .._auto.verdict.judging import concerned, conclude, doubts_of, unrepeated
from .._auto.verdict.measures import Measures
from .._auto.verdict.reasons import Doubt
from .._mapping.kinds import Kinds
from .._numerics.matrix import SampleMatrix
from .._numerics.projection import MOST_AXES, find_projection
from .._util.subsets import random_subset
from .._util.timeline import Timeline
from .._util.types import Floats, Ints
from .attempt import Attempt, Job
from .result import Findings, Subject

# Fits some viewed rows again, given their numbers in the input.
Refit = Callable[[SampleMatrix, Ints | None, int], tuple[Ints, Floats, Kinds] | None]


def review(
    job: Job, attempt: Attempt, given: SampleMatrix | None, refit: Refit | None
) -> Diagnostics:
    """`given` are the user's own columns, if they are at hand. With no `refit` none is made."""
    findings = attempt.findings
    assert findings is not None
    assert findings.screen is not None
    line = None if job.beside.times is None else Timeline.of(job.beside)
    reviews = [_Review(job, attempt, own, line, given, refit) for own in findings.subjects]
    doubts = [
        doubt._replace(pieces=own.subject.pieces * (len(reviews) > 1))
        for own in reviews
        for doubt in own.doubts()
    ]
    if spare := findings.subjects[0].spare:
        doubts.insert(0, Doubt(reasons.SPARE, spare, grave=True))
    doubts = [*findings.unshared, *doubts, *_angles_in_some_pieces(findings)]
    worst = max(reviews, key=lambda own: own.n_doubted).measurements
    d = len(findings.interpolators[0].kinds)
    return conclude(doubts, d, {**worst, **findings.screen.measurements})


def _angles_in_some_pieces(findings: Findings) -> Iterator[Doubt]:
    angles = np.array([own.kinds.periodic for own in findings.interpolators])
    for piece, factor in np.argwhere(
        angles & ~angles.all(axis=0) & (not findings.is_aligned)
    ).tolist():
        yield Doubt(reasons.ANGLE_IN_SOME, (factor,), pieces=(piece,))


class _Review:
    """Of one piece, or of groups that were fitted as one."""

    def __init__(
        self,
        job: Job,
        attempt: Attempt,
        subject: Subject,
        line: Timeline | None,
        given: SampleMatrix | None,
        refit: Refit | None,
    ) -> None:
        self._job, self._attempt, self.subject, self._refit = job, attempt, subject, refit
        self._line, self._given = (line, given) if subject.are_rows else (None, None)
        known, self._seed = subject.known, job.options.seed
        chosen = random_subset(len(known.ids), settings.REVIEWED_ROWS, self._seed)
        d = len(known.kinds) - len(subject.spare)
        self._ids, self._factors = known.ids[chosen], known.coordinates[chosen, :d]
        self._kinds = Kinds(known.kinds[:d])
        self.measurements: dict[str, float] = {}
        self.n_doubted = 0

    def doubts(self) -> list[Doubt]:
        screen, n, d = self.subject.screen, *self._factors.shape
        if n < settings.FEWEST_POINTS:
            return [Doubt(reasons.too_few(n), grave=screen.verdict == "failed")]
        plain = [*self._culprits()]
        measured, self.measurements = doubts_of(
            self._measures(),
            screen.measurements.get("overlap") or 0,
            plain,
            screen.verdict == "trusted",
        )
        doubts, remarks = [*plain, *measured], list(screen.remarks)
        if self._is_noise(doubts):
            self.n_doubted = d
            return [*plain, Doubt(reasons.NOISE, grave=True)]
        remarks = [own for own in remarks if own.reason != reasons.NOISE]
        if causes := [own for own in remarks if own.reason in (reasons.BRIDGED, reasons.NO_LOOP)]:
            doubts[len(plain) : len(plain)] = causes
        elif (screen.measurements.get("detached_share") or 0) > settings.MOST_DETACHED:
            parted = tuple(np.flatnonzero(has_levels(self._factors)).tolist())
            doubts.insert(len(plain), Doubt(reasons.GROUPS, parted or None))
        has_a_cause = concerned(doubts, d)
        doubts += [
            own for own in remarks if not (own.factors and has_a_cause[[*own.factors]].all())
        ]
        if screen.verdict != "trusted" and not (is_doubted := concerned(doubts, d)).all():
            recurrence = np.where(is_doubted, 1, self._recurrence())
            self.measurements["recurrence"] = float(recurrence.min())
            doubts += unrepeated(recurrence)
        self.n_doubted = int(concerned(doubts, d).sum())
        # The search saw no sheet here, so what is in doubt is more than rough.
        has_failed = screen.verdict == "failed"
        return [own._replace(grave=True) if has_failed else own for own in doubts]

    def _is_noise(self, doubts: list[Doubt]) -> bool:
        d, remarks = len(self._kinds), self.subject.screen.remarks
        drowned = [own for own in doubts if own.reason == reasons.BLURRED and own.grave]
        if any(own.reason == reasons.NOISE for own in remarks):
            return bool(concerned(doubts, d).all()) or d == 1
        # As many Gaussian factors as columns, all of a length, are the columns over again.
        is_ball = self._attempt.prepared.samples.width == d and (
            concerned([own for own in doubts if own.reason == reasons.ROUND], d).all()
            or (d == 1 and not self.subject.is_ordered and self._is_gaussian())
        )
        return bool(concerned(drowned, d).all() or is_ball)

    def _is_gaussian(self) -> bool:
        """Of the only column, whose shape is all that could tell it from noise."""
        column = self._attempt.prepared.samples.dense_copy(self._ids)[:, 0].astype(np.float64)
        return bool(jarque_bera(column).pvalue > settings.GAUSSIAN_COLUMN)

    def _culprits(self) -> Iterator[Doubt]:
        some = slice(settings.CULPRIT_ROWS)
        ids, factors, kinds = self._ids[some], self._factors[some], self._kinds
        beside, found = self._job.beside, list[Doubt]()
        if self._given is not None:
            found += culprits.of_columns(
                self._given, ids, factors, kinds, self._job.options.feature_names
            )
        if self._line is not None and self._attempt.findings and beside.times is not None:
            found += culprits.of_the_clock(beside.times.offsets[ids], factors, kinds)
        if beside.batches is not None and self.subject.are_rows:
            found += culprits.of_batches(beside.batches.take(ids), factors, kinds)
        yield from {own.factors: own for own in reversed(found)}.values()

    @cached_property
    def _stretch(self) -> Ints | None:
        if self._line is None or not self.subject.is_ordered:
            return None
        places = np.argsort(np.argsort(self._line.places[self._ids]))
        return places * settings.STRETCHES // len(places)

    def _measures(self) -> Measures:
        samples, d, threads = (
            self.subject.known.samples,
            len(self._kinds),
            self._job.backend.threads,
        )
        ids = self._ids[: max(settings.SURFACE_POINTS, settings.SURFACE_POINTS_PER_FACTOR * d)]
        projection = None
        if samples.is_sparse or samples.width > max(MOST_AXES, settings.TARGETS * d + d * d):
            projection = find_projection(samples, ids, d, self._seed, threads)
        points = (
            samples.dense_copy(ids)
            if projection is None
            else projection.apply(samples, threads, ids)[0].values
        )
        points, is_split = (
            points.astype(np.float64),
            "n_subspaces" in self.subject.screen.measurements,
        )
        measures = Measures.of(
            points - points[0], self._factors, self._kinds, self._stretch, is_split
        )
        if self.subject.step_dependence is None:
            return measures
        # By the steps' metric, right angles are steps that ignore each other.
        return replace(measures, shear=self.subject.step_dependence * (1 - np.eye(d)))

    def _recurrence(self) -> Floats:
        """How well each factor comes back from half of the rows, and half of many columns."""
        d, half = len(self._kinds), np.arange(len(self._ids)) % 2 == 0
        if self._refit is None:
            return np.zeros(d)
        known = self.subject.known
        if self._stretch is not None and self._line is not None:
            length = min(len(known.ids) // settings.STRETCHES, settings.REVIEWED_ROWS // 10) + 1
            places = self._line.stretches(
                length, min(len(self._line) // 2, settings.REVIEWED_ROWS), self._seed
            )
            ids = np.intersect1d(self._line.rows[places], known.ids)
        else:
            ids = np.sort(self._ids[half])
        samples = (self._attempt.prepared.samples if self.subject.are_rows else known.samples).take(
            ids
        )
        if samples.width >= settings.NARROWEST_HALVED:
            columns = np.sort(random_subset(samples.width, samples.width // 2, self._seed))
            kept = samples.values[:, columns]
            samples = SampleMatrix.flat(kept if samples.is_sparse else np.ascontiguousarray(kept))
        self._job.progress("fitting half of the data")
        again = self._refit(samples, ids if self._stretch is not None else None, d)
        if again is None:
            return np.zeros(d)
        rows, factors, kinds = again
        order = np.argsort(known.ids)
        ours = known.coordinates[order[np.searchsorted(known.ids, ids[rows], sorter=order)]]
        # A loop and an open factor never match: one of the two fits has torn or closed it.
        matches = [
            culprits.agreement(ours[:, [j]], factors[:, kinds.periodic == own], own).max(initial=0)
            for j, own in enumerate(self._kinds.periodic)
        ]
        other_method = self.subject.screen.measurements.get("agreement")
        # That figure is for the worst factor, which is taken to be the one that came back worst.
        if other_method is not None:
            matches[np.argmin(matches)] = min(*matches, other_method)
        return np.array(matches)
