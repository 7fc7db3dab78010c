"""A quick look at a candidate, which tells the search whether to go on. Users never see it.

It errs on the strict side, since a needless doubt costs only time. The verdict comes afterwards.
"""

from collections.abc import Sequence
from dataclasses import asdict, dataclass, replace
from typing import NamedTuple

from .._mapping.kinds import Kinds
from . import settings
from .evidence import Evidence
from .verdict import reasons
from .verdict.diagnostics import DOUBTFUL, FAILED, TRUSTED, VERDICTS
from .verdict.reasons import Doubt


@dataclass(frozen=True)
class Screen:
    verdict: str
    measurements: dict[str, float | None]
    remarks: tuple[Doubt, ...] = ()  # On how the factors were found. The verdict keeps them.
    is_round: bool = False  # Whether a pair of factors looks the same at every angle.
    count: int | None = None  # The number of factors that a split showed, if it is another.

    def spared(self) -> "Screen":
        """At worst in doubt."""
        remarks = tuple(own for own in self.remarks if not own.grave)
        return replace(self, verdict=DOUBTFUL, remarks=remarks) if self.verdict == FAILED else self

    def doubted(self, *remarks: Doubt) -> "Screen":
        verdict = FAILED if self.verdict == FAILED else DOUBTFUL
        return replace(self, verdict=verdict, remarks=(*self.remarks, *remarks))


def screen(e: Evidence, remarks: Sequence[str] = (), *, can_fail: bool = True) -> Screen:
    is_noise = _is_noise(e)
    is_miscounted = e.dimension_margin > settings.MOST_DIMENSION_MARGIN
    is_hopeless = is_noise or (
        is_miscounted and (e.local_dimension < e.n_factors or e.overlap > settings.GRAVE_OVERLAP)
    )
    is_grave = e.overlap > settings.GRAVE_OVERLAP or e.dependence > settings.GRAVE_DEPENDENCE
    is_round = e.rotation_contrast is not None and e.rotation_contrast < _least_contrast(e)
    is_sparse = e.n_points < settings.FEWEST_POINTS or e.detached_share > settings.MOST_DETACHED
    verdict = TRUSTED
    if is_hopeless or is_grave:
        verdict = FAILED if can_fail else DOUBTFUL
    elif remarks or is_sparse or is_miscounted or is_round or not _is_a_flat_sheet(e):
        verdict = DOUBTFUL
    doubts = [Doubt(reasons.NOISE, grave=True)] * (is_noise and can_fail) + [*map(Doubt, remarks)]
    return Screen(verdict, asdict(e), tuple(doubts), is_round and not is_hopeless)


def worst(screens: Sequence[Screen]) -> Screen:
    return max(screens, key=lambda own: VERDICTS.index(own.verdict))


def of_noise(n_points: int) -> Screen:
    measurements: dict[str, float | None] = {"n_points": n_points, "n_factors": 1}
    return Screen(FAILED, measurements, (Doubt(reasons.NOISE, grave=True),))


class SubspaceEvidence(NamedTuple):
    factors: tuple[int, ...]  # As they are published.
    screen: Screen | None  # None for a line, which has no local checks.
    kinds: Kinds
    explained: float


def of_subspaces(parts: list[SubspaceEvidence], n_points: int, between: float) -> Screen:
    """The worst of any subspace. `between` is the dependence between their factors."""
    is_tied = between > settings.TRUSTED_SHARE * allowed_dependence(n_points)
    verdicts, remarks = [DOUBTFUL if is_tied else TRUSTED], []
    for factors, own, kinds, explained in parts:
        if len(kinds) > 1:
            verdicts.append(TRUSTED if own is None else own.verdict)
        # A factor that explains its subspace has no fold, whatever small patches suggest.
        elif kinds.n_angles and explained < settings.ON_A_LOOP:
            verdicts.append(DOUBTFUL)
            remarks.append(Doubt(reasons.OFF_THE_LOOP, factors))
        elif explained < settings.ON_A_CURVE and own is not None and own.verdict != TRUSTED:
            verdicts.append(DOUBTFUL)
    measurements: dict[str, float | None] = {
        "n_points": n_points,
        "n_factors": sum(len(part.kinds) for part in parts),
        "n_subspaces": len(parts),
        "dependence": between,
        "explained": min(part.explained for part in parts),
    }
    return Screen(max(verdicts, key=VERDICTS.index), measurements, tuple(remarks))


def allowed_dependence(n: int) -> float:
    """Between subspaces."""
    return settings.SUBSPACE_DEPENDENCE + settings.SUBSPACE_DEPENDENCE_BY_CHANCE / n**0.5


def _is_noise(e: Evidence) -> bool:
    fills_space = e.local_dimension >= e.n_factors + settings.EXCESS_DIMENSIONS_OF_NOISE
    return e.n_points >= settings.FEWEST_POINTS and (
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


def _is_a_flat_sheet(e: Evidence) -> bool:
    """With no folds or tears, and with independent factors that a second method confirms."""
    misfits = e.misfit > settings.HIGH_MISFIT
    is_isometric = e.n_factors == 1 or (
        e.shear <= _limit(settings.MOST_SHEAR, e) and e.stretch <= _limit(settings.MOST_STRETCH, e)
    )
    return (
        is_isometric
        and e.overlap <= settings.MOST_OVERLAP
        and e.tearing <= settings.MOST_TEARING
        and e.roughness <= settings.MOST_ROUGHNESS
        and e.noise <= (settings.MOST_NOISE_WITH_MISFIT if misfits else settings.MOST_NOISE)
        and e.dependence <= _limit(settings.MOST_DEPENDENCE, e)
        and (e.agreement is None or e.agreement >= settings.LEAST_AGREEMENT)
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
