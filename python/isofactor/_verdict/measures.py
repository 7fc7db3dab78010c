"""The figures that each factor's confidence rests on. docs/verdict.md defines them.

All are 0 for a perfect fit, and grow with what they measure.
"""

from itertools import combinations

import numpy as np

from .._graph.neighbor_graph import NeighborGraph
from .._mapping.kinds import Kinds
from .._statistics.independence import modes
from .._statistics.neighbors import close_count, even_places, has_a_gap, nearest, roughness
from .._statistics.ranks import coded, ranks
from .._statistics.smooth import orthonormal
from .._util import _core
from .._util.types import Bools, Floats, Ints
from .forks import side_arm
from .surface import Surface

# The surface is fitted to so many rows, or to an eighth of that for each factor.
_ROWS = 1200
_BULK = 0.97  # The rows that the surface misses by most are its own fault, as in a far tail.
_LIGHT_TAILS = 2.4  # A kurtosis; a Gaussian has 3.
# By chance, noise spreads this many times more in its strongest direction than in a usual one.
_NOISE_SPREAD = 1.4
# Noise opens a cut loop by up to 0.04 of its length. Neighbours bridge wider gaps too, where there
# are several factors.
_NEARLY_CLOSED = 0.05
# Rows of like factors overlap beyond this many times their neighbourhood's radius.
_OVERLAP = 1.5
# A recording counts as so many independent stretches.
_STRETCHES = 20
# Of the test for a round cloud, at which a pair counts as half round. It is 3 if the pair is round.
_HALF_ROUND = 7


def measure(
    graph: NeighborGraph,
    factors: Floats,
    kinds: Kinds,
    places: Ints | None,
    is_split: bool,
    clouds: list[Floats],
) -> dict[str, Floats]:
    """Of a graph's points, which are in random order. `places` gives their order in time.

    They count as a round cloud if any of `clouds`, which are versions of the factors, is one.
    """
    (n, d), R = factors.shape, ranks(factors)
    some = slice(max(_ROWS, _ROWS * d // 8))
    points = graph.samples.values[some] - graph.samples.values[0]
    stretch = None if places is None else places.argsort().argsort() * _STRETCHES // n
    surface, each = Surface(points, factors[some], kinds), modes(R, kinds)
    lengths = surface.lengths(factors)
    # A rank correlation cares for the bulk, however long a tail is.
    bulk = np.diff(np.quantile(lengths, [0.1, 0.9], axis=0), axis=0)[0] / 2.6
    extents = np.maximum(np.minimum(lengths.std(axis=0), bulk), 1e-9 * (np.ptp(points) or 1))

    sizes = np.linalg.norm(surface.residuals, axis=1)
    is_usual = sizes <= np.quantile(sizes, _BULK)
    sides = (np.arange(n) if stretch is None else stretch)[some] % 2 == 0
    floor, top, along = _left_between_like_rows(surface.residuals, R[some], kinds, is_usual, sides)
    [reach] = modes(ranks(np.abs(along)[:, None]), Kinds.all_open(1))
    spread = np.array([_association(reach, own[some], None) for own in each])
    blur, excess = floor / extents, np.sqrt(max(top**2 - (_NOISE_SPREAD * floor) ** 2, 0)) / extents

    association, roundness = np.zeros((2, d, d))
    for a, b in combinations(range(d), 2):
        association[a, b] = association[b, a] = _association(each[a], each[b], stretch)
        if not (kinds[a].is_periodic or kinds[b].is_periodic):
            evidence = min(_anisotropy(own[:, [a, b]], stretch) for own in clouds) / _HALF_ROUND
            # Turning a longer factor into a shorter would break the right angle.
            likeness = min(2 * extents[[a, b]].min() / extents[[a, b]].max(), 1) ** 4
            roundness[a, b] = roundness[b, a] = likeness / (1 + evidence**4)
    obliquity = _obliquity(surface, is_usual, extents, blur)
    # Beside a much longer factor, only the shorter can have taken on much of the other.
    exposure = np.minimum(2 * extents / extents[:, None], 1) ** 2
    is_a_curve, angles = d == len(kinds.open) == 1, zip(kinds.periodic, R.T, strict=True)
    return {
        "blur": blur,
        "leftover": excess,
        "branching": excess * spread,
        "forking": np.full(d, side_arm(graph, factors[:, 0]) if is_a_curve else 0.0),
        **_folds_and_tears(graph, R, kinds, lengths, is_split),
        "filling": _filling(points, surface.residuals, factors[some], kinds),
        "seam": _seams(graph, R, ~kinds.periodic & (surface.openings() < _NEARLY_CLOSED)),
        "gap": np.array([1.0 * (on and has_a_gap(own, graph.indices)) for on, own in angles]),
        "redundancy": _redundancy(coded(R, kinds), each, extents),
        "association": (association * exposure).max(axis=1),
        "obliquity": (obliquity * exposure).max(axis=1),
        "roundness": roundness.max(axis=1),
    }


def _obliquity(surface: Surface, is_usual: Bools, extents: Floats, blur: Floats) -> Floats:
    additive, whole = (
        (own[is_usual] ** 2).sum(axis=1).mean()
        for own in (surface.additive_residuals, surface.residuals)
    )
    # Effects that merely add up can be told apart at whatever angle.
    joint = np.sqrt(max(additive - whole, 0)) / np.minimum.outer(extents, extents)
    cosines = np.minimum(surface.cosines(), 2 * joint)
    # Noise turns the directions too.
    return np.maximum(cosines - np.maximum.outer(blur, blur) / 2, 0) * (1 - np.eye(len(blur)))


def _folds_and_tears(
    graph: NeighborGraph, R: Floats, kinds: Kinds, lengths: Floats, is_split: bool
) -> dict[str, Floats]:
    """Neighbours by the factors should be neighbours in the data, and the other way round."""
    (n, d), turns = R.shape, np.ptp(lengths, axis=0) / (2 * np.pi) + 1e-300
    k, units = min(close_count(n), graph.k), np.where(kinds.periodic, turns, 1)
    alike, points = nearest(kinds.euclidean(lengths / units, units), k), graph.samples.values
    code, radius = coded(R, kinds), graph.distances[:, min(n // 30 + 3, graph.k - 1)]
    rough = roughness(code, graph.indices[:, :k].copy()) - roughness(code, alike)
    rough *= not is_split  # Its parts have neighbours of their own, which this graph need not show.
    alike = alike[: _ROWS // 2]
    apart = np.stack(
        [np.linalg.norm(points[own] - points[: len(own)], axis=1) for own in alike.T], 1
    )
    overlap = (apart > _OVERLAP * np.maximum(radius[: len(alike), None], radius[alike])).mean()
    return {"folding": np.full(d, overlap), "roughness": np.sqrt(np.maximum(rough, 0) / 2)}


def _left_between_like_rows(
    residuals: Floats, R: Floats, kinds: Kinds, is_usual: Bools, sides: Bools
) -> tuple[float, float, Floats]:
    """The spread in a usual direction and in the strongest, and the residuals along that.

    A difference between rows of like factors cancels what the surface was too stiff to follow.
    """
    places = _core.Rows.dense(even_places(R, kinds))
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


def _seams(graph: NeighborGraph, R: Floats, may_close: Bools) -> Floats:
    """Whether rows have neighbours at the other end. A faint factor has those anyway."""
    shares = (np.abs(R[graph.indices[:, :5]] - R[:, None]) > 0.8).any(axis=1).mean(axis=0)
    return np.minimum(shares * len(R) / 5, 1) * may_close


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
    terms = (np.linalg.qr(outward ** np.array([m / 2, m / 2 + 3]))[0] * phases**m for m in (3, 4))
    return max(
        float((np.abs(own.sum(axis=0)) ** 2).sum()) / _inflation(own, stretch) for own in terms
    )


def _redundancy(code: Floats, each: list[Floats], extents: Floats) -> Floats:
    """The share of each factor that is a smooth function of the longer ones."""
    order, shares = np.argsort(-extents, kind="stable"), np.zeros(len(each))
    basis = np.empty((len(each[0]), 0))
    for j in order:
        shares[j] = (((basis.T @ code[:, j].real) ** 2).sum() - basis.shape[1]) / len(code)
        basis = np.hstack([basis, orthonormal(each[j] - basis @ (basis.T @ each[j]))])
    return np.maximum(shares, 0)
