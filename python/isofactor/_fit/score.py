"""The one score. It sees only the factors' ranks, so a monotonic warp costs nothing."""

import numpy as np

from .._mapping.kinds import Kinds
from .._statistics.independence import DEGREE, ties, total_correlation
from .._statistics.neighbors import even_places, nearest, roughness
from .._statistics.ranks import coded
from .._statistics.smooth import (
    ROWS_PER_FUNCTION,
    additive_functions,
    orthonormal,
    smooth_functions,
)
from .._statistics.steps import step_dependence
from .._util import _core
from .._util.types import Floats, Ints
from .space import Space

# benchmarks/corpus.py shows what the corpus loses without each.
WEIGHTS = {
    "information": 2.4,
    "likeness": 0.6,
    "no fold": 1.0,
    "additivity": 0.26,
    "independence in pairs": 0.3,
    "independence": 0.3,
    "smoothness": 0.3,
    "steps": 1.0,
    "closure": 0.5,
    "thrift": 0.65,
}
_FUNCTIONS_PER_FACTOR = 12
# Added to a share before its log is taken: the first to what is left of one component, and the
# second to the other faults. Nothing is gained by being much better than these.
_UNEXPLAINED, _FAULTLESS = 0.03, 0.004
# A recording crosses its range only so often, which ties even independent factors this much.
_TIED_IN_TIME = 0.1


def total(terms: dict[str, float]) -> float:
    return float(sum(WEIGHTS[name] * value for name, value in terms.items()))


def of_the_count(terms: dict[str, float]) -> float:
    """Steps can be tied only among several factors, so they have no say in how many there are."""
    return total(terms | {"steps": 0.0})


def sharpness(terms: dict[str, float]) -> float:
    """The less noise a fit leaves, the more a difference in score means."""
    return float(np.exp(terms["additivity"] / 3))


class Score:
    def __init__(self, spaces: list[Space], successive: Ints | None) -> None:
        self._spaces, self._successive = spaces, successive
        self.shares = _shares(spaces)
        self._targets = np.hstack([own.targets for own in spaces])
        self._say = np.repeat(self.shares, [own.targets.shape[1] for own in spaces])
        self._points = np.hstack([own.points for own in spaces], dtype=np.float32)
        self._starts = np.cumsum([0, *(own.points.shape[1] for own in spaces[:-1])])

    def terms(self, R: Floats, kinds: Kinds, stepping: Floats | None = None) -> dict[str, float]:
        """Higher is better in each. `stepping` ranks the rows that are paired in time."""
        (n, d), code = R.shape, coded(R, kinds)
        count = min(_FUNCTIONS_PER_FACTOR * d, n // ROWS_PER_FUNCTION)
        # How much of every view's components is a smooth function of the factors, in nats.
        basis = orthonormal(smooth_functions(R, kinds, count))
        left = _left(np.square(basis.T @ self._targets).sum(axis=0), basis)
        information = -self._say @ np.log(left + _UNEXPLAINED)
        # How much of them rows of like factors share, whatever the function.
        alike = nearest(even_places(R, kinds), min(DEGREE, n - 1))
        likeness = self._say @ (1 - n * _core.mean_squared_steps(self._targets, alike) / 2)
        # The theorem's case, in the view that suits best: effects that add up, and no tear.
        sums = orthonormal(additive_functions(R, kinds, min(2 * DEGREE, count // d)))
        explained = np.square(sums.T.astype(np.float32) @ self._points).sum(axis=0, dtype=float)
        residual = _left(np.add.reduceat(explained, self._starts).max() / n, sums)
        rough = [np.log(roughness(code, own.neighbors) + _FAULTLESS) for own in self._spaces]
        functions = additive_functions(R, kinds, DEGREE)
        tied = np.triu(ties(functions, functions), 1).sum() / d
        by_chance = 0 if self._successive is None else _TIED_IN_TIME
        # Smoothing ties the steps, and white noise unties them, whatever the factors do.
        in_steps = _TIED_IN_TIME / 2 if self._spaces[0].viewing.is_smoothed else _FAULTLESS
        return {
            "information": np.log(max(information, _FAULTLESS)),
            "likeness": np.log(max(likeness, _FAULTLESS)),
            "no fold": -self._folding(alike),
            "additivity": -np.log(residual + _FAULTLESS),
            "independence in pairs": -np.log(tied + _FAULTLESS + by_chance),
            "independence": -np.log(total_correlation(R, kinds) / d + _UNEXPLAINED + by_chance),
            "smoothness": -np.mean(rough, axis=1).min(),
            "steps": -np.log1p(self.step_dependence(stepping, kinds) / in_steps),
            # An angle is proposed only if it closes, and one cut costs a curve next to nothing.
            "closure": kinds.n_angles / d,
            # Noise gives any further factor something to explain.
            "thrift": -d,
        }

    def _folding(self, alike: Ints) -> float:
        """How much further apart rows of like factors lie than neighbours do. On the few rows on
        which views are compared, neighbours are too far apart to tell."""
        if (home := self._spaces[0]).lists is None:
            return 0.0
        apart, near = (
            _core.mean_squared_steps(home.leading, own).sum() for own in (alike, home.neighbors)
        )
        return float(np.log(apart / near + DEGREE))

    def step_dependence(self, R: Floats | None, kinds: Kinds) -> float:
        if R is None or self._successive is None:
            return 0.0
        here, there = self._successive.T
        return step_dependence(R[here], kinds.canonical(2 * np.pi * (R[there] - R[here])), kinds)


def _left(explained: Floats, basis: Floats) -> Floats:
    """The share that a basis which explains so much would leave of rows that it had not seen."""
    return np.maximum(1 - explained, 0) / (1 - basis.shape[1] / len(basis))


def _shares(spaces: list[Space]) -> Floats:
    """Each view's say. Views that show the same thing divide one say among them."""
    likeness = np.array([[((a.targets.T @ b.targets) ** 2).sum() for b in spaces] for a in spaces])
    shares = 1 / ((likeness / likeness.diagonal()[:, None]) ** 2).sum(axis=1)
    return shares / shares.sum()
