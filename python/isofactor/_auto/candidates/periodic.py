"""The candidates in which some factors are angles."""

from collections.abc import Iterator

import numpy as np
from scipy.spatial.distance import pdist, squareform

from ... import _core
from ..._mapping.interpolator import wrap
from ..._util.types import Floats
from ..contest import Contest
from .circular import find_loops
from .open import OpenCandidates, Round, connected_graphs

_MOST_TOUR_POINTS = 400
# Of the log ratio of successive gaps, which is 1.8 for random times.
_REGULAR_GAPS = 0.7
_WIDEST_REGULAR_GAP = 3.5


class PeriodicCandidates:
    def __init__(self, contest: Contest) -> None:
        self._contest = contest

    def enter(self, plan: Round) -> Iterator[str]:
        """Runs a round, and names each step before taking it."""
        contest = self._contest
        graph, d = contest.graph, contest.d
        if plan.tour and d == 1 and len(graph) <= _MOST_TOUR_POINTS and self._enter_tour():
            return
        found: dict[int, Floats] = {}
        for near in connected_graphs(graph, plan.loops):
            yield f"loops, k={near.k}"
            loops = find_loops(near, d, contest.seed)
            if len(loops) == d:
                contest.enter("lem", near.k, "loops", np.column_stack(loops), np.ones(d, bool))
            elif loops:
                found[len(loops)] = np.column_stack(loops)
        for count, angles in found.items():
            if contest.winner.periodic.sum() <= count:
                yield from self._enter_cut_open(angles, plan)

    def _enter_cut_open(self, angles: Floats, plan: Round) -> Iterator[str]:
        """Cut along its loops the manifold is a sheet, whose other factors the open methods find.

        The cut is made by adding each angle as a column, just steep enough to part the two ends.
        """
        contest, graph, loops = self._contest, self._contest.graph, angles.shape[1]
        jump = 2 * np.quantile(graph.distances[:, -1], 0.9)
        cut = graph.with_columns(angles * jump / (2 * np.pi))
        if cut.pieces().max() > 0:
            return
        inner = Contest(cut, contest.d, contest.ica, contest.seed)
        yield from OpenCandidates(inner).enter(plan)
        for entry in inner.entries:
            likeness = np.abs(entry.factors.T @ (angles - angles.mean(axis=0))).max(axis=1)
            others = entry.factors[:, np.argsort(likeness)[: contest.d - loops]]
            variant = f"{entry.variant} cut open".strip()
            contest.enter(
                entry.method,
                entry.n_neighbors,
                variant,
                np.hstack([angles, others]),
                np.arange(contest.d) < loops,
            )

    def _enter_tour(self) -> bool:
        """A sparse loop has short cuts at any k, but its shortest closed tour still follows it.

        Returns whether the tour won, and so leaves nothing for the graph to add.
        """
        contest, graph = self._contest, self._contest.graph
        distances = squareform(pdist(graph.samples.values[graph.ids]))
        order = _core.short_tour(distances, contest.seed)
        gaps = np.maximum(distances[order, np.roll(order, 1)], 1e-12 * distances.max())
        regular = np.diff(np.log(gaps)).std() < _REGULAR_GAPS
        widest = (
            _WIDEST_REGULAR_GAP if regular else np.log(len(gaps)) + 4
        )  # Chance passes it 1 in 50.
        if (gaps / np.maximum(_running_mean(gaps), gaps.mean())).max() > widest:
            return False  # The tour jumps from one end of an open curve to the other.
        if regular:
            gaps[:] = 1  # The samples were taken at equal steps, which say more than distances do.
        angles = np.empty((len(graph), 1))
        angles[order, 0] = wrap(2 * np.pi * np.cumsum(gaps) / gaps.sum())
        contest.enter("tour", None, "", angles, np.ones(1, bool))
        return bool(regular) and contest.winner.method == "tour"


def _running_mean(gaps: Floats) -> Floats:
    """Of the ten gaps on either side of each, round the tour."""
    return np.mean([np.roll(gaps, shift) for shift in range(-10, 11) if shift], axis=0)
