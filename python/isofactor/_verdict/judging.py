"""From each factor's confidence to the verdict and its reasons."""

from dataclasses import replace
from typing import Any

import numpy as np

from .._util.types import Floats
from . import reasons
from .confidence import FAILED_BELOW, TRUSTED_FROM, Evidence
from .diagnostics import DOUBTFUL, FAILED, TRUSTED, Diagnostics, messages
from .reasons import Cause, Reason

_MOST_REASONS = 3
# The share of unsampled rows that may lie far from the sample. Gaussian tails leave half of it.
_MOST_UNCOVERED = 0.01


def conclude(
    evidence: dict[tuple[int, ...], Evidence], advice: dict[str, Any] | None, hint: str | None
) -> Diagnostics:
    """The evidence is of each fit, by its pieces. Advice, or else the hint, is the last reason."""
    confidence = np.min([own.confidence for own in evidence.values()], axis=0)
    subjects: dict[Cause, tuple[set[int], set[int]]] = {}
    for pieces, own in evidence.items():
        for j, cause in _causes(own):
            subjects.setdefault(cause, (set(), set()))[0].update(pieces * (len(evidence) > 1))
            subjects[cause][1].add(j)
    worded: list[str] = [
        reasons.worded(cause, sorted(pieces), sorted(factors), len(confidence))
        for cause, (pieces, factors) in subjects.items()
    ]
    last = reasons.tried(advice) if advice else hint
    if worded and last:
        worded[_MOST_REASONS - 1 :] = [last]
    worst = min(evidence.values(), key=lambda own: own.confidence.min())
    measurements: dict[str, float | None] = {"n_points": worst.n_rows, "n_factors": len(confidence)}
    measurements |= {name: float(values.max()) for name, values in worst.measures.items()}
    return _diagnostics(confidence, worded[:_MOST_REASONS], measurements, advice)


def causes(diagnostics: Diagnostics) -> list[str]:
    """The reasons, for a page that shows the advice by itself."""
    advised = diagnostics.advice and str(reasons.tried(diagnostics.advice))
    return [reason for reason in messages(diagnostics) if reason != advised]


def with_coverage(sampled: Diagnostics, n_unsampled: int, n_uncovered: int) -> Diagnostics:
    """The verdict on all rows, from that on a sample and from how many others lie far from it."""
    share = n_uncovered / n_unsampled if n_unsampled else None
    measurements = {**sampled.measurements, "uncovered_share": share}
    tolerated = _MOST_UNCOVERED * n_unsampled
    if share is None or n_uncovered <= tolerated + 3 * tolerated**0.5:
        return replace(sampled, reasons=messages(sampled), measurements=measurements)
    confidence = np.minimum(np.array(sampled.confidence), TRUSTED_FROM) * (1 - share)
    said = [*messages(sampled)[: _MOST_REASONS - 1], reasons.uncovered(n_unsampled, share)]
    return _diagnostics(
        np.maximum(confidence, FAILED_BELOW * (sampled.verdict != FAILED)),
        said,
        measurements,
        sampled.advice,
    )


def _causes(evidence: Evidence) -> list[tuple[int, Cause]]:
    """Each factor's first cause comes before any second one."""
    each, noisy = evidence.causes, {Reason.BLURRED, Reason.ROUGH, Reason.UNEXPLAINED, Reason.NOISE}
    if evidence.confidence.max() < FAILED_BELOW and all(own[0].reason in noisy for own in each):
        return [(j, Cause(Reason.NOISE)) for j in range(len(each))]
    return [(j, own[at]) for at in range(2) for j, own in enumerate(each) if at < len(own)]


def _diagnostics(
    confidence: Floats,
    said: list[str],
    measurements: dict[str, float | None],
    advice: dict[str, Any] | None,
) -> Diagnostics:
    factors = tuple(
        TRUSTED if own >= TRUSTED_FROM else DOUBTFUL if own >= FAILED_BELOW else FAILED
        for own in confidence
    )
    verdict = DOUBTFUL if TRUSTED in factors or FAILED not in factors else FAILED
    verdict = TRUSTED if set(factors) == {TRUSTED} else verdict
    return Diagnostics(verdict, said, measurements, factors, advice, tuple(confidence.tolist()))
