"""Fits each independent subspace, and decides whether to believe the split.

A linear mixture is a split into lines.
"""

from dataclasses import dataclass, replace

import numpy as np

from ..._mapping.kinds import Kinds
from ..._numerics.backend import Backend
from ..._util.checks import MOST_COMPONENTS
from ..._util.types import Floats, Ints
from .. import screening, settings
from ..request import Request
from ..screening import Screen
from ..statistics.ties import joint_dependence, stacked_modes, ties
from ..verdict import reasons
from ..verdict.reasons import Doubt
from .parts import Part, PartFitter
from .signal import Signal, floor, unexplained
from .sources import Sources


@dataclass(frozen=True)
class Split:
    parts: list[Part]  # Strongest first.
    screen: Screen

    @property
    def kinds(self) -> Kinds:
        return joined(self.parts)[1]

    @property
    def is_clear(self) -> bool:
        """A lone subspace is no split, and one that branches is ordered no better alone."""
        is_settled = self.screen.verdict == "trusted" or all(p.is_settled for p in self.parts)
        return len(self.parts) > 1 and is_settled


def find_split(
    signal: Signal, sources: Sources, d: int | None, request: Request, backend: Backend
) -> Split | None:
    """None unless it can be believed. It has at most `d` factors, from the strongest subspaces."""
    may_be_noise = False
    if len(sources.gaussian) == 1 and d == len(sources.groups) + 1:  # The others fix its direction.
        strengths = sources.strengths
        may_be_noise = strengths[sources.gaussian[0]] < settings.FAINT * strengths.mean()
        sources = replace(
            sources, groups=[*sources.groups, sources.gaussian], gaussian=np.arange(0)
        )
    if not sources.groups or (len(sources.groups) == 1 and (d or 1) > 1):
        return None
    fitter = PartFitter(signal, request, backend)
    sources, parts = _untangled(signal, sources, fitter, request.seed, backend.threads)
    if (len(parts) > MOST_COMPONENTS and d is None) or _share_a_hidden_factor(parts):
        return None
    if len(parts) == 1 and not _is_all_there_is(parts[0], signal, sources):
        return None
    kept: list[Part] = []
    for part in parts:
        room = (d or MOST_COMPONENTS + 1) - sum(len(each.kinds) for each in kept)
        if room == 0:
            break
        kept.append(fitter.refitted(part, min(settings.MOST_IN_A_SUBSPACE, room)))
        if not _is_resolved(kept[-1], is_alone=len(parts) == 1):
            return None
    kinds, between = joined(kept)[1], _dependence_between(kept)
    is_as_asked = len(kinds) <= MOST_COMPONENTS and request.n_angles in (None, kinds.n_angles)
    if not is_as_asked or between > screening.allowed_dependence(len(signal.scores)):
        return None
    everything = [*kept, *parts[len(kept) :]]
    together = joint_dependence(*joined(everything), _owners(everything), backend.threads)
    if together > settings.MOST_JOINT_DEPENDENCE:
        return None
    screen = screen_parts(kept, between)
    if may_be_noise:
        screen = screen.doubted(Doubt(reasons.FAINT, (len(kinds) - 1,)))
        screen = replace(screen, count=len(kinds) - 1)
    if request.n_angles == 0 and any(fitter.is_a_loop(part) for part in kept):
        screen = screen.doubted(Doubt(reasons.NO_LOOP))
    weighed = _with_the_rest(screen, signal, sources, kept, parts[len(kept) :])
    return None if weighed is None else Split(kept, weighed)


def _with_the_rest(
    screen: Screen, signal: Signal, sources: Sources, kept: list[Part], spare: list[Part]
) -> Screen | None:
    """With doubts about which parts were taken for factors. None if that was an arbitrary pick."""
    least = min(part.strength for part in kept) / settings.LEFT_OUT_MARGIN
    is_left_out = np.ones(len(sources.strengths), bool)
    is_left_out[np.hstack([*sources.groups, sources.gaussian])] = False
    rivals = sum(part.strength > least for part in spare) + int(
        (sources.strengths[is_left_out] > least).sum()
    )
    if rivals > settings.MOST_LEFT_OUT:
        return None
    if further := sum(part.strength > settings.FAINT * least for part in spare):
        count = len(joined(kept)[1]) + further
        screen = replace(screen.doubted(Doubt(reasons.further_factors(count), ())), count=count)
    elif (
        rivals
        or sources.gaussian_variances(signal).max(initial=0) > settings.LEFT_OUT_MARGIN * least
    ):
        screen = screen.doubted()
    lines = [part.subspace.back[0] for part in kept if part.subspace.interpolator is None]
    if len(lines) == len(kept) >= settings.FEWEST_UNMIXED:
        directions = signal.projection.axes @ np.array(lines).T
        if np.abs(directions).max(axis=0).min() > settings.UNMIXED:
            screen = screen.doubted(Doubt(reasons.UNMIXED, grave=signal.is_flat))
    return screen


def joined(parts: list[Part]) -> tuple[Floats, Kinds]:
    return np.hstack([part.factors for part in parts]), Kinds.joined(part.kinds for part in parts)


def screen_parts(parts: list[Part], between: float) -> Screen:
    extents = np.hstack([part.extents for part in parts])
    numbers = np.argsort(np.argsort(-extents, kind="stable"))
    each = np.split(numbers, np.cumsum([len(part.kinds) for part in parts])[:-1])
    evidence = [
        screening.SubspaceEvidence(tuple(own.tolist()), part.screen, part.kinds, part.explained)
        for own, part in zip(each, parts, strict=True)
    ]
    return screening.of_subspaces(evidence, len(parts[0].factors), between)


def _untangled(
    signal: Signal, sources: Sources, fitter: PartFitter, seed: int, threads: int
) -> tuple[Sources, list[Part]]:
    """A few poor curves among many good ones are more likely ICA's fault than the data's."""
    groups, parts = _curves(sources, fitter, {})
    for restart in range(1, settings.SOURCE_RESTARTS + 1):
        good = {
            tuple(g): p
            for g, p in zip(groups, parts, strict=True)
            if p.explained >= settings.ON_A_LOOP
        }
        loose = [group for group in groups if tuple(group) not in good]
        if all(part.is_settled for part in parts) or len(good) < max(len(loose), 2):
            break
        again = sources.unmixed_again(signal, np.hstack(loose), seed + restart, threads)
        regrouped, refitted = _curves(again, fitter, good)
        if sum(part.is_settled for part in refitted) > sum(part.is_settled for part in parts):
            sources, groups, parts = again, regrouped, refitted
    return sources, parts


def _curves(
    sources: Sources, fitter: PartFitter, known: dict[tuple[int, ...], Part]
) -> tuple[list[Ints], list[Part]]:
    """A weak group that follows a stronger one's factor, in value or in size, is no factor."""

    def curve(group: Ints) -> Part:
        return known.get(tuple(group)) or fitter.as_curve(sources.unmixing[:, group])

    groups: list[Ints] = []
    parts: list[Part] = []
    followers: list[Floats] = []
    for group in sources.groups:
        follows = [each[group].mean() for each in followers]
        if max(follows, default=0) > 1:
            at = int(np.argmax(follows))
            groups[at] = np.r_[groups[at], group]
            continue
        groups.append(group)
        parts.append(curve(group))
        followers.append(sources.following(parts[-1].factors, parts[-1].kinds))
        if len(parts) > MOST_COMPONENTS:
            break
    return groups, [
        part if len(group) == part.points.shape[1] else curve(group)
        for part, group in zip(parts, groups, strict=True)
    ]


def _owners(parts: list[Part]) -> Ints:
    return np.repeat(np.arange(len(parts)), [len(part.kinds) for part in parts])


def _dependence_between(parts: list[Part]) -> float:
    """Of factors in different subspaces. Each subspace's own verdict covers the other pairs."""
    modes, owner = stacked_modes(*joined(parts)), _owners(parts)
    return float(np.sqrt((ties(modes, modes) * (owner[:, None] != owner)).max()))


def _share_a_hidden_factor(parts: list[Part]) -> bool:
    """Whether rows leave several curves together, as under a gain. Known before any dear fit."""
    loose = [part for part in parts if part.explained < settings.ON_A_CURVE and part.looks_wider]
    if len(loose) < 2:
        return False
    left = [unexplained(part.factors, part.kinds, part.points) for part in loose]
    modes = stacked_modes(np.column_stack([np.linalg.norm(rows, axis=1) for rows in left]))
    return bool(
        np.triu(ties(modes, modes), 1).max() > screening.allowed_dependence(len(modes)) ** 2
    )


def _is_all_there_is(part: Part, signal: Signal, sources: Sources) -> bool:
    if sources.has_one_strong_gaussian(signal):
        return False
    return part.strength > floor(signal.noise, 0) and _is_resolved(part, is_alone=True)


def _is_resolved(part: Part, *, is_alone: bool) -> bool:
    """Beside an unresolved subspace, tangled functions of its factors pass for further factors."""
    if is_alone:  # Nothing was split, so only a plain curve adds to the ordinary fit.
        is_whole = part.subspace.interpolator is None or part.screen is not None
        return is_whole and part.verdict == "trusted" and part.explained >= settings.ON_A_CURVE
    is_sheet = len(part.kinds) > 1 and part.verdict == "trusted"  # Which need not be additive.
    return part.verdict != "failed" and (is_sheet or part.explained >= settings.LEAST_EXPLAINED)
