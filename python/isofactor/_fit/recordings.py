"""Which uses of time are tried: lags, smoothing, slow features and the metric of the steps."""

from collections.abc import Callable
from contextlib import suppress
from dataclasses import replace

import numpy as np

from .._auto import settings
from .._numerics.matrix import SampleMatrix
from .._util.errors import InputError
from .._util.messages import Setting
from .._util.timeline import Timeline
from .._util.types import Ints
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
    if options.lags != 0 and job.neighbors is not None:
        why = " changes which rows are neighbours, so it cannot go with "
        raise InputError(Setting("lags"), why, Setting("neighbors"), ".")
    if options.lags != 0:
        views, viewed = job.views.extended([Lags(options.lags)], job.samples, job.beside)
        if views is not job.views:
            lagged = replace(job, samples=viewed, views=views, options=options.in_one_view())
            return Stepping(lagged, settle(lagged)[0], line).judged(), _FILTERED
    job.progress("looking at the order in time")
    found = Directions.of(job.samples, line, job.beside)
    if found.n_slow == 0:
        return settle(job)
    is_free = job.neighbors is None
    smoothed = _smoothed(job, found, line, settle) if is_free and options.filters else None
    job, attempt, reason = smoothed or (job, *settle(job))
    stepping = Stepping(job, attempt, line)
    if is_free:
        stepping.improve()
    return stepping.judged(), reason


def _smoothed(
    job: Job, found: Directions, line: Timeline, settle: Settle
) -> tuple[Job, Attempt, str] | None:
    """None if there is no noise to remove. The rows as they are may still give the better fit."""
    options, beside = job.options, job.beside
    are_counts = _are_small_counts(job.samples, found.line.rows[: settings.GATE_ROWS])
    views, viewed = job.views, job.samples
    if takes_roots := are_counts and options.chooses_view:
        views, viewed = views.extended([ALTERNATIVES["sqrt"]], viewed, beside.silent())
        found = Directions.of(viewed, line, beside)
    fewest = options.fewest_factors(viewed.width) + (options.n_angles or 0)
    view = Smoothed.of(found, fewest, are_counts, beside.threads)
    if view is None:
        return None
    job.progress("smoothing in time")
    is_settled = takes_roots or not view.keeps_columns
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
    if not (_is_trusted(attempt) or are_counts):
        # A factor that is white and Gaussian passes for noise, until the fit misses it. And
        # transport needs the frames whole.
        with suppress(DisconnectedError):
            plain, why = settle(job)
            if _is_trusted(plain) or plain.view == "transport":
                return job, plain, why
    if takes_roots:
        return smooth, replace(attempt, view="sqrt"), _COUNTS
    return smooth, attempt, _FILTERED if is_settled else reason


def _are_small_counts(samples: SampleMatrix, rows: Ints) -> bool:
    """The whole numbers of an image are none, however dark it is."""
    some = entries_of(samples.take(rows))
    are_whole = len(samples.sample_shape) == 1 and some.size and (some == some.round()).all()
    return bool(are_whole and np.median(some) < _SMALL_COUNT and samples.values.min() >= 0)


def _is_trusted(attempt: Attempt) -> bool:
    return attempt.findings is not None and attempt.findings.verdict == "trusted"
