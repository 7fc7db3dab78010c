"""Fits of a part of the rows: to see factors come back, and to try advice before it is given."""

from collections.abc import Callable, Iterator
from dataclasses import replace
from typing import Any

import numpy as np

from .._auto import settings
from .._auto.pieces import has_repeats
from .._auto.verdict import Diagnostics, messages, reasons
from .._auto.verdict.judging import with_advice
from .._mapping.kinds import Kinds
from .._numerics.matrix import SampleMatrix
from .._util import _core
from .._util.beside import Beside
from .._util.errors import InputError
from .._util.subsets import random_subset
from .._util.timeline import Timeline
from .._util.types import Floats, Ints
from .._views.chain import ViewChain
from .aligning import AligningJob
from .attempt import Attempt, Job
from .options import FitOptions
from .reviewing import review
from .stepping import Stepping


class Trials:
    def __init__(
        self, job: Job, best: Attempt, settle: Callable[[Job], tuple[Attempt, str]]
    ) -> None:
        """`settle` is the whole choice among views."""
        self._job, self._best, self._settle = job, best, settle

    def refit(
        self, samples: SampleMatrix, ids: Ints | None, d: int
    ) -> tuple[Ints, Floats, Kinds] | None:
        """With `ids`, the rows keep their times."""
        options = replace(self._job.options, n_components=d, pieces="raise")
        job = self._job_of(samples, options.in_one_view())
        attempt = self._attempt(job)
        if attempt is not None and attempt.findings is not None and ids is not None:
            stepping = Stepping(job, attempt, Timeline.of(self._job.beside.take(ids)))
            stepping.improve()
            attempt = stepping.judged()
        if attempt is None or attempt.findings is None:
            return None
        known = attempt.findings.interpolators[0]
        return known.ids, known.coordinates, known.kinds

    def advised(self, diagnostics: Diagnostics) -> Diagnostics:
        """Advice leads from settings that a sample does not trust to ones that it does.

        All settings get the same rows, so following it cannot lead in a circle.
        """
        findings = self._best.findings
        assert findings is not None
        if spare := findings.subjects[0].spare:  # The smaller fit was made on all rows already.
            fewer = len(diagnostics.factors) - len(spare)
            is_better = diagnostics.factors.count("trusted") == fewer
            return with_advice(diagnostics, {"n_components": fewer}) if is_better else diagnostics
        for advice, options in self._candidates(diagnostics):
            self._job.progress("trying other settings")
            if self._is_trusted(options):
                is_better = not self._is_trusted(self._job.options.in_one_view())
                return with_advice(diagnostics, advice) if is_better else diagnostics
        return diagnostics

    def _candidates(self, diagnostics: Diagnostics) -> Iterator[tuple[dict[str, Any], FitOptions]]:
        """Only what some evidence points to, since each costs a fit."""
        findings, options = self._best.findings, self._job.options.in_one_view()
        assert findings is not None
        assert findings.screen is not None
        said, seen = " ".join(messages(diagnostics)), findings.screen.measurements
        is_whole = len(findings.interpolators) == 1 and self._job.neighbors is None
        if not is_whole or (seen["n_points"] or 0) < settings.FEWEST_POINTS:
            return
        count, d = findings.screen.count, len(diagnostics.factors)
        if count is None and (seen.get("dimension_margin") or 0) > settings.MOST_DIMENSION_MARGIN:
            count = int(seen["local_dimension"] or d)
            count = count if abs(count - d) <= settings.FURTHEST_ADVISED else None
        if count not in (None, d) and not options.counts_factors:
            yield {"n_components": count}, replace(options, n_components=count)
        if options.method is not None or not options.chooses_k:
            freed = replace(options, method=None, n_neighbors="auto")
            yield {"method": "auto", "n_neighbors": "auto"}, freed
        if reasons.NO_LOOP in said or (options.n_angles and reasons.COARSE not in said):
            yield {"periodic": "auto"}, replace(options, n_angles=None)
        if options.pieces == "raise" and (reasons.GROUPS in said or self._has_few_pieces(said)):
            yield {"pieces": "align"}, replace(options, pieces="align")
        if options.is_declared_raw and options.chooses:
            yield {"view": "auto"}, replace(options, chooses_view=True)

    def _has_few_pieces(self, said: str) -> bool:
        """Many clumps are repeated readings, which share no factors."""
        pieces = self._best.prepared.pieces
        return reasons.BRIDGED in said and not has_repeats(pieces, self._job.options.seed)

    def _is_trusted(self, options: FitOptions) -> bool:
        samples = self._best.prepared.samples
        ids = np.sort(random_subset(len(samples), settings.TRIAL_ROWS, options.seed))
        job = self._job_of(samples.take(ids), options)
        attempt = self._attempt(job)
        if attempt is None or attempt.findings is None or attempt.findings.verdict != "trusted":
            return False
        return review(job, attempt, job.samples, None).verdict == "trusted"

    def _job_of(self, samples: SampleMatrix, options: FitOptions) -> Job:
        job, kind = self._job, AligningJob if options.pieces == "align" else Job
        beside, views = Beside(job.backend.threads, options.seed), ViewChain(samples.sample_shape)
        options = replace(options, views=(), lags=0, feature_names=None)
        return kind(samples, views, options, beside, job.backend, lambda step: None, None, None)

    def _attempt(self, job: Job) -> Attempt | None:
        """None if so few rows cannot be fitted, which counts against what is being tried."""
        try:
            if job.options.chooses_view:
                return self._settle(job)[0]
            return job.searched(job.prepared_in("raw"))
        except (InputError, _core.ConvergenceError):
            return None
