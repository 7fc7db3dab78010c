"""The one path from a matrix and options to a result. Every nonlinear estimator takes it."""

from typing import Any

from .._auto.verdict import Diagnostics
from .._mapping.draft import Draft, LazyMap, RowMap
from .._numerics.backend import Backend
from .._numerics.matrix import SampleMatrix
from .._util.beside import Beside
from .._util.progress import Progress
from .._util.types import Floats
from .._views.chain import ViewChain
from .._views.precomputed import ClassicalScaling
from .aligning import AligningJob
from .attempt import Attempt, Job
from .choice import best_attempt
from .images import advised
from .options import FitOptions
from .publish import publish
from .recordings import best_in_time
from .result import FitResult, ViewChoice
from .reviewing import review
from .trials import Trials


def fit(
    samples: SampleMatrix,
    options: FitOptions,
    beside: Beside,
    backend: Backend,
    progress: Progress,
    neighbors: Any = None,
    off_axes: Floats | None = None,
) -> FitResult:
    """If the samples are a projection already, `off_axes` is what it left out of each."""
    views, viewed = ViewChain(samples.sample_shape).extended(options.views, samples, beside)
    kind = AligningJob if options.pieces == "align" else Job
    job = kind(viewed, views, options, beside, backend, progress, neighbors, off_axes)
    best, reason = _settled(job) if beside.times is None else best_in_time(job, _settled)
    assert best.findings is not None
    beside.notices.extend(best.notices)

    # Columns that are a projection, or distances, are none that the user could name.
    given = samples if off_axes is None and best.views.find(ClassicalScaling) is None else None
    diagnostics = _verdict(job, best, given) if options.unmixes else None

    progress("preparing the model")
    originals = best.views.originals(samples, beside.silent())
    row_map: Draft | RowMap
    placement, row_map = publish(best.prepared, best.findings, originals, backend.threads)
    if options.scores_rows:
        row_map = LazyMap.of(row_map, backend.threads).get(backend.threads)
        scores = row_map.score(best.prepared.samples, backend.threads)
        placement = placement._replace(scores=scores)
    choice = ViewChoice(best.view, reason if options.chooses_view else "")
    return FitResult(best.views, placement, row_map, best.findings, choice, diagnostics)


def _settled(job: Job) -> tuple[Attempt, str]:
    return best_attempt(job, job.searched(job.prepared_in("raw")))


def _verdict(job: Job, best: Attempt, given: SampleMatrix | None) -> Diagnostics:
    job.progress("checking the factors")
    trials = Trials(job, best, _settled)
    diagnostics = review(job, best, given, trials.refit)
    return (
        diagnostics
        if diagnostics.verdict == "trusted"
        else advised(best, trials.advised(diagnostics))
    )
