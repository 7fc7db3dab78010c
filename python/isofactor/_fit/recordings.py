"""Which uses of time are tried: lags, smoothing, slow features and the metric of the steps."""

from collections.abc import Callable
from contextlib import suppress
from dataclasses import replace

import numpy as np

from .._auto import settings
from .._util.timeline import Timeline
from .._views.catalogue import ALTERNATIVES
from .._views.entries import entries_of
from .._views.time import Lags, Smoothed
from .._views.time.directions import Directions
from .attempt import Attempt, Job
from .prepare import DisconnectedError
from .stepping import Stepping

Settle = Callable[[Job], tuple[Attempt, str]]

_COUNTS = "The values are counts in time order, whose noise a square root evens out."
_FILTERED = "The rows were mixed with their neighbours in time, so no other view was tried."
# Larger counts have so little noise for their size that the race of views can judge them.
_SMALL_COUNT = 10


def best_in_time(job: Job, settle: Settle) -> tuple[Attempt, str]:
    """`settle` gives the best attempt that ignores time, and why its view won."""
    options, line = job.options, Timeline.of(job.beside)
    if options.lags != 0:
        views, viewed = job.views.extended([Lags(options.lags)], job.samples, job.beside)
        if views is not job.views:
            lagged = replace(job, samples=viewed, views=views, options=options.in_one_view())
            return Stepping(lagged, settle(lagged)[0], line).judged(), _FILTERED
    job.progress("looking at the order in time")
    found = Directions.of(job.samples, line, job.beside)
    if found.n_slow == 0:
        return settle(job)
    is_free = options.chooses and job.neighbors is None
    smoothed = _smoothed(job, found, line, settle) if is_free and options.filters else None
    job, attempt, reason = smoothed or (job, *settle(job))
    stepping = Stepping(job, attempt, line)
    if is_free:
        stepping.improve()
    return stepping.judged(), reason


def _smoothed(
    job: Job, found: Directions, line: Timeline, settle: Settle
) -> tuple[Job, Attempt, str] | None:
    """None if there is no noise to remove, or if the rows as they are give the better fit."""
    options, beside = job.options, job.beside
    some = entries_of(job.samples.take(found.line.rows[: settings.GATE_ROWS]))
    are_counts = bool(some.size and (some >= 0).all() and (some == some.round()).all())
    views, viewed = job.views, job.samples
    takes_roots = are_counts and options.chooses_view and np.median(some) < _SMALL_COUNT
    if takes_roots := takes_roots and job.samples.values.min() >= 0:
        views, viewed = views.extended([ALTERNATIVES["sqrt"]], viewed, beside.silent())
        found = Directions.of(viewed, line, beside)
    fewest = options.fewest_factors(viewed.width) + (options.n_angles or 0)
    view = Smoothed.of(found, fewest, are_counts, beside.threads)
    if view is None:
        return None
    job.progress("smoothing in time")
    is_settled = takes_roots or view.axes.size > 0
    smooth = replace(
        job,
        samples=view.apply(viewed, beside),
        views=replace(views, views=(*views.views, view)),
        options=options.in_one_view() if is_settled else options,
    )
    try:
        attempt, reason = settle(smooth)
    except DisconnectedError:  # Noise may have been all that joined them.
        return None
    assert attempt.findings is not None
    if attempt.findings.verdict != "trusted" and not are_counts and _is_trusted_as_it_is(job):
        return None
    if takes_roots:
        return smooth, replace(attempt, view="sqrt"), _COUNTS
    return smooth, attempt, _FILTERED if is_settled else reason


def _is_trusted_as_it_is(job: Job) -> bool:
    """A factor that is white and Gaussian passes for noise, until the fit misses it."""
    findings = None
    with suppress(DisconnectedError):
        findings = job.searched(job.prepared_in("raw")).findings
    return findings is not None and findings.verdict == "trusted"
