"""From measures to doubts, and from doubts to the verdict."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from typing import Any

import numpy as np

from ..._util.types import Bools, Floats
from .. import settings
from . import reasons
from .diagnostics import DOUBTFUL, FAILED, TRUSTED, Diagnostics, messages
from .measures import Measures
from .reasons import Doubt

_MOST_REASONS = 3


def doubts_of(
    measures: Measures, overlap: float, known: Sequence[Doubt], is_screened: bool
) -> tuple[list[Doubt], dict[str, float]]:
    """Also the worst value of each measure. `known` are factors with a cause already.

    A factor gets only the first doubt that applies, since later checks would repeat it; and it then
    leaves the checks of pairs, so that it casts no doubt on a sound partner.
    """
    m, doubts, worst = measures, list[Doubt](), dict[str, float]()
    is_sound = ~concerned(known, len(m.extents))
    # Beside a much longer factor, only the shorter can have taken on much of the other.
    is_exposed = m.extents[:, None] < settings.MUCH_LONGER * m.extents

    def check(
        name: str, values: Floats, is_faulty: Bools, reason: str, is_grave: Any = False
    ) -> None:
        pick = np.min if name == "anisotropy" else np.max
        if np.isfinite(value := pick(values)):
            worst[name] = float(value)
        for grave in (True, False):
            if len(factors := np.flatnonzero(is_sound & is_faulty & (is_grave == grave))):
                doubts.append(Doubt(reason, tuple(factors.tolist()), grave))
        is_sound[is_faulty] = False

    def of_pairs(values: Floats) -> Floats:
        return (values * is_exposed * is_sound).max(axis=1)

    limits, weight = settings.LIMITS, settings.AFTER_A_CLEAN_SCREEN if is_screened else 1
    check("redundancy", m.redundancy, m.redundancy > settings.REDUNDANT, reasons.SPARE, True)
    check("filling", m.filling, m.filling > settings.MOST_IN_A_HOLE, reasons.NO_HOLE)
    check("branching", m.branching, m.branching > limits["branching"], reasons.BRANCHES)
    folding = np.full(
        len(is_sound), overlap * np.exp(-((m.blur.max() / settings.BLUR_OF_OVERLAP) ** 2))
    )
    is_unexplained = is_sound.all() and m.leftover.max() <= limits["leftover"]
    check("folding", folding, (folding > limits["folding"]) & is_unexplained, reasons.BRANCHES)
    forking = m.forking * (not is_screened) * (m.blur <= settings.DROWNED)  # A ball has no arms.
    check("forking", forking, forking > limits["forking"], reasons.BRANCHES)
    blur = weight * m.blur
    check("blur", blur, blur > limits["blur"], reasons.BLURRED, blur > settings.DROWNED)
    check("seam", m.seam, m.seam > settings.MOST_ON_A_SEAM, reasons.TORN)
    check("leftover", m.leftover, m.leftover > limits["leftover"], reasons.LEFTOVER)
    tied = weight * of_pairs(m.dependence)
    check("association", tied, tied > limits["association"], reasons.DEPENDENT)
    skewed = weight * of_pairs(m.shear)
    check("obliquity", skewed, skewed > limits["obliquity"], reasons.SHEARED)
    least = np.where(is_exposed & is_exposed.T & is_sound, m.anisotropy, np.inf).min(axis=1)
    check("anisotropy", least, least < limits["anisotropy"], reasons.ROUND)
    return doubts, worst


def unrepeated(recurrence: Floats) -> Iterator[Doubt]:
    if len(factors := np.flatnonzero(recurrence < settings.LIMITS["recurrence"])):
        yield Doubt(reasons.UNREPEATED, tuple(factors.tolist()))


def concerned(doubts: Sequence[Doubt], d: int) -> Bools:
    is_named = np.zeros(d, bool)
    for doubt in doubts:
        is_named[slice(None) if doubt.factors is None else list(doubt.factors)] = True
    return is_named


def conclude(doubts: Sequence[Doubt], d: int, measurements: dict[str, float | None]) -> Diagnostics:
    """The doubts are in order, the cause first."""
    is_failed = concerned([doubt for doubt in doubts if doubt.grave], d)
    factors = np.where(
        is_failed, FAILED, np.where(concerned(doubts, d), DOUBTFUL, TRUSTED)
    ).tolist()
    verdict = FAILED if FAILED in factors and TRUSTED not in factors else DOUBTFUL
    merged: dict[str, Doubt] = {}
    for doubt in doubts:
        first = merged.get(doubt.reason, doubt)
        both = tuple(np.flatnonzero(concerned([first, doubt], d)).tolist())
        pieces = tuple(sorted({*first.pieces, *doubt.pieces}))
        merged[doubt.reason] = first._replace(factors=both, pieces=pieces)
    worded: list[str] = [reasons.worded(doubt, d) for doubt in merged.values()]
    return Diagnostics(
        verdict if doubts else TRUSTED, worded[:_MOST_REASONS], measurements, tuple(factors)
    )


def with_hint(diagnostics: Diagnostics, hint: str) -> Diagnostics:
    """It takes the last place among the reasons."""
    return replace(diagnostics, reasons=[*messages(diagnostics)[: _MOST_REASONS - 1], hint])


def with_advice(diagnostics: Diagnostics, advice: dict[str, Any]) -> Diagnostics:
    return with_hint(
        replace(diagnostics, reasons=messages(diagnostics), advice=advice), reasons.tried(advice)
    )


def causes(diagnostics: Diagnostics) -> list[str]:
    """The reasons, for a page that shows the advice by itself."""
    advised = diagnostics.advice and str(reasons.tried(diagnostics.advice))
    return [reason for reason in messages(diagnostics) if reason != advised]


def with_coverage(sampled: Diagnostics, n_unsampled: int, n_uncovered: int) -> Diagnostics:
    """The verdict on all rows, from that on a sample and from how many others lie far from it."""
    share = n_uncovered / n_unsampled if n_unsampled else None
    measurements = {**sampled.measurements, "uncovered_share": share}
    measured = replace(sampled, reasons=messages(sampled), measurements=measurements)
    tolerated = settings.MOST_UNCOVERED * n_unsampled
    if share is None or n_uncovered <= tolerated + settings.UNCOVERED_BY_CHANCE * tolerated**0.5:
        return measured
    verdict, *factors = (
        DOUBTFUL if own == TRUSTED else own for own in (sampled.verdict, *sampled.factors)
    )
    doubted = replace(measured, verdict=verdict, reasons=messages(sampled), factors=tuple(factors))
    return with_hint(doubted, reasons.uncovered(n_unsampled, share))
