"""Where the groups lie, as further factors."""

import numpy as np
from scipy.sparse import csr_array
from scipy.sparse.csgraph import minimum_spanning_tree, shortest_path
from scipy.spatial.distance import pdist, squareform

from ..._util.types import Floats
from .. import settings


def principal_positions(centres: Floats) -> Floats:
    """A row for each group, and a column for each direction in which they clearly differ."""
    scores, spreads, _ = np.linalg.svd(centres - centres.mean(axis=0), full_matrices=False)
    return scores[:, spreads > settings.FAINTEST_POSITION * spreads[0]]


def positions(centres: Floats, count: int) -> Floats:
    """A single one runs along the chain of nearest groups, since levels may lie on a curve."""
    if count != 1:
        return principal_positions(centres)[:, :count]
    # In a dense array, SciPy would take a short edge for none.
    tree = minimum_spanning_tree(csr_array(squareform(pdist(centres) + np.finfo(float).tiny)))
    lengths = shortest_path(tree, directed=False)
    return lengths[:, [lengths.max(axis=0).argmax()]]
