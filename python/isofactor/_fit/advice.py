"""Other settings, which are tried on a sample before they are advised."""

from collections.abc import Iterator
from typing import Any

from .._util import _core
from .._util.errors import InputError
from .._verdict.confidence import REASONS
from .._verdict.reasons import Cause, Reason
from .frame import Frame
from .problem import Problem
from .result import Findings
from .select import EXACT, TIERS
from .space import PROBE
from .whole import fit_whole


def advice_on(problem: Problem, findings: Findings) -> dict[str, Any] | None:
    """Advice leads to a settled fit, so it cannot lead in a circle."""
    if len(findings.interpolators) > 1 or problem.neighbors is not None:
        return None
    [evidence], frame = findings.evidence.values(), findings.frame
    if spare := sum(list(own) == [Cause(Reason.SPARE)] for own in evidence.errors):
        return {"n_components": len(evidence.errors) - spare}  # That fit was made on all rows.
    for advice, settings, source in _worth_trying(problem, findings):
        problem.beside.progress("trying other settings")
        trial = problem.like(source.rows(source.first(PROBE), settings["chooses_view"]), **settings)
        try:
            found = fit_whole(trial, TIERS if trial.options.chooses_view else EXACT)
        except (InputError, _core.ConvergenceError):  # So few rows cannot be fitted that way.
            continue
        count = len(found.interpolators[0].kinds)
        if found.is_settled and "n_components" not in advice:
            return advice
        if found.is_settled and count != frame.prepared.d:
            return {"n_components": count}
    return None


def _worth_trying(
    problem: Problem, findings: Findings
) -> Iterator[tuple[dict[str, Any], dict[str, Any], Frame]]:
    """Advice, its `FitOptions` and the frame to try it in. Each costs a fit, so needs evidence."""
    options, frame, [evidence] = problem.options, findings.frame, findings.evidence.values()
    sample, d = frame.sample(evidence.n_rows), len(evidence.causes)
    causes, same = {own.reason for each in evidence.causes for own in each}, {"chooses_view": False}
    # A settled factor can be too faint for patches to see.
    is_miscounted = (
        sample.dimension > d or (sample.dimension < d and not evidence.is_settled)
    ) and not sample.is_diffuse(sample.dimension)
    if not options.counts_factors and (is_miscounted or Reason.LEFTOVER in causes):
        yield {"n_components": "auto"}, same | {"n_components": "auto"}, frame
        if is_miscounted and sample.dimension > d and frame is not problem.home:
            more = {"n_components": sample.dimension}  # Too few can have chosen a wrong view.
            yield more, same | more, problem.home
    if not causes & set(REASONS.values()):  # No other fit mends a clock or a gain.
        return
    if not options.is_free:
        freed = {"method": "auto", "n_neighbors": "auto"}
        yield freed, same | freed | {"method": None}, frame
    if options.n_angles is not None and not sample.is_diffuse(d):
        yield {"periodic": "auto"}, same | {"n_angles": None}, frame
    if options.is_declared_raw and options.chooses:
        yield {"view": "auto"}, {"chooses_view": True}, frame
