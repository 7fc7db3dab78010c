"""Rows in pieces: levels and clumps are joined, and groups are aligned or fitted each alone."""

from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any

import numpy as np

from .._mapping.interpolator import Interpolator
from .._mapping.kinds import OPEN, Kinds
from .._util.beside import Batches
from .._util.checks import check_enough_rows
from .._util.types import Floats, Ints
from .._verdict.confidence import FEWEST_ROWS, Evidence
from .._verdict.reasons import Cause, Reason
from .candidate import INTERPOLATED
from .classes import across
from .frame import Frame
from .grouping import find_groups, widest_gap
from .matching import Effects, match
from .prepare import DisconnectedError
from .problem import Problem
from .publish import factors_of_all
from .result import Findings
from .select import EXACT, TIERS, Tier
from .space import PROBE
from .whole import fit_whole

# Gaps, in root mean square radii of all rows. Three levels in a row are 1.2 apart, and two are 2.
# Beyond the first, a joined fit would only tell groups apart. pieces="raise" stops at the second.
_APART, _NARROW = 1.6, 0.4


def find_factors(problem: Problem, tiers: tuple[Tier, ...] = TIERS) -> Findings:
    home, setting = problem.home, problem.options.pieces
    groups = _Groups(problem, home, find_groups(problem, home), tiers)
    gap = widest_gap(home, groups.ids)
    if gap and not (problem.options.chooses and problem.neighbors is None):
        gap = np.inf  # That graph is the user's, and nothing may bridge it.
    if setting == "raise" and gap > _NARROW:
        raise DisconnectedError.between(home.prepared, problem.options)
    if setting == "each" and gap:
        return groups.each_alone(matches=False)
    if gap > _APART or (setting == "align" and len(home.prepared.pieces) > 1):
        return groups.aligned()

    joined = fit_whole(problem, tiers)
    if setting == "align":  # Sheets that the graph reaches across count only if they fit better.
        if not gap:
            groups = _Groups(problem, joined.frame, find_groups(problem, joined.frame), tiers)
        if len(groups.ids) > 1 and (own := groups.aligned()).is_better_than(joined):
            return own
    may_be_copies = gap and not joined.is_settled and len(groups.ids[0]) >= FEWEST_ROWS
    if setting == "auto" and may_be_copies:
        copies = replace(groups, tiers=EXACT).as_copies()
        if copies.is_settled:
            return copies
    return replace(joined, n_joined=len(joined.frame.prepared.pieces))


@dataclass(frozen=True)
class _Groups:
    problem: Problem
    frame: Frame
    ids: list[Ints]  # The rows of each.
    tiers: tuple[Tier, ...]

    def aligned(self) -> Findings:
        copies = self.as_copies()
        if copies.is_settled or min(map(len, self.ids)) < FEWEST_ROWS:
            return copies
        alone = self.each_alone(matches=True)
        return alone if alone.confidence > copies.confidence else copies

    def as_copies(self) -> Findings:
        """Levelled as batches are, and fitted as one. Their places make up any factors lacking."""
        self.problem.beside.progress(f"aligning {len(self.ids)} groups")
        rows, sizes = np.concatenate(self.ids), list(map(len, self.ids))
        labels = Batches.of(np.repeat(np.arange(len(sizes)), sizes), len(rows))
        places, extra = _places(np.array([own.mean(axis=0) for own in self._points])), 0
        options, largest = self.problem.options, self._within(self.ids[0])
        if options.counts_factors:
            extra = int(options.pieces == "auto")
        else:
            sample, d = largest.home.sample(PROBE), self.frame.prepared.d
            fewest = replace(options, n_components="auto").fewest_factors(d)
            if len(sample.ids) >= FEWEST_ROWS and not sample.is_diffuse(sample.dimension):
                extra = int(np.clip(d - max(sample.dimension, fewest), 0, places.shape[1]))
        count = {} if options.counts_factors else {"n_components": d - extra}
        together = fit_whole(self._within(rows, batches=labels, **count), self.tiers)
        factors, kinds = factors_of_all(together), together.interpolators[0].kinds
        evidence = together.evidence[0,]
        for _ in range(extra):
            evidence = evidence.with_a_factor(1, Reason.POSITION)
        values, kind = across(self._points) if extra == 1 else (places[:, :extra], OPEN)
        factors = np.column_stack([factors, np.repeat(values, sizes, axis=0)])
        kinds = Kinds([*kinds, *[kind] * extra])
        each = np.split(factors, np.cumsum(sizes)[:-1])
        evidence_of = {tuple(range(len(sizes))): evidence}
        return self._findings(each, [kinds] * len(sizes), together.attributes, evidence_of, True)

    def each_alone(self, *, matches: bool) -> Findings:
        fits, count = list[Findings](), self.problem.options.n_components
        for at, ids in enumerate(self.ids):
            check_enough_rows(len(ids), self.frame.prepared.d)
            piece = None if self.problem.neighbors is None else self.frame.prepared.pieces[at]
            lists = piece and (piece.distances, piece.indices)
            fits.append(
                fit_whole(self._within(ids, neighbors=lists, n_components=count), self.tiers)
            )
            count = len(fits[0].interpolators[0].kinds)
        factors, evidence = list(map(factors_of_all, fits)), [own.evidence[0,] for own in fits]
        kinds = [own.interpolators[0].kinds for own in fits]
        if matches:
            reference = Effects.of(self._points[0], factors[0], kinds[0])
            found = [
                match(*own, reference) for own in zip(self._points, factors, kinds, strict=True)
            ]
            matches = self.problem.options.pieces == "align" or not any(m.unmatched for m in found)
        common = np.all([own.periodic for own in kinds], axis=0)
        for at, own in enumerate(evidence):
            if matches:
                factors[at], kinds[at] = found[at].factors, found[at].kinds
                own = own.reordered(found[at].order).doubted(
                    Cause(Reason.UNSHARED), found[at].unmatched
                )
            else:
                own = own.doubted(
                    Cause(Reason.ANGLE_IN_SOME), np.flatnonzero(kinds[at].periodic & ~common)
                )
            evidence[at] = own
        tried = [
            own | {"piece": at}
            for at, fit in enumerate(fits)
            for own in fit.attributes["candidates"]
        ]
        evidence_of: dict[tuple[int, ...], Evidence] = {
            (at,): own for at, own in enumerate(evidence)
        }
        return self._findings(
            factors, kinds, fits[0].attributes | {"candidates": tried}, evidence_of, matches
        )

    @cached_property
    def _points(self) -> list[Floats]:
        ends = np.cumsum(list(map(len, self.ids)))[:-1]
        return np.split(self.frame.points(np.concatenate(self.ids)), ends)

    def _within(self, ids: Ints, **settings: Any) -> Problem:
        is_raw = self.frame.viewing.name == "raw"
        chooses_view = self.problem.options.chooses_view and is_raw and self.tiers is not EXACT
        rows = self.frame.rows(ids, self.tiers is not EXACT)
        return self.problem.like(rows, chooses_view=chooses_view, **settings)

    def _findings(
        self,
        factors: list[Floats],
        kinds: list[Kinds],
        attributes: dict[str, Any],
        evidence: dict[tuple[int, ...], Evidence],
        is_aligned: bool,
    ) -> Findings:
        prepared, each = self.frame.prepared, zip(self.ids, factors, kinds, strict=True)
        k = INTERPOLATED if self.frame.options.chooses else prepared.k
        known = [Interpolator(prepared.working, *own, k) for own in each]
        outliers = np.setdiff1d(prepared.outliers, np.concatenate(self.ids))
        frame = replace(self.frame, prepared=replace(prepared, outliers=outliers))
        attributes = attributes | {"periodic": np.all([own.periodic for own in kinds], axis=0)}
        return Findings(
            frame, known, attributes, evidence, "The groups lie apart in it.", None, is_aligned
        )


def _places(centres: Floats) -> Floats:
    """A row for each group, and a column for each direction in which they clearly differ."""
    scores, spreads, _ = np.linalg.svd(centres - centres.mean(axis=0), full_matrices=False)
    return (scores * spreads)[:, spreads > spreads[0] / 10]
