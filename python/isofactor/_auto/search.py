"""Tries candidates on one graph until one can be trusted or none is left."""

from collections.abc import Callable
from dataclasses import replace
from functools import partial

from .._graph.methods import METHODS
from .._graph.neighbor_graph import NeighborGraph
from .._util.types import Floats
from . import settings
from .candidates.open import OpenCandidates
from .candidates.periodic import PeriodicCandidates
from .candidates.straightening import straightened
from .contest import Contest
from .evidence import Measured, gather
from .request import Request
from .screening import screen
from .settings import Round
from .solution import Solution
from .statistics.dimension import LocalSpectra


def search(
    graph: NeighborGraph,
    request: Request,
    earlier: Solution | None = None,
    rounds: list[Round] | None = None,
) -> Solution:
    """`earlier` is a solution from fewer points, placed on these, which joins the candidates."""
    contest, spectra = Contest(graph, request), LocalSpectra.of(graph, request.seed)
    if earlier is not None:
        n_angles = earlier.kinds.n_angles
        contest.enter(earlier.method, earlier.n_neighbors, "extended", earlier.factors, n_angles)
    solution, judged = None, 0
    for stage, ends_a_round in _stages(contest, rounds or _rounds(request)):
        for enter in stage:
            enter()
        if len(contest.candidates) > judged:
            solution, judged = _conclude(contest, spectra), len(contest.candidates)
            if contest.admits(contest.winner) and _is_settled(solution):
                break
        if ends_a_round and solution and earlier and _confirms(solution, earlier):
            break
    if solution is None:  # The first stage enters a candidate unless none converges.
        raise contest.failures[0].error
    failed = [
        {
            "method": method,
            "n_neighbors": k,
            "variant": "did not converge",
            "score": None,
            "loops": 0,
        }
        for method, k, _ in contest.failures
    ]
    return replace(solution, candidates=solution.candidates + failed)


def _stages(contest: Contest, plans: list[Round]) -> list[tuple[list[Callable[[], None]], bool]]:
    """The result is judged after each. It comes with whether it is the last of its round."""
    families = OpenCandidates(contest), PeriodicCandidates(contest)
    rounds: list[list[Callable[[], None]]] = [
        [partial(family.enter, plan) for family in families] for plan in plans
    ]
    if contest.request.n_angles == 0:
        return [(both[:1], True) for both in rounds]
    if contest.request.d == 1:  # A loop cut at its widest gap passes every check of an open curve.
        return [(both, True) for both in rounds]
    return [([enter], enter is both[-1]) for both in rounds for enter in both]


def _rounds(request: Request) -> list[Round]:
    method, k = request.method, request.k
    if request.is_linear:
        return [settings.LINEAR_ROUND]
    if k is not None and method is not None:
        return [Round({method.name: (k,)}, loops=(k,))]
    if k is not None:
        # From the last row of the table, so that geodesics are there to start the mixtures from.
        return [Round(dict.fromkeys(reversed(METHODS), (k,)), pca=True, loops=(k,))]
    if method is None:
        return settings.automatic_rounds(request.d)
    fewest = method.fewest_neighbors(request.d)
    sizes = tuple(max(size, fewest + margin) for size, margin in settings.SIZES_AND_MARGINS)
    loops = settings.DECLARED_LOOP_SIZES if request.n_angles else ()
    return [Round(settings.NAMED_SIZES.get(method.name, {method.name: sizes}), loops=loops)]


def _is_settled(solution: Solution) -> bool:
    agreement = solution.screen.measurements["agreement"] or 1
    return solution.screen.verdict == "trusted" and agreement >= settings.SETTLED_AGREEMENT


def _confirms(solution: Solution, earlier: Solution) -> bool:
    """Every round was tried on the fewer points. Only a fold may yield to one of them now."""
    overlap = solution.screen.measurements["overlap"] or 0
    return overlap <= settings.OVERLAP_OF_A_FOLD and earlier.matches(solution)


def _unfolded_blend(contest: Contest) -> Measured:
    """A sheet that a short cut has folded onto itself is still smooth, so the score misses it.

    Measuring folds is dear, and is done only if the blend shows one.
    """

    def measure(factors: Floats) -> Measured:
        return Measured.of(factors, contest.winner.kinds, contest.graph, contest.request.seed)

    blend = measure(contest.blend())
    if blend.geometry.overlap <= settings.OVERLAP_OF_A_FOLD:
        return blend
    overlaps = {each: measure(each.factors).geometry.overlap for each in contest.near_ties()}
    least = min(overlaps.values(), default=0.0)
    limit = max(settings.OVERLAP_OF_A_FOLD, settings.EXCESS_OF_A_FOLD * least)
    folded = [each for each, overlap in overlaps.items() if overlap > limit]
    if not folded:
        return blend  # Then the overlap belongs to the data.
    for each in folded:
        contest.penalise_fold(each)
    return measure(contest.blend())


def _conclude(contest: Contest, spectra: LocalSpectra) -> Solution:
    measured = _unfolded_blend(contest)
    graph, winner = contest.graph, contest.winner
    straight = straightened(measured.factors, winner.kinds, measured.extents)
    if straight is not None:
        other = Measured.of(straight, winner.kinds, graph, contest.request.seed)
        if other.geometry.shear() <= measured.geometry.shear() + settings.SHEAR_FROM_STRAIGHTENING:
            measured = other
    screened = screen(gather(measured, graph, spectra, contest.agreement()))
    tried = [
        {
            "method": each.method,
            "n_neighbors": each.n_neighbors,
            "variant": each.variant,
            "score": each.score,
            "loops": each.kinds.n_angles,
        }
        for each in contest.candidates
    ]
    # A tour has already weighed distances against equal steps.
    factors = winner.factors if winner.method == "tour" else measured.factors
    return Solution(
        factors,
        winner.kinds,
        measured.extents,
        winner.method,
        winner.n_neighbors,
        screened,
        tried,
    )
