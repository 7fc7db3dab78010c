"""Races other views and coarse candidates against a first fit that left doubt."""

from collections.abc import Iterator
from dataclasses import replace
from functools import partial

import numpy as np

from .._auto import settings
from .._auto.blending import blended
from .._auto.candidates.coarse import CoarseCandidates, Proposal
from .._auto.candidates.rings import with_angles
from .._auto.counting import count_factors
from .._auto.pieces import Separation, has_repeats, separation
from .._auto.race import Entrant, Race
from .._auto.request import Request
from .._auto.sampling import side_by_side
from .._auto.search import search
from .._auto.solve import judged
from .._auto.verdict import reasons
from .._graph.cleaning import SMALL_PIECE, split
from .._mapping.interpolator import Interpolator
from .._numerics.projection import ordinary_rows
from .._util import _core
from .._util.subsets import random_subset
from .._util.tasks import in_order
from .._util.types import Ints
from .._views.catalogue import applies
from .attempt import Attempt, Job
from .factors import findings_of, proposal_of_groups, request_for
from .prepare import Prepared, refusal_of_pieces
from .result import Findings

IN_PIECES = "The samples are in pieces, so no other view was tried."


class Challenge:
    def __init__(self, job: Job, first: Attempt, allows_coarse: bool) -> None:
        self._job, self._attempts, self._allows_coarse = job, {"raw": first}, allows_coarse
        prepared, options = first.prepared, job.options
        ids = prepared.fitted_ids
        ids = np.sort(ids[random_subset(len(ids), settings.RACE_ROWS, options.seed)])
        drawn, ids = ids, ordinary_rows(prepared.samples, ids, job.backend.threads)
        if first.findings is None and _leaves_out_a_piece(prepared, drawn, ids):
            raise refusal_of_pieces(prepared, options)
        narrowest = prepared.d + settings.SPARE_COLUMNS
        raced = settings.RACED_VIEWS if options.chooses_view else ("raw",)
        views = [name for name in raced if applies(name, job.samples, narrowest)]
        job.progress("comparing views")
        fewest = prepared.d + (options.n_angles or 0)
        self._race = Race(job.samples, ids, views, fewest, job.beside, job.backend)
        self._requests: dict[str, Request] = {}

    def decide(self) -> tuple[Attempt, str]:
        race, first = self._race, self._attempts["raw"]
        apart = separation(race.graphs["raw"]) if first.findings is None else None
        if apart in (Separation.LEVELS, Separation.WIDE):
            raise refusal_of_pieces(first.prepared, self._job.options)
        if apart is Separation.STRIPS:  # Paths across so wide a gap would mean nothing.
            race.enter("raw", self._coarse("raw").linear())
            return self._adopted(race.leader()), IN_PIECES

        tasks = [partial(self._quick, view) for view in race.graphs]
        for entrants, view in zip(in_order(tasks, race.at_once), race.graphs, strict=True):
            self._job.progress(f"trying the view {view}")
            race.entrants += entrants
        finalists = ["raw", *filter(None, [race.challenger()])]
        if not (self._allows_coarse and self._has_repeats()):
            finalists = [view for view in finalists if self._enter_final(view)]
        holder, challenger = (
            race.champion(
                view,
                allows_coarse=self._allows_coarse and self._is_noisy(view, settings.HIGH_MISFIT),
            )
            for view in ("raw", finalists[-1])
        )
        wins = challenger.beats(holder, settings.VIEW_MARGIN * holder.is_searched)
        winner = challenger if wins and self._is_credible(challenger.view) else holder
        return self._adopted(winner), self._reason(winner, holder)

    def _quick(self, view: str) -> list[Entrant]:
        graph = side_by_side(self._race.graphs[view])[0]
        return self._race.measured(view, CoarseCandidates(graph, self._request(view)).quick())

    def _coarse(self, view: str) -> CoarseCandidates:
        return CoarseCandidates(self._race.graphs[view], self._request(view))

    def _request(self, view: str) -> Request:
        if view not in self._requests:
            self._requests[view] = self._counted(view)
        return self._requests[view]

    def _counted(self, view: str) -> Request:
        job, first = self._job, self._attempts["raw"]
        graph = side_by_side(self._race.graphs[view])[0]
        d = first.prepared.d
        if view == "raw" and first.findings is not None:
            d = len(first.findings.interpolators[0].kinds)
        elif job.options.counts_factors and not (first.findings and first.findings.is_shapeless):
            d = max(
                d,
                min(
                    count_factors(graph, job.options.seed),
                    graph.samples.width,
                    settings.MOST_RACED_FACTORS,
                ),
            )
        return request_for(d, first.prepared, job.options, job.progress)

    def _is_noisy(self, view: str, misfit: float) -> bool:
        """Whether the search in this view left room for a coarse candidate."""
        findings = self._attempts[view].findings if view in self._attempts else None
        if findings is None or not findings.has_angles(self._job.options.n_angles):
            return True
        is_tour = findings.attributes["method"] == "tour"
        # A ring is declared because noise fills it, and then short steps mean nothing.
        if is_tour and self._job.options.n_angles is None and self._has_short_steps(view):
            return False
        assert findings.screen is not None
        measured = findings.screen.measurements
        # What only many rows resolve, such as a tight roll, is a blur on the rows of the race.
        is_fine = (measured["n_points"] or 0) > settings.FIRST_SAMPLE_OF_MANY_FACTORS
        if is_fine and measured.get("local_dimension") == measured["n_factors"]:
            return False
        return findings.verdict != "trusted" and (measured.get("misfit") or 0) > misfit

    def _has_short_steps(self, view: str) -> bool:
        """Then a tour follows the loop, and not the noise. A coarse ring would explain more of an
        object that looks alike from two sides, but by going round twice."""
        graph = self._race.graphs[view]
        usual_step = np.median(graph.distances[:, 1])
        return bool(usual_step < settings.SHORT_STEPS * graph.typical_distance())

    def _is_credible(self, view: str) -> bool:
        """Whether a lead in merit is the view's doing. Data that no factors describe, such as a
        branching lineage, fold one way or another by chance, and some folds explain more."""
        findings = self._attempts[view].findings if view in self._attempts else None
        if findings is None or findings.verdict == "trusted":
            return True
        if findings.verdict == "failed" and not self._is_noisy("raw", settings.HIGH_MISFIT):
            return False
        return self._race.shared_neighbors(view) < settings.SAME_GEOMETRY

    def _has_repeats(self) -> bool:
        return (
            self._race.leader("raw").d > 1
            and self._is_noisy("raw", settings.MISFIT_OF_REPEATS)
            and has_repeats(self._attempts["raw"].prepared.pieces, self._job.options.seed)
        )

    def _enter_final(self, view: str) -> bool:
        """Enters the full search in this view, and dearer coarse candidates; or says it cannot."""
        job, race = self._job, self._race
        if view not in self._attempts:
            self._attempts[view] = job.searched(job.prepared_in(view))
        findings = self._attempts[view].findings
        if findings is not None and findings.is_aligned:
            race.enter(
                view, [proposal_of_groups(findings, race.ids, job.backend)], is_searched=True
            )
            return True
        is_whole = findings is not None and len(findings.interpolators) == 1
        if findings is not None and is_whole:
            race.enter(view, self._searched(findings), is_searched=True)
        if self._allows_coarse:
            coarse = self._coarse(view)
            race.enter(view, coarse.half_whitened())
            if not is_whole:
                race.enter(view, coarse.narrow())
                race.enter(view, self._searched_across_gaps(view), is_searched=True)
        return is_whole or self._allows_coarse

    def _searched(self, findings: Findings) -> Iterator[Proposal]:
        [known], about = findings.interpolators, findings.attributes
        rows = known.samples.rows(self._race.ids)
        return self._declared(known, rows, about["method"], about["n_neighbors"])

    def _searched_across_gaps(self, view: str) -> Iterator[Proposal]:
        """The rows of the race are sparser than all, so their neighbours may reach across."""
        pieces = split(graph := self._race.graphs[view])[0]
        if len(pieces) == 1:
            found = search(pieces[0], self._request(view))
            k = settings.INTERPOLATED_NEIGHBORS
            known = Interpolator(graph.samples, pieces[0].ids, found.factors, found.kinds, k)
            yield from self._declared(known, graph.rows, found.method, found.n_neighbors)

    def _declared(
        self, known: Interpolator, rows: _core.Rows, method: str, k: int | None
    ) -> Iterator[Proposal]:
        """A search's factors for the rows of the race, with the angles that were declared."""
        factors, declared = (
            known.place(rows, self._job.backend.threads)[0],
            self._job.options.n_angles,
        )
        count = known.kinds.n_angles if declared is None else declared
        for values, kinds in with_angles(factors, known.kinds, count):
            yield Proposal(method, k, "", values, kinds)

    def _adopted(self, winner: Entrant) -> Attempt:
        """The attempt in the winner's view, with the winner's factors for all its rows."""
        job, race = self._job, self._race
        attempt = self._attempts.get(winner.view) or job.prepared_in(winner.view)
        prepared, findings = attempt.prepared, attempt.findings
        kinds = [] if findings is None else [each.kinds for each in findings.interpolators]
        is_aligned = findings is not None and findings.is_aligned  # No coarse fit knows groups.
        if is_aligned or (winner.is_searched and kinds == [winner.found.kinds]):
            return attempt
        remarks = [reasons.NO_LOOP if winner.is_searched else reasons.COARSE]
        if len(prepared.pieces) > 1:
            remarks = [reasons.BRIDGED]
        found = winner.found
        if self._allows_coarse:
            found = replace(found, factors=blended(winner, race.entrants))
        # The grave checks expect clean data, so alone they do not fail a fit of noisy ones.
        first = self._attempts["raw"].findings
        can_fail = first is not None and first.verdict == "failed"
        solution = judged(found, race.graphs[winner.view], job.options.seed, remarks, can_fail)

        working, ids = prepared.pieces[0].samples, prepared.fitted_ids
        known = Interpolator(
            working, race.ids, found.factors, found.kinds, settings.INTERPOLATED_NEIGHBORS
        )
        factors = known.place(working.rows(ids), job.backend.threads)[0]
        solution = replace(solution, factors=factors, candidates=self._standings(winner))
        return replace(attempt, findings=findings_of(prepared, [ids], [solution], job.options))

    def _standings(self, winner: Entrant) -> list[dict[str, object]]:
        own = [each for each in self._race.entrants if each.view == winner.view]
        return [
            {
                "method": each.found.method,
                "n_neighbors": each.found.n_neighbors,
                "variant": each.found.variant,
                "score": -each.merit,
                "loops": each.found.kinds.n_angles,
            }
            for each in sorted(own, key=lambda each: (each is not winner, -each.merit))
        ]

    def _reason(self, winner: Entrant, holder: Entrant) -> str:
        full = self._race.full_merit
        explained = f"{min(winner.merit / full, 1):.0%} of the leading components of all views"
        if winner.view == "raw":
            return f"Its factors explain {explained}, and no other view did clearly better."
        if winner.d < holder.d:
            return (
                f"Its {winner.d} factor(s) explain {explained}, and without it "
                f"{holder.d} are needed for {holder.merit / full:.0%}."
            )
        return (
            f"Its {winner.d} factor(s) explain {explained}, against {holder.merit / full:.0%} "
            f"for the {holder.d} found without it."
        )


def _leaves_out_a_piece(prepared: Prepared, drawn: Ints, kept: Ints) -> bool:
    """A piece so far off that its rows pass for wild ones would be missing from the race."""
    owns = (drawn[np.isin(drawn, piece.ids)] for piece in prepared.pieces)
    return any(
        len(own) > SMALL_PIECE * len(drawn) / 2 and np.isin(own, kept).mean() < 0.5 for own in owns
    )
