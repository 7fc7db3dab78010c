"""The leading components of the pool's rows in one view: where candidates are made and scored."""

from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np
from scipy.special import ndtri

from .._numerics.clustering import group_means
from .._numerics.matrix import SampleMatrix
from .._numerics.principal import Centred
from .._statistics.neighbors import close_count, nearest
from .._statistics.ranks import ranks
from .._statistics.smooth import ROWS_PER_FUNCTION
from .._util import _core
from .._util.subsets import random_subset
from .._util.types import Floats, Ints
from .._views.chain import ViewChain
from .._views.images import Edges, Transport
from .frame import Sample, Viewing
from .problem import Problem

# The rows on which views are compared.
PROBE = 1000
# Random columns with so many cells in all keep the distances between wide rows, and so many
# components their shape.
CELLS, _AXES = 1_000_000, 40
# The components that factors have to explain, and in which neighbours are sought.
LEADING = 10
_SHARED_AXES = 24
# Two views are alike if they share so much of so many leading components.
_ALIKE, _COMPARED = 0.96, 6


@dataclass(frozen=True)
class Space:
    viewing: Viewing
    points: Floats  # Centred, strongest first, and with a total variance of 1.
    lists: Ints | None = None  # Each row's neighbours, if they are known already.

    @classmethod
    def of_sample(cls, viewing: Viewing, sample: Sample, seed: int) -> "Space":
        return cls(viewing, _components(sample.graph.samples, seed), sample.graph.indices)

    @classmethod
    def of(cls, problem: Problem, viewing: Viewing, ids: Ints, cells: int = CELLS) -> "Space":
        beside = replace(problem.beside.silent().take(ids), threads=1)
        home = problem.home.prepared.samples
        if viewing == problem.home.viewing:
            return cls(viewing, _components(_some_columns(home, ids, beside.seed), beside.seed))
        if viewing.span:
            return cls(
                viewing, _components(_past_and_future(problem, ids, viewing.span), beside.seed)
            )
        _, samples, steps = problem.before(viewing)
        is_whole = viewing.name in (Transport.name, Edges.name)
        rows = samples.take(ids) if is_whole else _some_columns(samples, ids, beside.seed, cells)
        rows = ViewChain(rows.sample_shape).extended(steps, rows, beside)[1]
        if beside.batches is not None:
            labels = np.unique(beside.batches.codes, return_inverse=True)[1]
            rows = _levelled(rows, labels, _components(_some_columns(home, ids, 0), beside.seed))
        return cls(viewing, _components(rows, beside.seed))

    @classmethod
    def shared(cls, spaces: list["Space"], shares: Floats) -> "Space":
        """What the views' targets have in common."""
        each = []
        for space, share in zip(spaces, shares, strict=True):
            sizes = space.leading.std(axis=0) ** 0.15
            each.append(space.targets * sizes * share**0.5 / np.linalg.norm(sizes))
        points = (stacked := np.hstack(each)) @ np.linalg.eigh(stacked.T @ stacked)[1]
        points = points[:, : -_SHARED_AXES - 1 : -1]
        return cls(spaces[0].viewing, points * len(points) ** 0.5 / np.linalg.norm(points))

    def is_like(self, other: "Space") -> bool:
        a, b = (own.targets[:, :_COMPARED] for own in (self, other))
        return bool(np.square(a.T @ b).sum() > _ALIKE * a.shape[1])

    @cached_property
    def leading(self) -> Floats:
        return self.points[:, : np.clip(len(self.points) // ROWS_PER_FUNCTION, 1, LEADING)].copy()

    @cached_property
    def targets(self) -> Floats:
        """The leading components, each made normal so that no few rows own it, and whitened."""
        normal = ndtri(ranks(self.leading))
        return np.linalg.qr(normal - normal.mean(axis=0))[0]

    @cached_property
    def neighbors(self) -> Ints:
        k = close_count(len(self.points))
        return nearest(self.leading, k) if self.lists is None else self.lists[:, :k].copy()


def _some_columns(X: SampleMatrix, ids: Ints, seed: int, cells: int = CELLS) -> SampleMatrix:
    if X.width <= (most := cells // len(ids)) or (X.is_sparse and cells == CELLS):
        return SampleMatrix.flat(X.values[ids])
    if X.is_sparse:
        varying = np.unique((rows := X.values[ids]).indices)
        return SampleMatrix.flat(rows[:, np.sort(varying[random_subset(len(varying), most, seed)])])
    varying = _core.varying_columns(X.rows(ids[: len(ids) // LEADING + LEADING].copy()), 1)
    chosen = np.sort(varying[random_subset(len(varying), most, seed)])
    return SampleMatrix.flat(X.values[np.ix_(ids, chosen)])


def _past_and_future(problem: Problem, ids: Ints, span: int) -> SampleMatrix:
    """The means over the further half of the span, on either side. Weak columns get more say."""
    assert problem.line is not None
    line, steps = problem.line, range(span // 2 + 1, span + 1)
    places = line.places[ids]
    moved = np.array([[line.moved(places, way * step) for step in steps] for way in (-1, 1)])
    rows, at = np.unique(line.rows[np.where(moved < 0, places, moved)], return_inverse=True)
    points = problem.frame(Viewing()).points(rows.astype(np.int32))
    points /= np.sqrt(points.std(axis=0)) + 1e-300
    return SampleMatrix.flat(np.hstack(points[at.reshape(moved.shape)].mean(axis=1)))


def _levelled(rows: SampleMatrix, labels: Ints, level: Floats) -> SampleMatrix:
    """Less each batch's offset, by an analysis of covariance on rows that are `level` already.

    Their means alone would be wrong for batches that cover different ranges of the factors.
    """
    values = _components(rows, 0) if rows.is_sparse else rows.values
    means, covariates = group_means(values, labels), level[:, :LEADING]
    places = group_means(covariates, labels)
    slopes = np.linalg.lstsq(covariates - places[labels], values - means[labels], rcond=None)[0]
    return SampleMatrix.flat(values - (means - places @ slopes)[labels])


def _components(rows: SampleMatrix, seed: int) -> Floats:
    centred = Centred(rows, threads=1)
    found = centred.principal(min(_AXES, rows.width, len(rows) - 1), seed, iterations=3)
    kept = found.energies >= 1e-10 * found.energies[0]
    scores = (centred.times(found.axes) if found.projected is None else found.projected[0])[:, kept]
    scores /= np.sqrt(scores.var(axis=0).sum()) or 1
    # A view can make rows equal, which a neighbour graph cannot take.
    return scores + 1e-9 * np.random.default_rng(seed).standard_normal(scores.shape)
