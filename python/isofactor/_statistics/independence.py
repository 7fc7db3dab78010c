"""How far factors are from independent."""

import numpy as np
from scipy.special import digamma

from .._mapping.kinds import Kinds
from .._util import _core
from .._util.types import Floats
from .ranks import untied
from .smooth import additive_functions, orthonormal

# Of the polynomials of ranks. A higher one sees finer dependence, and more of chance.
DEGREE = 4
# Of the entropy estimate. More neighbours lower its noise, and hide fine dependence.
_NEIGHBORS, _QUERIES = 5, 1000


def modes(R: Floats, kinds: Kinds) -> list[Floats]:
    """For each factor, smooth functions of its ranks that have unit variance and no correlation."""
    each = np.split(additive_functions(R, kinds, DEGREE), len(kinds), axis=1)
    return [orthonormal(own) * len(R) ** 0.5 for own in each]


def ties(a: Floats, b: Floats) -> Floats:
    """For each two columns, the summed squared correlations of their functions, less chance's.

    Both are `additive_functions` of this degree, of ranks with no ties.
    """
    squared = (a.T @ b / len(a)).reshape(-1, DEGREE, b.shape[1] // DEGREE, DEGREE) ** 2
    return np.maximum(squared.sum(axis=(1, 3)) - DEGREE**2 / len(a), 0)


def strongest_tie(R: Floats, kinds: Kinds) -> float:
    functions = additive_functions(R, kinds, DEGREE)
    return float(np.triu(ties(functions, functions), 1).max())


def total_correlation(R: Floats, kinds: Kinds) -> float:
    """Minus the ranks' joint entropy (Kozachenko and Leonenko), in nats: 0 if independent."""
    n, d = R.shape
    if d == 1:
        return 0.0
    R, rank, stride = untied(R), min(_NEIGHBORS, n - 1), -(-n // _QUERIES)
    queries, reach = R[::stride], _core.box_reaches(R, kinds.periods(1.0), stride, rank)[:, None]
    cut_at_edges = np.minimum(queries + reach, 1) - np.maximum(queries - reach, 0)
    sides = np.where(kinds.periodic, np.minimum(2 * reach, 1), cut_at_edges)
    return max(float(digamma(rank) - digamma(n) - np.log(sides).sum(axis=1).mean()), 0)
