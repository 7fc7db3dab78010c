"""The ordinary fit: the factors of every piece's points, from its neighbour graph."""

from dataclasses import replace

import numpy as np

from .._auto import settings
from .._auto.candidates.coarse import Proposal
from .._auto.counting import count_factors, recount_factors
from .._auto.request import Request
from .._auto.screening import worst
from .._auto.solution import Solution
from .._auto.solve import solve
from .._graph.embeddings import TOLERANCE
from .._graph.methods import check_neighbor_count
from .._mapping.interpolator import Interpolator, place_on_nearest
from .._mapping.kinds import Kinds
from .._numerics.backend import Backend
from .._util.checks import check_enough_rows
from .._util.progress import Progress
from .._util.types import Ints
from .options import FitOptions
from .prepare import Prepared
from .result import Findings, Subject


def local_count(prepared: Prepared, options: FitOptions) -> int:
    """The number of factors that neighbours can see."""
    d = max(count_factors(piece, options.seed) for piece in prepared.pieces)
    return options.check_factors(max(d, options.n_angles or 0))


def find_factors(
    prepared: Prepared, options: FitOptions, d: int, progress: Progress, *, is_linear: bool = False
) -> Findings:
    """By the neighbour graph of each piece."""
    for piece in prepared.pieces:
        check_neighbor_count(piece.k, options.method, d, len(piece))
        check_enough_rows(len(piece), d)
    if options.ica is None:
        return _embedding_alone(prepared, options)

    request = replace(request_for(d, prepared, options, progress), is_linear=is_linear)
    solutions = [solve(piece, request) for piece in prepared.pieces]
    if options.counts_factors and prepared.d <= (fewer := max(map(recount_factors, solutions))) < d:
        solutions = [solve(piece, replace(request, d=fewer)) for piece in prepared.pieces]
    return findings_of(prepared, [piece.ids for piece in prepared.pieces], solutions, options)


def request_for(d: int, prepared: Prepared, options: FitOptions, progress: Progress) -> Request:
    assert options.ica is not None
    k = None if options.chooses_k else prepared.k
    return Request(d, options.method, k, options.ica, options.seed, progress, options.n_angles)


def proposal_of_groups(findings: Findings, ids: Ints, backend: Backend) -> Proposal:
    """The factors of aligned pieces for some rows, as an entry in the race of views."""
    pieces, about = findings.interpolators, findings.attributes
    factors = place_on_nearest(pieces, pieces[0].samples.rows(ids), backend.threads)[0]
    return Proposal(about["method"], about["n_neighbors"], "", factors, pieces[0].kinds)


def _embedding_alone(prepared: Prepared, options: FitOptions) -> Findings:
    [piece], method, d = prepared.pieces, options.method, prepared.d
    assert method is not None
    found = method.embed(piece, d, options.seed, TOLERANCE)
    coordinates, kinds = method.orient(found, piece), Kinds.all_open(d)
    interpolator = Interpolator(piece.samples, piece.ids, coordinates, kinds, prepared.k)
    extras = {"eigenvalues": found.eigenvalues, "solver": found.solver, "sigma": found.sigma}
    return Findings([interpolator], None, {name: x for name, x in extras.items() if x is not None})


def findings_of(
    prepared: Prepared, pieces: list[Ints], solutions: list[Solution], options: FitOptions
) -> Findings:
    """Each solution holds the factors of one piece's rows."""
    k = settings.INTERPOLATED_NEIGHBORS if options.chooses else prepared.k
    interpolators = [
        Interpolator(prepared.pieces[0].samples, ids, *solution.in_fixed_order(), k)
        for ids, solution in zip(pieces, solutions, strict=True)
    ]
    kinds = [interpolator.kinds for interpolator in interpolators]
    attributes = {
        "method": solutions[0].method,
        "n_neighbors": solutions[0].n_neighbors,
        "candidates": [
            {**tried, "piece": number}
            for number, solution in enumerate(solutions)
            for tried in solution.candidates
        ],
        "periodic": np.all([own.periodic for own in kinds], axis=0),
    }
    screens = [solution.screen for solution in solutions]
    subjects = [Subject(known, screens[at], (at,)) for at, known in enumerate(interpolators)]
    return Findings(interpolators, worst(screens), attributes, subjects=subjects)
