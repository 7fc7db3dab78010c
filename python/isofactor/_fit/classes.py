"""Classes of rows, and the factor that runs across them: a category, or levels in an order."""

import numpy as np
from scipy.sparse import csr_array
from scipy.sparse.csgraph import minimum_spanning_tree, shortest_path
from scipy.spatial.distance import pdist, squareform
from scipy.special import expit

from .._mapping.kinds import CATEGORY, OPEN, Kind
from .._statistics.neighbors import close_count, nearest
from .._statistics.ranks import ranks
from .._util import _core
from .._util.types import Bools, Floats, Ints
from .._verdict.confidence import FEWEST_ROWS

# More clumps than this are the cells of a grid.
_MOST_CLASSES = 12
# Two classes are apart if so few neighbours cross between them, as a share of what chance gives;
# and so many times fewer than cross a straight cut, which parts any sheet fairly well.
_CROSSING, _CLEANER = 0.04, 4
# They lie side by side if each keeps this share of the spread along the leading component.
_SPAN = 0.7
_AXES, _STEPS, _RIDGE = 14, 20, 1e-3


def across(classes: list[Floats]) -> tuple[Floats, Kind]:
    """Each class's value. Levels form a chain that runs on at each of them, which classes do not.

    A class stands at its mean and the root of its covariance, as in the Wasserstein distance.
    The fewer they are, the straighter they must run, since few classes line up by chance.
    """
    centres = np.array([np.r_[own.mean(axis=0), _root_of_covariance(own)] for own in classes])
    # In a dense array, SciPy would take a short edge for none.
    tree = minimum_spanning_tree(csr_array(squareform(pdist(centres) + np.finfo(float).tiny)))
    lengths = shortest_path(tree, directed=False)
    along = lengths[lengths.max(axis=0).argmax()]
    steps = np.diff(centres[np.argsort(along)], axis=0)
    steps /= np.linalg.norm(steps, axis=1, keepdims=True) + 1e-300
    is_a_chain = np.isclose(along.max(), tree.sum())
    if is_a_chain and ((steps[1:] * steps[:-1]).sum(axis=1) + 0.25).sum() > 1:
        return along, OPEN
    return np.arange(len(centres), dtype=float), CATEGORY


def clumps(points: Floats) -> Ints:
    """Each row's clump, if neighbours leave a few. They are numbered from the largest."""
    k = min(len(points) // (2 * _MOST_CLASSES), FEWEST_ROWS // 2)
    labels = _core.connected_pieces(nearest(points, max(k, 1)))
    return _by_size(labels * (labels.max() < _MOST_CLASSES))


def sheets(points: Floats) -> Ints:
    """Each row's class, where those lie side by side along another factor."""
    labels, count, at = np.zeros(len(points), int), 1, 0
    while at < count < _MOST_CLASSES:
        own = np.flatnonzero(labels == at)
        if len(own) >= 2 * FEWEST_ROWS and (side := _halves(points[own])) is not None:
            labels[own[side]], count = count, count + 1
        else:
            at += 1
    return _by_size(labels)


def _halves(points: Floats) -> Bools | None:
    """By a mixture of two regressions on the leading component (Quandt and Ramsey 1978).

    Distance alone fails on a grid, whose levels are as far apart as its classes. The regression
    gives no credit for parting levels, and each class's covariance absorbs its other factors.
    """
    n, (axes, sizes, _) = len(points), np.linalg.svd(points - points.mean(axis=0), False)
    white, sizes = axes[:, :_AXES] * n**0.5, sizes[:_AXES]
    basis, others = np.c_[np.ones(n), OPEN.modes(ranks(white[:, :1])[:, 0], 3)], white[:, 1:]
    left = others - basis @ np.linalg.lstsq(basis, others, rcond=None)[0]
    leading = np.linalg.svd(left * sizes[1:], False)[0][:, :3].T
    # Classes differ in where they lie, or in how far they spread.
    starts = np.vstack([leading, np.abs(leading)])
    cuts = starts > np.median(starts, axis=1, keepdims=True)
    side = _mixture(basis, others, cuts)
    if any(own.sum() < FEWEST_ROWS or white[own, 0].std() < _SPAN for own in (side, ~side)):
        return None
    lists = nearest(white * sizes**0.5, close_count(n) // 2)
    crossing, *usual = ((own[lists] != own[:, None]).mean() for own in (side, *cuts))
    return side if crossing < min(_CROSSING * 2 * side.var(), np.mean(usual) / _CLEANER) else None


def _mixture(basis: Floats, values: Floats, starts: Bools) -> Bools:
    """Each row's side in the likeliest mixture that expectation and maximisation reach."""
    both, known, shares = np.hstack([basis, values]), basis.shape[1], 0.1 + 0.8 * starts
    n, width = both.shape
    products = (both[:, :, None] * both[:, None]).reshape(n, -1).astype(np.float32)
    for _ in range(_STEPS):
        weights = np.stack([shares, 1 - shares], dtype=np.float32) + 1e-6
        means = weights.mean(axis=2, keepdims=True)
        moments = (weights @ products / (n * means)).reshape(2, -1, width, width)
        # The last rows of the Cholesky factor's inverse whiten the regression's residuals.
        white = np.linalg.inv(np.linalg.cholesky(moments + _RIDGE * np.eye(width)))[..., known:, :]
        forms = (white.swapaxes(2, 3) @ white).reshape(2, -1, width**2).astype(np.float32)
        densities = means * np.diagonal(white, known, 2, 3).prod(axis=2, keepdims=True)
        logs = np.log(densities) - forms @ products.T / 2
        shares = expit(logs[0] - logs[1])
    return shares[np.logaddexp(*logs).sum(axis=1).argmax()] > 0.5


def _root_of_covariance(points: Floats) -> Floats:
    _, sizes, axes = np.linalg.svd(points - points.mean(axis=0), False)
    return (axes.T * sizes @ axes).ravel() / len(points) ** 0.5


def _by_size(labels: Ints) -> Ints:
    return np.argsort(np.argsort(-np.bincount(labels), kind="stable"))[labels]
