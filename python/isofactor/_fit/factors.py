"""Finds the factors of the fitted points of every piece."""

from dataclasses import replace

import numpy as np

from .._auto import settings
from .._auto.counting import count_factors, recount_factors
from .._auto.request import Request
from .._auto.solution import Solution
from .._auto.solve import solve
from .._auto.verdict import combine
from .._graph.embeddings import TOLERANCE
from .._graph.methods import check_neighbor_count
from .._mapping.interpolator import Interpolator
from .._mapping.kinds import Kinds
from .._util.checks import check_enough_rows
from .._util.progress import Progress
from .options import FitOptions
from .prepare import Prepared
from .result import Findings


def find_factors(prepared: Prepared, options: FitOptions, progress: Progress) -> Findings:
    d = prepared.d
    if options.counts_factors:
        progress("counting the factors")
        d = options.check_factors(max(count_factors(p, options.seed) for p in prepared.pieces))
    for piece in prepared.pieces:
        check_neighbor_count(piece.k, options.method, d, len(piece))
        check_enough_rows(len(piece), d)
    if options.ica is None:
        return _embedding_alone(prepared, options)

    k = None if options.chooses_k else prepared.k
    request = Request(d, options.method, k, options.ica, options.seed, progress)
    solutions = [solve(piece, request) for piece in prepared.pieces]
    if options.counts_factors and prepared.d <= (fewer := max(map(recount_factors, solutions))) < d:
        solutions = [solve(piece, replace(request, d=fewer)) for piece in prepared.pieces]
    return _findings(prepared, solutions, options)


def _embedding_alone(prepared: Prepared, options: FitOptions) -> Findings:
    [piece], method, d = prepared.pieces, options.method, prepared.d
    assert method is not None
    found = method.embed(piece, d, options.seed, TOLERANCE)
    coordinates, kinds = method.orient(found, piece), Kinds.all_open(d)
    interpolator = Interpolator(piece.samples, piece.ids, coordinates, kinds, prepared.k)
    extras = {"eigenvalues": found.eigenvalues, "solver": found.solver, "sigma": found.sigma}
    return Findings([interpolator], None, {name: x for name, x in extras.items() if x is not None})


def _findings(prepared: Prepared, solutions: list[Solution], options: FitOptions) -> Findings:
    k = settings.INTERPOLATED_NEIGHBORS if options.chooses else prepared.k
    interpolators = [
        Interpolator(piece.samples, piece.ids, *solution.in_fixed_order(), k)
        for piece, solution in zip(prepared.pieces, solutions, strict=True)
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
    diagnostics = combine([solution.diagnostics for solution in solutions], kinds)
    return Findings(interpolators, diagnostics, attributes)
