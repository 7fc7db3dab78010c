"""Finds and judges the factors of one connected piece of any size."""

from dataclasses import replace

from .._graph.embeddings import TOLERANCE
from .._graph.neighbor_graph import NeighborGraph
from .._mapping.interpolator import Interpolator
from .._mapping.kinds import Kinds
from .._numerics.unmixing import rotation, whiten
from . import settings
from .candidates.coarse import Proposal
from .evidence import Measured, gather
from .request import Request
from .sampling import denoised_graph, first_sample_size, growing_samples, sampled_points
from .screening import screen
from .search import search
from .settings import Round
from .solution import Solution
from .statistics.dimension import LocalSpectra


def solve(piece: NeighborGraph, request: Request) -> Solution:
    is_named = request.method is not None and request.k is not None and not request.n_angles
    return (_solve_as_named if is_named else _solve_automatically)(piece, request)


def _solve_automatically(piece: NeighborGraph, request: Request) -> Solution:
    """Chooses on a sample, and on larger ones while that helps, then interpolates the rest."""
    solution: Solution | None = None
    fitted = piece
    for sample in growing_samples(piece, request.d, request.k, request.seed):
        earlier = None if solution is None else _placed(solution, fitted, sample)
        rounds = None if earlier is None else _rounds_in_noise(sample, request, earlier)
        solution, fitted = search(sample, request, earlier, rounds), sample
        if request.is_linear or _ends_growth(solution, earlier, sample):
            break
    assert solution is not None
    request.progress("placing all rows")
    return _placed(solution, fitted, piece)


def _rounds_in_noise(
    sample: NeighborGraph, request: Request, earlier: Solution
) -> list[Round] | None:
    """Where noise picks the neighbours, more rows sharpen no patch. They only average better."""
    is_open = request.method is None and request.k is None
    if not is_open or sample.growth_dimension() <= settings.NOISY_GROWTH * (request.d + 1):
        return None
    return [replace(settings.AVERAGING_ROUND, loops=(12,) if earlier.kinds.n_angles else ())]


def _ends_growth(solution: Solution, earlier: Solution | None, sample: NeighborGraph) -> bool:
    verdict = solution.screen.verdict
    # In so many dimensions, four times the rows bring no neighbour much nearer.
    is_hopeless = verdict == "failed" and sample.spacing() > settings.SPARSE_NEIGHBORS
    return verdict == "trusted" or is_hopeless or bool(earlier and earlier.matches(solution))


def _solve_as_named(piece: NeighborGraph, request: Request) -> Solution:
    """Exactly the named method and ICA on all the points. Only the verdict uses a sample."""
    method, d, seed = request.method, request.d, request.seed
    assert method is not None
    request.progress(f"{method.name}, k={piece.k}")
    white = whiten(method.embed(piece, d, seed, TOLERANCE).vectors)
    factors = white @ rotation(white, request.ica, seed, piece.threads)

    request.progress("checking the factors")
    points = sampled_points(len(piece), first_sample_size(d), seed)
    graph, kinds = denoised_graph(piece, points, d, seed), Kinds.all_open(d)
    measured = Measured.of(factors[points], kinds, graph, seed)
    evidence = gather(measured, graph, LocalSpectra.of(graph, seed), None)
    screened = screen(evidence)
    return Solution(factors, kinds, measured.extents, method.name, piece.k, screened)


def judged(
    found: Proposal, graph: NeighborGraph, seed: int, remarks: list[str], can_fail: bool
) -> Solution:
    """Factors of a graph's points that came from outside its search, and so are never trusted."""
    measured = Measured.of(found.factors, found.kinds, graph, seed)
    screened = screen(
        gather(measured, graph, LocalSpectra.of(graph, seed), None),
        remarks=remarks,
        can_fail=can_fail,
    )
    return Solution(
        found.factors, found.kinds, measured.extents, found.method, found.n_neighbors, screened
    )


def _placed(solution: Solution, source: NeighborGraph, target: NeighborGraph) -> Solution:
    if source is target:
        return solution
    k = settings.INTERPOLATED_NEIGHBORS
    interpolator = Interpolator(source.samples, source.ids, solution.factors, solution.kinds, k)
    return replace(solution, factors=interpolator.place(target.rows, target.threads)[0])
