"""One set of factors for several groups: copies are fitted together, and the fits are matched."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from .._auto import settings
from .._auto.groups.matching import Effects, match
from .._auto.groups.overlaying import Overlay, overlays
from .._auto.groups.positions import positions, principal_positions
from .._auto.screening import Screen, worst
from .._auto.statistics.independence import dependence
from .._auto.statistics.ranks import ranks
from .._auto.verdict.reasons import Doubt, unshared
from .._mapping.interpolator import Interpolator
from .._mapping.kinds import Kinds
from .._numerics.matrix import SampleMatrix
from .._util.checks import MOST_COMPONENTS
from .._util.types import Floats, Ints
from .options import FitOptions
from .prepare import DisconnectedError
from .result import Findings, Subject


@dataclass(frozen=True)
class PlainFit:
    """The ordinary fit of some points."""

    factors: Floats
    kinds: Kinds
    screen: Screen
    attributes: dict[str, Any]

    @property
    def is_trusted(self) -> bool:
        return self.screen.verdict == "trusted"

    def subject(self, overlay: Overlay, k: int) -> Subject:
        known = Interpolator.over(overlay.points, self.factors, self.kinds, k)
        return Subject(known, self.screen, tuple(overlay.numbers), are_rows=False)


class Sharing:
    def __init__(
        self,
        points: Floats,
        groups: list[Ints],
        options: FitOptions,
        threads: int,
        fit: Callable[[Floats, int | str], PlainFit],
    ) -> None:
        """`fit` takes points and `n_components`."""
        self._groups, self._options, self._threads, self._fit = groups, options, threads, fit
        parts = [points[ids] for ids in groups]
        self._centres = np.array([part.mean(axis=0) for part in parts])
        found = overlays(parts, options.seed, threads)
        self._overlays = sorted(found, key=lambda each: -sum(map(len, each.parts)))

    def findings(self, samples: SampleMatrix, k: int) -> Findings:
        """The interpolators are over `samples`, and use `k` of them."""
        first, *others = self._overlays
        leader = self._with_a_faint_factor(self._leading_fit(first.points))
        d = len(leader.kinds)
        reference = Effects.of(first.points, leader.factors, leader.kinds)
        fits = [(first, leader)]
        subjects, doubts = [leader.subject(first, k)], []
        for overlay in others:
            own = self._own_fit(overlay, d)
            if own is None:
                fits.append((overlay, self._borrowed(overlay, first, leader)))
                why = unshared(first.numbers[0], is_fitted=False)
                doubts.append(Doubt(why, pieces=tuple(overlay.numbers)))
                continue
            found = match(overlay.points, own.factors, own.kinds, reference)
            fits.append((overlay, replace(own, factors=found.factors, kinds=found.kinds)))
            subjects.append(fits[-1][1].subject(overlay, k))
            if found.unmatched:
                why = unshared(first.numbers[0], is_fitted=True)
                doubts.append(Doubt(why, tuple(found.unmatched), pieces=tuple(overlay.numbers)))

        extra = 0 if self._options.counts_factors else int(self._options.n_components) - d
        places, pieces = positions(self._centres, extra), {}
        for overlay, own in fits:
            kinds = Kinds.joined([own.kinds, Kinds.all_open(extra)])
            for number, factors in overlay.parted(own.factors).items():
                factors = np.hstack([factors, np.tile(places[number], (len(factors), 1))])
                pieces[number] = Interpolator(samples, self._groups[number], factors, kinds, k)
        interpolators = [pieces[number] for number in sorted(pieces)]
        attributes = leader.attributes | {
            "candidates": [
                {**tried, "piece": overlay.numbers[0]}
                for overlay, own in fits
                for tried in own.attributes.get("candidates", [])
            ],
            "periodic": np.all([piece.kinds.periodic for piece in interpolators], axis=0),
        }
        # Factors that match those of a fit that did not fail are no noise, however thinly sampled.
        if leader.screen.verdict != "failed" and not any(own.factors for own in doubts):
            subjects = [replace(own, screen=own.screen.spared()) for own in subjects]
        screen = worst([own.screen for own in subjects])
        return Findings(
            interpolators,
            screen.doubted() if doubts else screen,
            attributes,
            is_aligned=True,
            is_shared=not doubts,
            subjects=subjects,
            unshared=doubts,
        )

    def _leading_fit(self, points: Floats) -> PlainFit:
        """Of the groups' own factors. Their positions make up any more that were asked for."""
        options = self._options
        fewest = replace(options, n_components="auto").fewest_factors(points.shape[1])
        most = MOST_COMPONENTS
        if not options.counts_factors:
            most = int(options.n_components)
            fewest = max(most - principal_positions(self._centres).shape[1], fewest)
        if fewest >= most:
            return self._fit(points, most)
        counted = self._fit(points, "auto")
        d = int(np.clip(len(counted.kinds), fewest, most))
        found = counted if d == len(counted.kinds) else self._fit(points, d)
        seen = int(found.screen.measurements.get("local_dimension") or d)
        if found.is_trusted or seen in (d, len(counted.kinds)) or not fewest <= seen <= most:
            return found
        recounted = self._fit(points, seen)
        return recounted if recounted.is_trusted else found

    def _with_a_faint_factor(self, leader: PlainFit) -> PlainFit:
        """A thin group can hide a factor from the count. It is real if two groups both show it."""
        d, options = len(leader.kinds) + 1, self._options
        if len(self._overlays) == 1 or options.counts_factors or d > int(options.n_components):
            return leader
        first, second = self._overlays[:2]
        wider, other = self._own_fit(first, d), self._own_fit(second, d)
        if wider is None or other is None:
            return leader
        if dependence(ranks(wider.factors), wider.kinds) > settings.DEPENDENCE_OF_A_SPARE_FACTOR:
            return leader
        reference = Effects.of(first.points, wider.factors, wider.kinds)
        is_shared = not match(second.points, other.factors, other.kinds, reference).unmatched
        return wider if is_shared else leader

    def _own_fit(self, overlay: Overlay, d: int) -> PlainFit | None:
        if len(overlay.points) < settings.FEWEST_POINTS:
            return None
        try:
            return self._fit(overlay.points, d)
        except DisconnectedError:  # So thinly sampled that it falls apart. The verdict says so.
            return None

    def _borrowed(self, overlay: Overlay, first: Overlay, leader: PlainFit) -> PlainFit:
        """The factors of the nearest rows of the leading fit, once the means are matched."""
        k, points = settings.INTERPOLATED_NEIGHBORS, overlay.points
        known = Interpolator.over(first.points, leader.factors, leader.kinds, k)
        moved = SampleMatrix.flat(points - points.mean(axis=0) + first.points.mean(axis=0))
        return replace(leader, factors=known.place(moved.rows(), self._threads)[0], attributes={})
