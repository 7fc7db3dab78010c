"""Improves a candidate with no neighbour graph, so that gaps and repeats do not matter.

The ranks of independent factors fill a cube or a torus evenly. So the rows are matched to an even
grid by optimal transport, the data are fitted as smooth functions on that grid, and the two steps
alternate while the matching cools: kernelised sorting (Quadrianto, Song and Smola 2008) with the
objective of canonical correlation. It undoes a wrong rotation or a bend, and seldom a fold.
"""

from collections.abc import Iterator
from functools import partial

import numpy as np

from ..._mapping.kinds import Kinds
from ..._statistics.ranks import coded
from ..._statistics.smooth import slowest_terms, smooth_functions
from ..._util import _core
from ..._util.types import Floats, Ints
from ..._verdict.confidence import FEWEST_ROWS
from ..candidate import Candidate, Origin, Task
from ..consensus import Entry
from ..pool import Pool
from ..space import Space

# The grid has about so many nodes, which leaves too few to a side beyond four factors.
_NODES, _MOST_FACTORS = 600, 4
# So many starts, of which no two correlate this well.
_STARTS, _SAME_START = 8, 0.9
_FUNCTIONS_PER_FACTOR = 14
# From soft to sharp, as shares of the mean gain for each factor.
_HEATS = np.geomspace(0.3, 0.1, 8)
# A function with this prior variance is shrunk by half. It is the ridge on the residuals too.
_RIDGE = 0.03
_IMBALANCE, _MOST_ROUNDS = 0.03, 40


def coupled(pool: Pool) -> Iterator[Task]:
    """From the best candidates that differ from each other."""
    if not pool.problem.is_free or pool.count > _MOST_FACTORS or len(pool.ids) < FEWEST_ROWS // 2:
        return
    if pool.leads_by_steps:  # A recording's values are tied by chance, however free its steps are.
        return
    starts, targets = list[Entry](), Space.shared(pool.spaces, pool.score.shares).points
    for entry in pool.consensus(pool.count).entries:
        if all(np.abs(own.matched(entry)[1]).mean() < _SAME_START for own in starts):
            starts.append(entry)
            origin = entry.candidate.origin.varied("coupled")
            yield Task(origin, (len(starts), 0), partial(_couple, entry, pool.ids, origin, targets))
        if len(starts) == _STARTS:
            return


def _couple(start: Entry, ids: Ints, origin: Origin, targets: Floats) -> Iterator[Candidate]:
    (n, d), kinds = start.ranks.shape, Kinds.of(start.candidate.kinds.periodic)
    side = min(round(_NODES ** (1 / d)), 64)
    nodes = (np.indices([side] * d).reshape(d, -1).T + 0.5) / side
    size = min(_FUNCTIONS_PER_FACTOR * d, n // 4), min(_FUNCTIONS_PER_FACTOR, side * 3 // 4)
    on_nodes, on_rows = (smooth_functions(R, kinds, *size) for R in (nodes, start.ranks))
    variances = slowest_terms(kinds, *size)[1][:, None]
    kept, covariance = variances / (variances + _RIDGE), targets.T @ targets / n
    ridge = _RIDGE * np.linalg.norm(covariance, 2) * np.eye(len(covariance))
    fitted = _inverse_root(on_rows.T @ on_rows / n) @ on_rows.T @ targets / n
    rows, prices = np.c_[targets, np.ones(n)].astype(np.float32), np.zeros(len(nodes))
    for heat in _HEATS:
        weights = kept * fitted @ np.linalg.inv(covariance - fitted.T @ (kept * fitted) + ridge)
        unit, means = heat * (weights * fitted).sum() / d + 1e-300, on_nodes @ weights
        offsets = prices - (means * (on_nodes @ fitted)).sum(axis=1) / 2
        plan = rows @ (np.c_[means, offsets].T / unit).astype(np.float32)
        prices += unit * _core.balance(plan, _IMBALANCE, _MOST_ROUNDS)
        sums = on_nodes.T @ (sent := plan.T @ rows / n)[:, :-1]
        fitted = _inverse_root(on_nodes.T * sent[:, -1] @ on_nodes) @ sums
    mean = plan @ coded(nodes, kinds).astype(np.complex64)
    factors = np.where(kinds.periodic, np.angle(mean), mean.real).astype(np.float64)
    yield Candidate(ids, factors, kinds, origin, start=start.candidate)


def _inverse_root(gram: Floats) -> Floats:
    values, vectors = np.linalg.eigh(gram)
    return (vectors / np.sqrt(np.maximum(values, 0) + 0.01)) @ vectors.T
