"""Turns measurements into a verdict, with reasons that say what to try. Nothing else writes one."""

from collections.abc import Iterator, Sequence
from dataclasses import asdict, dataclass
from typing import Any, NamedTuple

import numpy as np

from .._mapping.kinds import Kinds
from .._util.messages import Message, Setting
from . import settings
from .evidence import Evidence

VERDICTS = ("trusted", "doubtful", "failed")
_TRY_OTHERS = Message(
    "Only one method and neighbourhood were tried, and they may be the cause. Try ",
    Setting("method", "auto"),
    " with ",
    Setting("n_neighbors", "auto"),
    ".",
)
COARSE = (
    "The factors come from a coarse method for noisy or repeated readings, which no exact method "
    "confirmed. Check them against something that you know."
)
BRIDGED = Message(
    "The samples fall into clumps or groups, which were joined across their gaps. If the groups "
    "are unrelated, fit each alone with ",
    Setting("pieces", "each"),
    ".",
)
NO_LOOP = Message(
    "The samples do not show as many closed loops as ",
    Setting("periodic"),
    " declares, so an angle may join two ends that do not meet.",
)
_TRY_A_NETWORK = Message(
    "If these are photographs, distances between their pixels may follow the light and the "
    "background. Try ",
    Setting("view", "dinov2"),
    ", which downloads a pretrained network of 88 MB and compares its features.",
)
_OFF_THE_LOOP = "Some samples lie off its loop, which may be a coil that nearly closes."
_OFF_THE_CURVE = "Some samples lie off its curve, which may branch, or hide a weaker factor."
_DEPENDENT = (
    "The factors are not independent: some combinations are rare or missing, or a faint factor "
    "takes on some of the stronger ones."
)
_NOT_A_SHEET = "Their subspace is no plain sheet: it may fold, branch or hold another factor."
LEFT_OUT = Message(
    "A direction that is about as strong as some factors was left out, as Gaussian noise or for "
    "lack of room. If it is a factor, raise ",
    Setting("n_components"),
    ".",
)
MAY_BE_NOISE = Message(
    "The weakest factor is faint and Gaussian, as noise is. Try a lower ",
    Setting("n_components"),
    ".",
)
_GAUSSIAN = (
    "Two or more factors look Gaussian, so the data do not fix their rotation: any mixture of them "
    "fits as well. Rely on the space that they span, or orient them with a known covariate."
)
UNMIXED = (
    "Each factor is simply one column: the columns are independent already, as those of pure noise "
    "are."
)
PEELED_AFTER_FAILURE = (
    "The faintest factors were peeled off after a fit of all together had failed. Check them "
    "against something that you know."
)


class VerdictWarning(UserWarning):
    """The factors were found, but the data do not show that they are the true ones.

    Examples
    --------
    >>> import warnings
    >>> import numpy as np
    >>> import isofactor as iso
    >>> noise = np.random.default_rng(0).normal(size=(300, 20))
    >>> with warnings.catch_warnings():
    ...     warnings.simplefilter("ignore", iso.VerdictWarning)
    ...     iso.Disentangler("auto").fit(noise).diagnostics_.verdict
    'failed'
    """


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
    factors : tuple of str
        A verdict for each factor, in the order of `embedding_`.
    advice : dict or None
        Settings of `Disentangler` that were tried on a sample of the rows, and did better.

    Examples
    --------
    >>> import isofactor as iso
    >>> diagnostics = iso.Disentangler(2).fit(iso.datasets.make_gene_sets(1000)[0]).diagnostics_
    >>> diagnostics.verdict, diagnostics.reasons, diagnostics.measurements["local_dimension"]
    ('trusted', [], 2)
    """

    verdict: str
    reasons: list[str]
    measurements: dict[str, float | None]
    factors: tuple[str, ...] = ()
    advice: dict[str, Any] | None = None

    def __setstate__(self, state: dict[str, Any]) -> None:
        vars(self).update(state)
        self._fill_factors()

    def _fill_factors(self) -> None:
        """Without verdicts of their own, as in released files, the factors share the whole's."""
        count = int(self.measurements.get("n_factors") or 0)
        vars(self).update(factors=tuple(self.factors) or (self.verdict,) * count)

    def __post_init__(self) -> None:
        self._fill_factors()
        # Users get plain text, which any serialiser takes. The command needs the settings in it.
        vars(self).update(_messages=self.reasons, reasons=list(map(str, self.reasons)))

    def __str__(self) -> str:
        return " ".join([f"The verdict is {self.verdict}.", *self.reasons])


def messages(diagnostics: Diagnostics) -> list[str]:
    """The reasons, with the settings that they name as parts."""
    return vars(diagnostics).get("_messages", diagnostics.reasons)


class Doubt(NamedTuple):
    grave: bool
    reason: str


def judge(
    evidence: Evidence,
    *,
    had_rivals: bool = True,
    remarks: Sequence[str] = (),
    can_fail: bool = True,
) -> Diagnostics:
    """`remarks` are doubts that come from how the factors were found."""
    found = [*(Doubt(False, remark) for remark in remarks), *_of_the_sampling(evidence)]
    # With the wrong number of factors, or none at all, the later checks would only repeat it.
    if not any(doubt.grave for doubt in found):
        found += [*_of_the_map(evidence), *_of_the_factors(evidence)]
    found.sort(key=lambda doubt: not doubt.grave)
    verdict = "trusted" if not found else "failed" if found[0].grave and can_fail else "doubtful"
    reasons = [doubt.reason for doubt in found]
    if found and not had_rivals:
        reasons.append(_TRY_OTHERS)
    return Diagnostics(verdict, reasons, asdict(evidence))


def combine(pieces: list[Diagnostics], kinds: list[Kinds]) -> Diagnostics:
    """The verdict on a model, from those on its pieces and the kinds of their factors."""
    if len(pieces) == 1:
        return pieces[0]
    worst = max(pieces, key=lambda piece: VERDICTS.index(piece.verdict))
    concerned: dict[str, list[str]] = {}
    for number, piece in enumerate(pieces):
        for reason in messages(piece):
            concerned.setdefault(reason, []).append(str(number))
    reasons: list[str] = [
        Message(f"Piece{'s' * (len(numbers) > 1)} {', '.join(numbers)}: ", reason)
        for reason, numbers in concerned.items()
    ]
    combined = Diagnostics(worst.verdict, reasons, worst.measurements)
    angles = np.array([own.periodic for own in kinds])
    for number, factor in np.argwhere(angles & ~angles.all(axis=0)).tolist():
        combined = _doubted(
            combined,
            f"Piece {number}: factor {factor + 1} is an angle here but not in every piece, so "
            "it is not marked as periodic. Fit this piece by itself.",
        )
    return combined


class OverlayEvidence(NamedTuple):
    """Of groups that were fitted as one."""

    numbers: list[int]
    diagnostics: Diagnostics | None  # None if they could not be fitted.
    unmatched: list[int]  # The factors with no clear partner among those of the first overlay.


def judge_alignment(overlays: list[OverlayEvidence]) -> Diagnostics:
    """The worst verdict on any fit, and a doubt for groups without the first one's factors."""
    judged = [each.diagnostics for each in overlays if each.diagnostics is not None]
    worst = max(judged, key=lambda own: VERDICTS.index(own.verdict))
    if len(overlays) == 1:
        return worst
    concerned: dict[str, list[int]] = {}
    unshared = f"The groups do not share their factors with piece {overlays[0].numbers[0]}"
    advice = " If the groups are unrelated, use ", Setting("pieces", "each"), "."
    for numbers, own, unmatched in overlays:
        doubts = [] if own is None else messages(own)
        if own is None:
            why = ", or are too small to show it. Their factors are those of its nearest samples."
            doubts = [Message(unshared, why, *advice)]
        elif unmatched:
            listed = ", ".join(str(factor + 1) for factor in unmatched)
            why = f": factor(s) {listed} act otherwise on the features, so their order, direction "
            doubts = [Message(unshared, why, "and zero may not match.", *advice), *doubts]
        for doubt in doubts:
            concerned.setdefault(doubt, []).extend(numbers)
    reasons: list[str] = [
        Message(f"Piece{'s' * (len(own) > 1)} {', '.join(map(str, sorted(own)))}: ", reason)
        for reason, own in concerned.items()
    ]
    # Factors that match those of a fit that did not fail are no noise, however thinly sampled.
    is_borne_out = judged[0].verdict != "failed" and not any(each.unmatched for each in overlays)
    has_failed = worst.verdict == "failed" and not is_borne_out
    verdict = "failed" if has_failed else "doubtful" if reasons else "trusted"
    return Diagnostics(verdict, reasons, worst.measurements)


class SubspaceEvidence(NamedTuple):
    numbers: list[int]  # Of its factors, as they are published.
    diagnostics: Diagnostics | None  # None for a line, which has no local checks.
    kinds: Kinds
    explained: float


def judge_subspaces(
    parts: list[SubspaceEvidence], n_points: int, between: float, remarks: list[str]
) -> Diagnostics:
    """The worst verdict on any subspace. `between` is the dependence between their factors."""
    reasons: list[str] = []
    verdicts = ["trusted"]
    for numbers, own, kinds, explained in sorted(parts, key=lambda part: part.numbers):
        doubts = [] if own is None else messages(own)
        if len(kinds) == 1:
            # A factor that explains its subspace has no fold, whatever small patches suggest.
            least = settings.ON_A_LOOP if kinds.n_angles else settings.ON_A_CURVE
            if explained >= least or not (doubts or kinds.n_angles):
                continue
            doubts = [_OFF_THE_LOOP if kinds.n_angles else _OFF_THE_CURVE]
        # Advice on settings would be for the subspace alone, which the user cannot fit.
        doubts = [_NOT_A_SHEET if isinstance(doubt, Message) else doubt for doubt in doubts]
        subject = f"Factor{'s' * (len(numbers) > 1)} {', '.join(map(str, numbers))}"
        reasons += [f"{subject}: {doubt}" for doubt in dict.fromkeys(doubts)]
        # Noise alone can fail the local checks of one factor, whose share was checked already.
        verdicts.append("trusted" if own is None or len(kinds) == 1 else own.verdict)
    reasons += [_DEPENDENT] * (between > settings.TRUSTED_SHARE * allowed_dependence(n_points))
    reasons += remarks
    measurements: dict[str, float | None] = {
        "n_points": n_points,
        "n_factors": sum(len(part.kinds) for part in parts),
        "n_subspaces": len(parts),
        "dependence": between,
        "explained": min(part.explained for part in parts),
    }
    worst = max([*verdicts, "doubtful" if reasons else "trusted"], key=VERDICTS.index)
    return Diagnostics(worst, reasons, measurements)


def allowed_dependence(n: int) -> float:
    """Between subspaces."""
    return settings.SUBSPACE_DEPENDENCE + settings.SUBSPACE_DEPENDENCE_BY_CHANCE / n**0.5


def split_into(count: int) -> Message:
    return Message(
        f"The data split into {count} factor(s); try ", Setting("n_components", count), "."
    )


def with_fewer_found(fitted: Diagnostics, count: int) -> Diagnostics:
    """For a failed fit of more factors than a trusted split has, which is then the cause."""
    return Diagnostics(fitted.verdict, [split_into(count)], fitted.measurements)


def with_free_rotation(split: Diagnostics, unsplit: Diagnostics) -> Diagnostics:
    """A sheet of Gaussian factors splits along whichever direction it happens to be bent in."""
    return _doubted(split, _GAUSSIAN) if _GAUSSIAN in unsplit.reasons else split


def judge_noise(n_points: int) -> Diagnostics:
    reason = (
        "The factors explain little of what varies: nothing stands out from Gaussian noise. Remove "
        "uninformative features, or collect more samples."
    )
    return Diagnostics("failed", [reason], {"n_points": n_points, "n_factors": 1})


def with_coverage(sampled: Diagnostics, n_unsampled: int, n_uncovered: int) -> Diagnostics:
    """The verdict on all rows, from that on a sample and from how many others lie far from it."""
    share = n_uncovered / n_unsampled if n_unsampled else None
    measured = Diagnostics(
        sampled.verdict, messages(sampled), {**sampled.measurements, "uncovered_share": share}
    )
    tolerated = settings.MOST_UNCOVERED * n_unsampled
    if n_uncovered <= tolerated + settings.UNCOVERED_BY_CHANCE * tolerated**0.5:
        return measured
    reason = Message(
        f"The sample does not cover the data: of the {n_unsampled:,} rows outside it, {share:.1%} "
        "lie far from all that were fitted, so their factors mean little. They are marked in ",
        Setting("outliers_"),
        ". If they are not faults, raise ",
        Setting("sample_size"),
        " or fit them alone.",
    )
    return _doubted(measured, reason)


def with_advice_on_images(diagnostics: Diagnostics) -> Diagnostics:
    """For images whose pixels were compared. A trusted fit needs none."""
    return (
        diagnostics if diagnostics.verdict == "trusted" else _doubted(diagnostics, _TRY_A_NETWORK)
    )


def _doubted(earlier: Diagnostics, reason: str) -> Diagnostics:
    verdict = "failed" if earlier.verdict == "failed" else "doubtful"
    return Diagnostics(verdict, [*messages(earlier), reason], earlier.measurements)


def _of_the_sampling(e: Evidence) -> Iterator[Doubt]:
    if e.n_points < settings.FEWEST_POINTS:
        yield Doubt(
            False,
            f"{e.n_points} distinct samples are too few to check the factors. Collect at least "
            f"{settings.FEWEST_POINTS}, and several hundred for two factors or more. If the "
            "samples are the columns of a table, transpose it.",
        )
    if e.detached_share > settings.MOST_DETACHED:
        yield Doubt(
            False,
            Message(
                f"The samples nearly fall into separate groups ({e.detached_share:.0%} are "
                "barely linked to the rest), so a factor may only tell the groups apart. Fit each "
                "group alone: try ",
                Setting("n_neighbors", settings.WEAK_LINK_NEIGHBORS),
                " with ",
                Setting("pieces", "each"),
                ".",
            ),
        )
    fills_space = e.local_dimension >= e.n_factors + settings.EXCESS_DIMENSIONS_OF_NOISE
    is_noise = e.n_points >= settings.FEWEST_POINTS and (
        e.roughness > settings.ROUGHNESS_OF_NOISE
        or (
            e.roughness > settings.ROUGHNESS_OF_OVERLAPPING_NOISE
            and e.overlap > settings.GRAVE_OVERLAP
        )
        or (
            fills_space
            and (e.roughness > settings.MOST_ROUGHNESS or e.overlap > settings.OVERLAP_OF_NOISE)
        )
    )
    if is_noise:
        yield Doubt(
            True,
            "The factors explain little of what varies, as happens with pure noise. Remove "
            "uninformative features, normalise the rest, or collect more samples.",
        )
    if e.dimension_margin > settings.MOST_DIMENSION_MARGIN:
        yield Doubt(
            e.local_dimension < e.n_factors or e.overlap > settings.GRAVE_OVERLAP,
            Message(
                f"The data look {e.local_dimension}-dimensional; try ",
                Setting("n_components", e.local_dimension),
                ".",
            ),
        )


def _of_the_map(e: Evidence) -> Iterator[Doubt]:
    if e.overlap > settings.MOST_OVERLAP:
        shape = (
            "The curve may branch, or there"
            if e.n_factors == 1
            else "The sheet may fold over, or there"
        )
        yield Doubt(
            e.overlap > settings.GRAVE_OVERLAP,
            Message(
                f"Some very different samples get the same factors. {shape} may be another "
                "factor: try ",
                Setting("n_components", e.n_factors + 1),
                ", or fit each branch or cell type alone.",
            ),
        )
    if e.tearing > settings.MOST_TEARING or e.roughness > settings.MOST_ROUGHNESS:
        yield Doubt(
            False,
            "Some similar samples get very different factors: the data pass close to themselves, "
            "or a factor is too small to follow. Sample more densely, or ask for fewer factors.",
        )
    misfits = e.misfit > settings.HIGH_MISFIT
    if e.noise > (settings.MOST_NOISE_WITH_MISFIT if misfits else settings.MOST_NOISE):
        yield Doubt(
            False,
            "The weakest factor barely stands out from the noise or from the gaps between samples. "
            "Collect more samples, reduce the noise, or ask for fewer factors.",
        )
    if e.n_factors > 1 and (
        e.shear > _limit(settings.MOST_SHEAR, e) or e.stretch > _limit(settings.MOST_STRETCH, e)
    ):
        yield Doubt(
            False,
            "The data are not a flat sheet with the factors at right angles: the surface is "
            "curved or thinly sampled, or the factors act on the same features or are "
            "correlated. Try more samples, a narrower range of them, or another view.",
        )


def _of_the_factors(e: Evidence) -> Iterator[Doubt]:
    if e.dependence > _limit(settings.MOST_DEPENDENCE, e):
        yield Doubt(
            e.dependence > settings.GRAVE_DEPENDENCE,
            "The factors are not independent: some combinations of them are rare or missing, or "
            "the sheet is unevenly stretched. Read them as coordinates, not as separate causes; to "
            "separate them, sample all combinations evenly, or a narrower range.",
        )
    if e.rotation_contrast is not None and e.rotation_contrast < _least_contrast(e):
        yield Doubt(False, _GAUSSIAN)
    if e.agreement is not None and e.agreement < settings.LEAST_AGREEMENT:
        yield Doubt(
            False,
            f"No second method found the same factors (the closest agrees at {e.agreement:.2f}). "
            "Collect more samples, or check the factors against something that you know.",
        )


def _limit(allowance: settings.Allowance, e: Evidence) -> float:
    return (
        allowance.base
        + allowance.by_chance / e.n_points**0.5
        + allowance.by_noise * e.noise
        + allowance.by_misfit * max(e.misfit - allowance.usual_misfit, 0)
    )


def _least_contrast(e: Evidence) -> float:
    least = max(settings.LEAST_CONTRAST, settings.CONTRAST_BY_CHANCE / e.n_points**0.5)
    return least + settings.CONTRAST_FROM_DEPENDENCE * e.dependence
