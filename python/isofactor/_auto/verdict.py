"""Turns measurements into a verdict, with reasons that say what to try."""

from collections.abc import Iterator
from dataclasses import asdict, dataclass
from typing import NamedTuple

from .evidence import Evidence

VERDICTS = ("trusted", "doubtful", "failed")
_FEWEST_POINTS = 50
# The tails of Gaussian factors alone leave about half of this uncovered.
_TOLERABLY_UNCOVERED = 0.01


class VerdictWarning(UserWarning):
    """The factors were found, but the data do not show that they are the true ones."""


@dataclass(frozen=True)
class Diagnostics:
    """Whether a fit can be trusted, and why not.

    Attributes
    ----------
    verdict : {"trusted", "doubtful", "failed"}
    reasons : list of str
        A sentence or two for each check that did not pass, gravest first. Empty if trusted.
    measurements : dict
        The figures that the checks looked at; of the worst piece, if there are several.
    """

    verdict: str
    reasons: list[str]
    measurements: dict[str, float | None]

    def __str__(self) -> str:
        return " ".join([f"The verdict is {self.verdict}.", *self.reasons])


class Doubt(NamedTuple):
    grave: bool
    reason: str


def judge(evidence: Evidence) -> Diagnostics:
    found = list(_of_the_sampling(evidence))
    # With the wrong number of factors, or none at all, the later checks would only repeat it.
    if not any(doubt.grave for doubt in found):
        found += [*_of_the_map(evidence), *_of_the_factors(evidence)]
    found.sort(key=lambda doubt: not doubt.grave)
    verdict = "trusted" if not found else "failed" if found[0].grave else "doubtful"
    return Diagnostics(verdict, [doubt.reason for doubt in found], asdict(evidence))


def combine(pieces: list[Diagnostics]) -> Diagnostics:
    if len(pieces) == 1:
        return pieces[0]
    worst = max(pieces, key=lambda piece: VERDICTS.index(piece.verdict))
    concerned: dict[str, list[str]] = {}
    for number, piece in enumerate(pieces):
        for reason in piece.reasons:
            concerned.setdefault(reason, []).append(str(number))
    reasons = [
        f"Piece{'s' * (len(numbers) > 1)} {', '.join(numbers)}: {reason}"
        for reason, numbers in concerned.items()
    ]
    return Diagnostics(worst.verdict, reasons, worst.measurements)


def with_coverage(sampled: Diagnostics, n_unsampled: int, n_uncovered: int) -> Diagnostics:
    """The verdict on all rows, from that on a sample and from how many others lie far from it."""
    share = n_uncovered / n_unsampled if n_unsampled else None
    measurements = {**sampled.measurements, "uncovered_share": share}
    # Three standard deviations of the count, so that a few rows beside the sample prove nothing.
    tolerated = _TOLERABLY_UNCOVERED * n_unsampled
    if n_uncovered <= tolerated + 3 * tolerated**0.5:
        return Diagnostics(sampled.verdict, sampled.reasons, measurements)
    reason = (
        f"The sample does not cover the data: of the {n_unsampled:,} rows outside it, {share:.1%} "
        "lie far from all that were fitted, so their factors mean little. They are marked in "
        "outliers_. If they are not faults, raise sample_size or fit them alone."
    )
    verdict = "failed" if sampled.verdict == "failed" else "doubtful"
    return Diagnostics(verdict, [*sampled.reasons, reason], measurements)


def _of_the_sampling(e: Evidence) -> Iterator[Doubt]:
    if e.n_points < _FEWEST_POINTS:
        yield Doubt(
            False,
            f"{e.n_points} distinct samples are too few to check the factors. Collect at least "
            f"{_FEWEST_POINTS}, and several hundred for two factors or more. If the samples are "
            "in the columns, transpose the table.",
        )
    if e.detached_share > 0.1:
        yield Doubt(
            False,
            f"The samples nearly fall into separate groups ({e.detached_share:.0%} are barely "
            "linked to the rest), so a factor may only tell the groups apart. Fit each group "
            'alone: try n_neighbors=10 with pieces="each".',
        )
    fills_space = e.local_dimension >= e.n_factors + 4
    is_noise = e.n_points >= _FEWEST_POINTS and (
        e.roughness > 0.95
        or (e.roughness > 0.6 and e.overlap > 0.3)
        or (fills_space and (e.roughness > 0.45 or e.overlap > 0.1))
    )
    if is_noise:
        yield Doubt(
            True,
            "The factors explain little of what varies, as happens with pure noise. Remove "
            "uninformative features, normalise the rest, or collect more samples.",
        )
    if e.dimension_margin > 0.4:
        yield Doubt(
            e.local_dimension < e.n_factors or e.overlap > 0.3,
            f"The data look {e.local_dimension}-dimensional; try n_components={e.local_dimension}.",
        )


def _of_the_map(e: Evidence) -> Iterator[Doubt]:
    if e.overlap > 0.015:
        shape = (
            "The curve may branch, or there"
            if e.n_factors == 1
            else "The sheet may fold over, or there"
        )
        yield Doubt(
            e.overlap > 0.3,
            f"Some very different samples get the same factors. {shape} may be another factor: try "
            f"n_components={e.n_factors + 1}, or fit each branch or cell type alone.",
        )
    if e.tearing > 0.1 or e.roughness > 0.45:
        yield Doubt(
            False,
            "Some similar samples get very different factors: the data pass close to themselves, "
            "or a factor is too small to follow. Sample more densely, or ask for fewer factors.",
        )
    # Small patches understate real noise, which shows in the misfit, and overstate curvature.
    if e.noise > (0.14 if e.misfit > 0.42 else 0.2):
        yield Doubt(
            False,
            "The weakest factor barely stands out from the noise or from the gaps between samples. "
            "Collect more samples, reduce the noise, or ask for fewer factors.",
        )
    if e.n_factors > 1 and (e.shear > _shear_allowance(e) or e.stretch > _stretch_allowance(e)):
        yield Doubt(
            False,
            "The data are not a flat sheet with the factors at right angles: the surface is "
            "curved or thinly sampled, or the factors act on the same features or are "
            "correlated. Try more samples, a narrower range of them, or a log or standard "
            "scaling of the features.",
        )


def _of_the_factors(e: Evidence) -> Iterator[Doubt]:
    if e.dependence > _dependence_allowance(e):
        yield Doubt(
            e.dependence > 0.8,
            "The factors are not independent: some combinations of them are rare or missing, or "
            "the sheet is unevenly stretched. Read them as coordinates, not as separate causes; to "
            "separate them, sample all combinations evenly, or a narrower range.",
        )
    if e.rotation_contrast is not None and e.rotation_contrast < _contrast_allowance(e):
        yield Doubt(
            False,
            "Two or more factors look Gaussian, so the data do not fix their rotation: any "
            "mixture of them fits as well. Rely on the space that they span, or orient them with "
            "a known covariate.",
        )
    if e.agreement is not None and e.agreement < 0.96:
        yield Doubt(
            False,
            f"No second method found the same factors (the closest agrees at {e.agreement:.2f}). "
            "Collect more samples, or check the factors against something that you know.",
        )


# The allowances are what sampling and noise alone gave on flat sheets with independent factors.


def _shear_allowance(e: Evidence) -> float:
    return 0.035 + 2 / e.n_points**0.5 + 0.4 * e.noise + 0.15 * max(e.misfit - 0.4, 0)


def _stretch_allowance(e: Evidence) -> float:
    return 0.04 + 1 / e.n_points**0.5 + 0.4 * e.noise + 0.25 * max(e.misfit - 0.3, 0)


def _dependence_allowance(e: Evidence) -> float:
    """Noise blurs the edges of the data, which the ranks then read as dependence."""
    return 0.14 + 1.5 / e.n_points**0.5 + e.noise + 0.7 * max(e.misfit - 0.35, 0)


def _contrast_allowance(e: Evidence) -> float:
    """Gaussian factors that an embedding has distorted gain a little contrast."""
    return max(0.17, 4 / e.n_points**0.5) + 0.4 * e.dependence
