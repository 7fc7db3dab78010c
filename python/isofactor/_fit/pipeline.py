"""The one path from a matrix and options to a result. Every nonlinear estimator takes it."""

from dataclasses import replace
from typing import Any

from .._mapping.draft import Draft, LazyMap, RowMap
from .._numerics.backend import Backend
from .._numerics.matrix import SampleMatrix
from .._util.beside import Beside
from .._util.types import Floats
from .._verdict import Diagnostics
from .._verdict.confidence import FAILURE
from .._verdict.culprits import with_culprits
from .._verdict.judging import conclude
from .._verdict.reasons import PIXELS, Cause, Reason
from .._views.alternatives import are_images
from .._views.chain import ViewChain
from .._views.precomputed import ClassicalScaling
from .advice import advice_on
from .doubts import with_doubts
from .groups import find_factors
from .options import FitOptions
from .problem import Problem
from .publish import publish
from .result import Findings, FitResult, ViewChoice
from .whole import embedding_alone


def fit(
    samples: SampleMatrix,
    options: FitOptions,
    beside: Beside,
    backend: Backend,
    neighbors: Any = None,
    off_axes: Floats | None = None,
) -> FitResult:
    """If the samples are a projection already, `off_axes` is what it left out of each."""
    views = ViewChain(samples.sample_shape)
    problem = Problem(samples, views, options, beside, backend, neighbors, off_axes).viewed()
    findings = find_factors(problem) if options.unmixes else embedding_alone(problem)
    frame, threads = findings.frame, backend.threads
    beside.notices.extend(frame.notices)

    # Columns that are a projection, or distances, are none that the user could name.
    given = samples if off_axes is None and frame.views.find(ClassicalScaling) is None else None
    diagnostics = _verdict(problem, findings, given) if options.unmixes else None

    beside.progress("preparing the model")
    row_map: Draft | RowMap
    placement, row_map = publish(findings, frame.views.originals(samples, beside.silent()), threads)
    if options.scores_rows or any(view.hides for view in frame.views.views):
        row_map = LazyMap.of(row_map, threads).get(threads)
        scores = row_map.score(frame.prepared.samples, threads) if options.scores_rows else None
        placement = placement._replace(scores=scores)
        placement = with_doubts(placement, samples, frame.views, row_map, beside)
    choice = ViewChoice(frame.viewing.name, findings.view_reason if options.chooses_view else "")
    attributes, rivals = findings.attributes, findings.rivals
    return FitResult(frame.views, placement, row_map, attributes, choice, diagnostics, rivals)


def _verdict(problem: Problem, findings: Findings, given: SampleMatrix | None) -> Diagnostics:
    problem.beside.progress("checking the factors")
    beside, names = problem.beside, problem.options.feature_names
    evidence = {
        pieces: with_culprits(own, findings.interpolators[pieces[0]], given, names, beside)
        for pieces, own in findings.evidence.items()
    }
    views = findings.frame.views
    are_pixels = views.output_shape == views.input_shape and are_images(views.input_shape)
    advice = advice_on(problem, replace(findings, evidence=evidence))
    for pieces, own in evidence.items() if advice and "n_components" in advice else ():
        spare = range(advice["n_components"], len(own.errors))  # type: ignore[index]
        evidence[pieces] = own.doubted(Cause(Reason.SPARE), spare, FAILURE)
    diagnostics = conclude(evidence, advice, PIXELS if are_pixels else None)
    diagnostics.measurements["n_joined"] = findings.n_joined
    return diagnostics
