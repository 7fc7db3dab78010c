"""The candidates in which some factors are angles."""

from dataclasses import replace
from functools import partial

import numpy as np
from scipy.spatial.distance import pdist, squareform

from ..._graph.methods import LEM
from ..._graph.neighbor_graph import NeighborGraph
from ..._util import _core
from ..._util.angles import wrap
from ..._util.types import Floats
from .. import settings
from ..contest import Contest, Entry
from ..settings import Round
from .circular import find_loops
from .open import OpenCandidates, connected_graphs


class PeriodicCandidates:
    def __init__(self, contest: Contest) -> None:
        self._contest = contest

    def enter(self, plan: Round) -> None:
        contest = self._contest
        graph, d = contest.graph, contest.request.d
        if (
            plan.tour
            and not graph.is_given
            and d == 1
            and len(graph) <= settings.MOST_TOUR_POINTS
            and self._enter_tour()
        ):
            return
        found: dict[int, Floats] = {}
        sized = connected_graphs(contest.for_entries, plan.loops)
        entries = [Entry("loops", near.k, partial(self._loops, near)) for near in sized]
        for k, loops in contest.run(entries):
            if len(loops) == d:
                contest.enter(LEM.name, k, "loops", np.column_stack(loops), d)
            elif loops:
                found[len(loops)] = np.column_stack(loops)
        for count, angles in found.items():
            if contest.winner.kinds.n_angles <= count:
                self._enter_cut_open(angles, plan)

    def _loops(self, near: NeighborGraph) -> tuple[int, list[Floats]]:
        request = self._contest.request
        return near.k, find_loops(near, request.d, request.seed)[: request.n_angles]

    def _enter_cut_open(self, angles: Floats, plan: Round) -> None:
        """Cut along its loops the manifold is a sheet, whose other factors the open methods find.

        The cut is made by adding each angle as a column, just steep enough to part the two ends.
        """
        contest, graph, loops = self._contest, self._contest.graph, angles.shape[1]
        jump = settings.CUT_JUMP * np.quantile(graph.distances[:, -1], settings.CUT_RADIUS_QUANTILE)
        cut = graph.with_columns(angles * jump / (2 * np.pi))
        if graph.is_given:  # Only the lists that cross the cut are replaced.
            own = (np.abs(angles[graph.indices] - angles[:, None]) < np.pi).all(axis=(1, 2))
            cut.distances[own], cut.indices[own] = graph.distances[own], graph.indices[own]
            cut = replace(cut, is_given=True)
        if cut.pieces().max() > 0:
            return
        inner, d = Contest(cut, replace(contest.request, n_angles=None)), contest.request.d
        OpenCandidates(inner).enter(plan)
        contest.failures += inner.failures
        for each in inner.candidates:
            likeness = np.abs(each.factors.T @ (angles - angles.mean(axis=0))).max(axis=1)
            factors = np.hstack([angles, each.factors[:, np.argsort(likeness)[: d - loops]]])
            variant = f"{each.variant} cut open".strip()
            contest.enter(each.method, each.n_neighbors, variant, factors, loops)

    def _enter_tour(self) -> bool:
        """A sparse loop has short cuts at any k, but its shortest closed tour still follows it.

        Returns whether the tour won, and so leaves nothing for the graph to add.
        """
        contest, graph = self._contest, self._contest.graph
        distances = squareform(pdist(graph.samples.values[graph.ids]))
        order = _core.short_tour(distances, contest.request.seed)
        gaps = np.maximum(distances[order, np.roll(order, 1)], 1e-12 * distances.max())
        regular = np.diff(np.log(gaps)).std() < settings.REGULAR_GAPS
        by_chance = np.log(len(gaps)) + settings.WIDEST_RANDOM_GAP
        widest = settings.WIDEST_REGULAR_GAP if regular else by_chance
        is_wide = (gaps / np.maximum(_running_mean(gaps), gaps.mean())).max() > widest
        if is_wide or (not regular and _links_strangers(gaps, distances)):
            return False  # The tour jumps from one end of an open curve to the other.
        if regular:
            gaps[:] = 1  # The samples were taken at equal steps, which say more than distances do.
        angles = np.empty((len(graph), 1))
        angles[order, 0] = wrap(2 * np.pi * np.cumsum(gaps) / gaps.sum())
        contest.enter("tour", None, "", angles, 1)
        return bool(regular) and contest.winner.method == "tour"


def _links_strangers(gaps: Floats, distances: Floats) -> bool:
    """Distances between images level off, so even a jump from end to end can be a short gap."""
    far = settings.GAP_OF_STRANGERS * np.median(distances)
    stands_out = gaps.max() > settings.WIDEST_REGULAR_GAP * np.median(gaps)
    return bool(len(gaps) >= settings.FEWEST_POINTS and stands_out and gaps.max() > far)


def _running_mean(gaps: Floats) -> Floats:
    """Of the gaps on either side of each, round the tour."""
    side = settings.GAPS_EACH_SIDE
    return np.mean([np.roll(gaps, shift) for shift in range(-side, side + 1) if shift], axis=0)
