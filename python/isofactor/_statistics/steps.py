"""Whether the steps that factors take in time are independent."""

from itertools import combinations

import numpy as np

from .._mapping.kinds import Kinds
from .._util.types import Floats
from .independence import DEGREE
from .ranks import ranks
from .smooth import additive_functions, orthonormal, unexplained


def step_dependence(R: Floats, steps: Floats, kinds: Kinds) -> float:
    """The largest share of one factor's steps that follows another's steps, or its value."""
    n, d = R.shape
    functions = additive_functions(R, kinds, DEGREE)
    # Each factor's own warp scales its steps, which is no fault.
    each = zip(ranks(np.abs(steps)).T, np.split(functions, d, axis=1), strict=True)
    sizes = np.column_stack([unexplained(size, own) for size, own in each])
    places = np.column_stack([np.full(n, n**-0.5), orthonormal(functions)])
    signed = np.sign(steps) * (sizes + 0.5)
    products = (signed[:, a] * signed[:, b] for a, b in combinations(range(d), 2))
    values = np.column_stack([*products, sizes])
    shares = ((places.T @ values) ** 2).sum(axis=0) / ((values**2).sum(axis=0) + 1e-300)
    return max(float(shares.max()) - places.shape[1] / n, 0)
