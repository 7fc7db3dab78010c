"""Tries candidates on one graph until one can be trusted or none is left."""

from collections.abc import Iterator
from dataclasses import dataclass
from itertools import chain

from .._graph.neighbor_graph import NeighborGraph
from .._util.progress import Progress
from .._util.types import Floats
from .candidates.open import OpenCandidates, rounds
from .candidates.periodic import PeriodicCandidates
from .contest import Contest
from .evidence import Measured, gather
from .solution import Solution
from .statistics.dimension import LocalSpectra
from .straightening import straightened
from .verdict import judge

# A trusted result that a second method matches this closely leaves nothing to look for.
_SETTLED_AGREEMENT = 0.99
_SHEAR_FROM_STRAIGHTENING = 0.1
# A fold overlaps by this much, and this many times more than a rival, so that noise cannot decide.
_OVERLAP_OF_A_FOLD = 0.05
_EXCESS_OF_A_FOLD = 3


@dataclass(frozen=True)
class Request:
    d: int
    method: str  # Or "auto".
    k: int | None
    ica: str
    seed: int
    progress: Progress


def search(graph: NeighborGraph, request: Request, earlier: Solution | None = None) -> Solution:
    """`earlier` is a solution from fewer points, placed on these, which joins the candidates."""
    contest = Contest(graph, request.d, request.ica, request.seed)
    spectra = LocalSpectra.of(graph, request.seed)
    if earlier is not None:
        contest.enter(
            earlier.method, earlier.n_neighbors, "extended", earlier.factors, earlier.periodic
        )
    solution, judged = None, 0
    for stage in _stages(contest, request):
        for step in stage:
            request.progress(step)
        if len(contest.entries) > judged:
            solution, judged = _conclude(contest, spectra), len(contest.entries)
            agreement = solution.diagnostics.measurements["agreement"]
            if solution.diagnostics.verdict == "trusted" and (agreement or 1) >= _SETTLED_AGREEMENT:
                break
    assert solution is not None  # The first stage always enters a candidate.
    return solution


def _stages(contest: Contest, request: Request) -> Iterator[Iterator[str]]:
    flat, periodic = OpenCandidates(contest), PeriodicCandidates(contest)
    for plan in rounds(request.method, request.k, request.d):
        if request.d == 1:  # A loop cut at its widest gap passes every check of an open curve.
            yield chain(flat.enter(plan), periodic.enter(plan))
        else:
            yield flat.enter(plan)
            yield periodic.enter(plan)


def _unfolded_blend(contest: Contest) -> Measured:
    """A sheet that a short cut has folded onto itself is still smooth, so the score misses it.

    Measuring folds is dear, and is done only if the blend shows one.
    """

    def measure(factors: Floats) -> Measured:
        return Measured.of(factors, contest.winner.periodic, contest.graph, contest.seed)

    blend = measure(contest.blend())
    if blend.geometry.overlap <= _OVERLAP_OF_A_FOLD:
        return blend
    overlaps = {entry: measure(entry.factors).geometry.overlap for entry in contest.near_ties()}
    limit = max(_OVERLAP_OF_A_FOLD, _EXCESS_OF_A_FOLD * min(overlaps.values(), default=0.0))
    folded = [entry for entry, overlap in overlaps.items() if overlap > limit]
    if not folded:
        return blend  # Then the overlap belongs to the data.
    for entry in folded:
        contest.penalise_fold(entry)
    return measure(contest.blend())


def _conclude(contest: Contest, spectra: LocalSpectra) -> Solution:
    measured = _unfolded_blend(contest)
    graph, winner = contest.graph, contest.winner
    straight = straightened(measured.factors, winner.periodic, measured.extents)
    if straight is not None:
        other = Measured.of(straight, winner.periodic, graph, contest.seed)
        if other.geometry.shear() <= measured.geometry.shear() + _SHEAR_FROM_STRAIGHTENING:
            measured = other
    diagnostics = judge(gather(measured, graph, spectra, contest.agreement()))
    tried = [
        {
            "method": e.method,
            "n_neighbors": e.n_neighbors,
            "variant": e.variant,
            "score": e.score,
            "loops": int(e.periodic.sum()),
        }
        for e in contest.entries
    ]
    # A tour has already weighed distances against equal steps.
    factors = winner.factors if winner.method == "tour" else measured.factors
    return Solution(
        factors,
        winner.periodic,
        measured.extents,
        winner.method,
        winner.n_neighbors,
        diagnostics,
        tried,
    )
