"""The rows as a smooth function of their factors, fitted by least squares.

It needs no neighbours, so it serves any number of factors, however they were found; and noise does
not bend it, as it bends small patches.
"""

from functools import cached_property
from itertools import combinations

import numpy as np

from .._mapping.kinds import Kinds
from .._statistics.ranks import ranks
from .._util.types import Floats

_TAILS = np.array([0.003, 0.01, 0.02])
_KNOTS = np.r_[0, _TAILS, np.linspace(0.04, 0.96, 24), 1 - _TAILS[::-1], 1]
_RIDGE, _RIDGE_OF_PRODUCTS = 1e-6, 1e-3
# The degree in one factor, and in each of a pair. Each kind gets a term for so many rows.
_DEGREE, _JOINT_DEGREE, _ROWS_PER_TERM = 16, 6, 9
_BY_CHANCE = 3
_TRACKS, _PROBES, _SECANT = 9, 200, 0.08


class Surface:
    def __init__(self, points: Floats, factors: Floats, kinds: Kinds) -> None:
        (n, d), self._kinds, self._factors = factors.shape, kinds, factors
        self._ranks = ranks(factors)
        # Ranks alone would leave the tails no room, and values alone the peaks.
        low, high = np.quantile(factors, _TAILS[0] * np.array([1, -1]) + [0, 1], axis=0)
        values = np.clip((factors - low) / np.maximum(high - low, 1e-300), 0, 1)
        values = np.where(kinds.periodic, factors / (2 * np.pi) + 0.5, values)
        self._places = (self._ranks + values) / 2
        room = n / _ROWS_PER_TERM
        self._degree = int(np.clip(room / d, 2, _DEGREE)) // 2 * 2
        pairs = d * (d - 1) // 2
        self._joint = int(min((room / pairs) ** 0.5, _JOINT_DEGREE)) // 2 * 2 if pairs else 0

        basis, additive = self._basis(self._places), 1 + d * self._degree
        normal, sums = basis.T @ basis / n, basis.T @ points / n
        ridge = np.where(np.arange(len(normal)) < additive, _RIDGE, _RIDGE_OF_PRODUCTS)
        ridge[0] = 0
        normal += np.diag(ridge)
        weights = np.linalg.solve(normal, sums)
        alone = np.linalg.solve(normal[:additive, :additive], sums[:additive])
        # Scaled to what they would be for rows that the fit had not seen.
        self.residuals = (points - basis @ weights) / np.sqrt(max(1 - len(normal) / n, 0.1))
        self.additive_residuals = points - basis[:, :additive] @ alone
        self.additive_residuals /= np.sqrt(max(1 - additive / n, 0.1))
        # Wiggles that only follow the noise would add to every length.
        triangle = np.linalg.cholesky(normal)
        terms = np.linalg.solve(triangle, sums)
        noise = _BY_CHANCE * (self.residuals**2).sum() / n**2
        kept = 1 - noise / np.maximum((terms**2).sum(axis=1, keepdims=True), noise or 1e-300)
        self._weights = np.linalg.solve(triangle.T, terms * kept)

    def lengths(self, factors: Floats) -> Floats:
        """Any rows' factors as arc lengths, the median over some tracks along each."""
        result = np.empty_like(factors)
        for j, path in enumerate(self._paths):
            steps = np.median(np.linalg.norm(np.diff(path, axis=1), axis=2), axis=0)
            stops, covered = np.quantile(self._factors[:, j], _KNOTS), np.r_[0, np.cumsum(steps)]
            result[:, j] = np.interp(factors[:, j], stops, covered)
        return result

    def openings(self) -> Floats:
        """The distance between each factor's two ends, over its length."""
        paths = np.array(self._paths)
        across = np.linalg.norm(paths[:, :, -1] - paths[:, :, 0], axis=2)
        along = np.linalg.norm(np.diff(paths, axis=2), axis=3).sum(axis=2)
        return np.median(across / np.maximum(along, 1e-300), axis=1)

    def cosines(self) -> Floats:
        """The typical cosine of the angle between each two factors' directions."""
        slopes = []
        for j, own in enumerate(np.sort(self._places, axis=0).T):
            ends = np.repeat(self._places[None, :_PROBES], 2, axis=0)
            shares = self._ranks[:_PROBES, j] + np.array([[-_SECANT], [_SECANT]])
            ends[..., j] = own[(shares.clip(0, 1) * (len(own) - 1)).astype(int)]
            slopes.append(self._at(ends[1]) - self._at(ends[0]))
        J = np.stack(slopes, axis=1)
        products = J @ J.swapaxes(1, 2)
        lengths = np.sqrt(np.einsum("naa->na", products))
        weights = np.maximum(lengths[:, :, None] * lengths[:, None], 1e-300)
        # A level of a discrete factor has no direction, and next to no length.
        weights = np.maximum(weights, 0.1 * weights.mean(axis=0))
        return np.sqrt(((products / weights) ** 2).mean(axis=0))

    @cached_property
    def _paths(self) -> list[Floats]:
        """For each factor, the points of some tracks along it."""
        paths = []
        for j, own in enumerate(self._places.T):
            tracks = np.repeat(self._places[:_TRACKS, None], len(_KNOTS), axis=1)
            tracks[..., j] = np.quantile(own, _KNOTS)
            path = self._at(tracks.reshape(-1, tracks.shape[2]))
            paths.append(path.reshape(*tracks.shape[:2], -1))
        return paths

    def _at(self, places: Floats) -> Floats:
        return self._basis(places) @ self._weights

    def _basis(self, places: Floats) -> Floats:
        columns = list(zip(self._kinds, places.T, strict=True))
        each = [kind.modes(own, self._degree) for kind, own in columns]
        low = [kind.modes(own, self._joint) for kind, own in columns if self._joint]
        products = [
            (a[:, :, None] * b[:, None]).reshape(len(a), -1) for a, b in combinations(low, 2)
        ]
        return np.hstack([np.ones((len(places), 1)), *each, *products])
