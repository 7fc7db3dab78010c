"""The few figures that each factor's verdict rests on. docs/verdict.md defines them."""

from dataclasses import dataclass
from itertools import combinations

import numpy as np

from ..._mapping.kinds import Kinds
from ..._util import _core
from ..._util.types import Bools, Floats, Ints
from .. import settings
from ..statistics.independence import modes
from ..statistics.merit import orthonormal
from ..statistics.ranks import ranks
from .forks import side_arm
from .surface import Surface

_BULK = 0.97  # The rows that the surface misses by most are its own fault, as in a far tail.
_LIGHT_TAILS = 2.4  # A kurtosis; a Gaussian has 3.
_HARMONICS = (3, 4)
# Noise opens a cut loop by up to 0.04 of its length. Neighbours bridge wider gaps too, where there
# are several factors.
_NEARLY_CLOSED = 0.05
_SEAM_NEIGHBORS, _FAR_END = 5, 0.8


@dataclass(frozen=True)
class Measures:
    """Each has a value for every factor, or for every pair."""

    extents: Floats
    blur: Floats
    leftover: Floats
    branching: Floats
    forking: Floats
    filling: Floats
    seam: Floats
    redundancy: Floats
    dependence: Floats
    shear: Floats
    anisotropy: Floats

    @classmethod
    def of(
        cls, points: Floats, factors: Floats, kinds: Kinds, stretch: Ints | None, is_split: bool
    ) -> "Measures":
        """The rows are in random order, and only the first have `points`.

        For a recording, `stretch` numbers each row's part of it. Only parts count as independent.
        """
        d, some = len(kinds), slice(len(points))
        surface, R = Surface(points, factors[some], kinds), ranks(factors)
        lengths = surface.lengths(factors)
        # A rank correlation cares for the bulk, however long a tail is.
        bulk = np.diff(np.quantile(lengths, [0.1, 0.9], axis=0), axis=0)[0] / 2.6
        extents = np.maximum(np.minimum(lengths.std(axis=0), bulk), 1e-150 * (np.ptp(points) or 1))
        each = [modes(column, kind) for column, kind in zip(R.T, kinds, strict=True)]
        sides = (np.arange(len(R)) if stretch is None else stretch)[some] % 2 == 0

        sizes = np.linalg.norm(surface.residuals, axis=1)
        is_usual = sizes <= np.quantile(sizes, _BULK)
        floor, top, along = _left_between_like_rows(
            surface.residuals, R[some], kinds, is_usual, sides
        )
        reach = modes(ranks(np.abs(along)[:, None])[:, 0])
        spread = np.array([_association(reach, own[some], None) for own in each])
        excess = np.sqrt(max(top**2 - (settings.NOISE_SPREAD * floor) ** 2, 0))

        dependence, anisotropy = np.zeros((d, d)), np.full((d, d), np.inf)
        for a, b in combinations(range(d), 2):
            dependence[a, b] = dependence[b, a] = _association(each[a], each[b], stretch)
            if not (kinds[a].is_periodic or kinds[b].is_periodic):
                anisotropy[a, b] = anisotropy[b, a] = _anisotropy(lengths[:, [a, b]], stretch)
        blur = floor / extents
        # A split tells factors apart by effects that merely add up, at whatever angle.
        additive, whole = (
            (own[is_usual] ** 2).sum(axis=1).mean()
            for own in (surface.additive_residuals, surface.residuals)
        )
        joint = np.sqrt(max(additive - whole, 0)) / np.minimum.outer(extents, extents)
        shear = np.minimum(surface.cosines(), 2 * joint if is_split else 1)
        # Noise turns the directions too.
        shear = np.maximum(shear - np.maximum.outer(blur, blur) / 2, 0) * (1 - np.eye(d))
        return cls(
            extents,
            blur,
            top / extents,
            excess / extents * spread,
            np.full(d, side_arm(points, factors[some, 0]) if d == len(kinds.open) == 1 else 0.0),
            _filling(points, surface.residuals, factors[some], kinds),
            _seams(points, R[some], ~kinds.periodic & (surface.openings() < _NEARLY_CLOSED)),
            _redundancy(each, extents),
            dependence,
            shear,
            anisotropy,
        )


def _left_between_like_rows(
    residuals: Floats, R: Floats, kinds: Kinds, is_usual: Bools, sides: Bools
) -> tuple[float, float, Floats]:
    """The spread in a usual direction and in the strongest, and the residuals along that.

    A difference between rows of like factors cancels what the surface was too stiff to follow.
    """
    turns = np.where(kinds.periodic, 2 * np.pi, 1)
    places = _core.Rows.dense(kinds.euclidean(R * turns, 1 / turns))
    left, right = (np.flatnonzero(is_usual & own).astype(np.int32) for own in (sides, ~sides))
    if min(len(left), len(right)) == 0:
        return 0.0, 0.0, np.zeros(len(R))
    like = right[_core.nearest_neighbors(places.select(right), places.select(left), 1, 1)[1][:, 0]]
    steps = residuals[left] - residuals[like]
    variances, axes = np.linalg.eigh(steps.T @ steps / (2 * len(steps)))
    # The factors have absorbed the noise along themselves.
    across = np.maximum(variances[min(len(kinds), len(variances) - 1) :], 0)
    usual, along = across[(len(across) - 1) // 2], residuals @ axes[:, -1]
    if len(across) == 1 and (along**4).mean() < _LIGHT_TAILS * (along**2).mean() ** 2:
        usual = 0  # The only direction that is left has edges, so it is no noise.
    return float(usual**0.5), float(across[-1] ** 0.5), along


def _filling(points: Floats, residuals: Floats, factors: Floats, kinds: Kinds) -> Floats:
    """For each angle, the share of rows that lie over half way from its loop to the centre."""
    shares = np.zeros(len(kinds))
    for j in np.flatnonzero(kinds.periodic):
        circle = np.c_[np.cos(factors[:, j]), np.sin(factors[:, j]), np.ones(len(points))]
        spokes = circle[:, :2] @ np.linalg.lstsq(circle, points, rcond=None)[0][:2]
        shares[j] = np.mean(-(residuals * spokes).sum(axis=1) > (spokes**2).sum(axis=1) / 2)
    return shares


def _seams(points: Floats, R: Floats, may_close: Bools) -> Floats:
    """The share of rows with a neighbour at the other end. A faint factor has those anyway."""
    if not may_close.any():
        return np.zeros(len(may_close))
    rows = _core.Rows.dense(np.ascontiguousarray(points))
    lists = _core.nearest_neighbors(rows, None, _SEAM_NEIGHBORS, 1)[1]
    return (np.abs(R[lists] - R[:, None]) > _FAR_END).any(axis=1).mean(axis=0) * may_close


def _inflation(terms: Floats, stretch: Ints | None) -> float:
    """How many times more the columns' sums vary than they would for independent rows."""
    if stretch is None:
        return 1.0
    terms = terms - terms.mean(axis=0)
    sums = np.eye(stretch.max() + 1)[stretch].T @ terms
    return max(float((np.abs(sums) ** 2).sum() / ((np.abs(terms) ** 2).sum() or 1)), 1.0)


def _association(a: Floats, b: Floats, stretch: Ints | None) -> float:
    """The root sum of squared correlations between two sets of modes, less what chance may give."""
    n, count = len(a), a.shape[1] * b.shape[1]
    chance = (count + 2 * np.sqrt(2 * count)) / n
    if stretch is not None and count:
        chance *= _inflation((a[:, :, None] * b[:, None]).reshape(n, -1), stretch)
    return float(np.sqrt(max(((a.T @ b / n) ** 2).sum() - chance, 0)))


def _anisotropy(pair: Floats, stretch: Ints | None) -> float:
    """The evidence that some directions differ from others; about 3 if none do.

    Skew shows as a third harmonic of the angle, and tails that are not Gaussian as a fourth.
    """
    z = (pair - pair.mean(axis=0)) / np.maximum(pair.std(axis=0), 1e-300) @ np.array([1, 1j])
    outward, phases = ranks(np.abs(z)[:, None]), np.exp(1j * np.angle(z))[:, None]
    terms = (
        np.linalg.qr(outward ** np.array([m / 2, m / 2 + 3]))[0] * phases**m for m in _HARMONICS
    )
    return max(
        float((np.abs(own.sum(axis=0)) ** 2).sum()) / _inflation(own, stretch) for own in terms
    )


def _redundancy(each: list[Floats], extents: Floats) -> Floats:
    """The share of each factor that is a smooth function of the longer ones."""
    order, shares = np.argsort(-extents, kind="stable"), np.zeros(len(each))
    basis = np.empty((len(each[0]), 0))
    for j in order:
        own = each[j][:, :1]
        shares[j] = ((basis.T @ own) ** 2).sum() / ((own**2).sum() or 1) - basis.shape[1] / len(own)
        basis = np.hstack([basis, orthonormal(each[j] - basis @ (basis.T @ each[j]))])
    return shares
