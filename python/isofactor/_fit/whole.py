"""The fit of rows that are taken as one manifold."""

import numpy as np

from .._graph.embeddings import TOLERANCE
from .._graph.methods import check_neighbor_count
from .._mapping.interpolator import Interpolator
from .._mapping.kinds import Kinds
from .._util.checks import check_enough_rows
from .._verdict.confidence import Evidence
from .candidate import INTERPOLATED
from .prepare import DisconnectedError
from .problem import Problem
from .remainder import completed
from .result import Findings
from .select import Tier, select


def embedding_alone(problem: Problem) -> Findings:
    options, prepared = problem.options, problem.home.prepared
    if len(prepared.pieces) > 1:
        raise DisconnectedError.between(prepared, options)
    [piece], method, d = prepared.pieces, options.method, prepared.d
    assert method is not None
    check_neighbor_count(piece.k, method, d, len(piece))
    check_enough_rows(len(piece), d)
    found = method.embed(piece, d, options.seed, TOLERANCE)
    coordinates, kinds = method.orient(found, piece), Kinds.all_open(d)
    interpolator = Interpolator(piece.samples, piece.ids, coordinates, kinds, prepared.k)
    extras = {"eigenvalues": found.eigenvalues, "solver": found.solver, "sigma": found.sigma}
    return Findings(
        problem.home, [interpolator], {k: x for k, x in extras.items() if x is not None}
    )


def fit_whole(problem: Problem, tiers: tuple[Tier, ...]) -> Findings:
    """For all fitted rows: longest extent first, and oriented in a way that ignores their order."""
    answer = completed(problem, select(problem, tiers))
    frame, found, prepared = answer.frame, answer.candidate, answer.frame.prepared
    ids, order = prepared.fitted_ids, np.argsort(-answer.extents, kind="stable")
    factors, kinds = found.at(ids, frame)[:, order], found.kinds.reordered(order)
    if found.subspaces is None:
        zeros, signs = kinds.orientation(factors)
        factors = kinds.canonical((factors - zeros) * signs)
    k = INTERPOLATED if frame.options.chooses else prepared.k
    attributes = {
        "method": found.origin.method,
        "n_neighbors": found.origin.n_neighbors,
        "candidates": [{**tried, "piece": 0} for tried in answer.tried],
        "periodic": kinds.periodic,
    }
    known, evidence = Interpolator(prepared.working, ids, factors, kinds, k), answer.evidence
    by_piece: dict[tuple[int, ...], Evidence] = {(0,): evidence.reordered(order)}
    why, subspaces = answer.view_reason, found.subspaces
    return Findings(frame, [known], attributes, by_piece, why, subspaces, rivals=answer.rivals)
