"""Rows to factors and back, one subspace at a time. Among all factors no row has a neighbour."""

from dataclasses import dataclass, replace

import numpy as np

from .._numerics.matrix import SampleMatrix
from .._numerics.projection import Projection
from .._util import _core
from .._util.subsets import random_subset
from .._util.types import Floats, Ints
from .additive import Additive
from .fitted_map import OUTLIER_MARGIN, Placement
from .interpolator import Interpolator
from .inverse_map import ROWS_FOR_AXES, RowMixer
from .kinds import Kinds

# With more factors, no fitted row lies near enough to be mixed.
_MOST_MIXED_FACTORS = 5


@dataclass(frozen=True)
class Subspace:
    into: Floats  # `scores @ into` are its points, in the data's units of length.
    back: Floats  # `points @ back` is its share of the scores.
    interpolator: Interpolator | None = None  # None if the one coordinate is the factor.
    # For a peeled factor: what the factors before it explain of the scores, which is taken off.
    stronger: Additive | None = None

    @property
    def kinds(self) -> Kinds:
        return Kinds.all_open(1) if self.interpolator is None else self.interpolator.kinds

    def place(self, scores: Floats, earlier: Floats, threads: int) -> tuple[Floats, Floats]:
        """Its factors, and how far each row lies from the fitted ones, or from a line's middle."""
        points = self._points(scores, earlier)
        if self.interpolator is None:
            return points, np.abs(points[:, 0])
        return self.interpolator.place(_core.Rows.dense(points), threads, snap=True)

    def remoteness(self, scores: Floats, earlier: Floats, threads: int) -> Floats:
        points = self._points(scores, earlier)
        if self.interpolator is None:
            return np.abs(points[:, 0])
        return self.interpolator.remoteness(_core.Rows.dense(points), threads)

    def lift(self, factors: Floats, threads: int) -> Floats:
        if self.interpolator is None:
            return factors @ self.back
        near, weights = self.interpolator.surround(factors, threads)
        return np.einsum("nk,nkc->nc", weights, self.interpolator.samples.values[near]) @ self.back

    def _points(self, scores: Floats, earlier: Floats) -> Floats:
        left = scores if self.stronger is None else self.stronger.remainder(scores, earlier)
        return left @ self.into


@dataclass(frozen=True)
class SubspaceMap:
    """It serves as a `FittedMap` of one piece."""

    projection: Projection  # From rows to the scores that the subspaces share.
    output: Projection  # A sample is its `centre + scores @ axes.T`.
    subspaces: list[Subspace]
    # The furthest that a fitted row lies off the axes, and from each subspace's points.
    reaches: Floats
    # The published factors are `(own[:, order] - centre) * scale`.
    order: Ints
    centre: Floats
    scale: Floats
    mixer: RowMixer | None = None  # If set, it takes the place of `output`.

    @classmethod
    def of(
        cls,
        projection: Projection,
        subspaces: list[Subspace],
        extents: Floats,
        samples: SampleMatrix,
        ids: Ints,
        threads: int,
    ) -> tuple["SubspaceMap", Floats]:
        """Also the factors of the fitted rows `ids`: longest extent first, and oriented."""
        own, gaps = _placed(subspaces, *projection.apply(samples, threads, ids), threads)
        order = np.argsort(-extents, kind="stable")
        kinds = Kinds.joined(each.kinds for each in subspaces).reordered(order)
        # A point of an interpolator has no gap, so its spacing sets a floor.
        spacings = [each.interpolator.reach if each.interpolator else 0 for each in subspaces]
        reaches = np.maximum(gaps.max(axis=0), [0, *spacings])
        reaches[0] += reaches[1:].min()
        built = cls(
            projection, projection, subspaces, reaches, order, *kinds.orientation(own[:, order])
        )
        return built, built._published(own)

    @property
    def kinds(self) -> list[Kinds]:
        return [Kinds.joined(each.kinds for each in self.subspaces).reordered(self.order)]

    def for_workers(self) -> "SubspaceMap":
        return replace(self, output=self.projection, mixer=None)

    def place(self, samples: SampleMatrix, threads: int, *, judge: bool = False) -> Placement:
        own, gaps = _placed(self.subspaces, *self.projection.apply(samples, threads), threads)
        outliers = np.asarray((gaps > OUTLIER_MARGIN * self.reaches).any(axis=1) & judge)
        return Placement(self._published(own), np.zeros(len(own), int), outliers)

    def score(self, samples: SampleMatrix, threads: int) -> Floats:
        """Minus each row's distance, off the axes or in a subspace: the largest for its reach."""
        scores, off_axes = self.projection.apply(samples, threads)
        own = _placed(self.subspaces, scores, off_axes, threads)[0]
        largest, start = off_axes / self.reaches[0], 0
        for each, reach in zip(self.subspaces, self.reaches[1:], strict=True):
            distances = each.remoteness(scores.values, own[:, :start], threads)
            largest, start = np.maximum(largest, distances / reach), start + len(each.kinds)
        return -largest

    def lift(self, coordinates: Floats, piece: int, threads: int) -> Floats:
        if self.mixer is not None:
            return self.mixer.lift(coordinates, threads)
        own = np.empty_like(coordinates)
        own[:, self.order] = self.kinds[0].canonical(coordinates / self.scale + self.centre)
        scores: Floats = np.zeros((len(own), self.output.axes.shape[1]))
        start = 0
        for each in self.subspaces:
            if each.stronger is not None:  # It is free of the weak factor, as a mix of rows is not.
                scores = each.stronger(own[:, :start])
            scores += each.lift(own[:, start : start + len(each.kinds)], threads)
            start += len(each.kinds)
        return scores @ self.output.axes.T + self.output.centre

    def rescaled(self, centres: Floats, scales: Floats) -> "SubspaceMap":
        centre = self.centre + centres[0] / self.scale
        mixer = self.mixer and replace(
            self.mixer, interpolator=self.mixer.interpolator.rescaled(centres[0], scales[0])
        )
        return replace(self, centre=centre, scale=self.scale * scales[0], mixer=mixer)

    def giving(
        self, originals: SampleMatrix, samples: SampleMatrix, fitted: Interpolator, threads: int
    ) -> "SubspaceMap":
        """With an inverse that gives the `originals` of the samples.

        They are seldom linear in a view that has no inverse, so those of the `fitted` rows are
        mixed. Linear regression serves where none lies near enough.
        """
        ids = random_subset(len(samples), ROWS_FOR_AXES, 0)
        scores = self.projection.apply(samples, threads, ids)[0].values
        solver = np.ascontiguousarray(np.linalg.pinv(np.c_[np.ones(len(ids)), scores]).T)
        linear = _core.back_project(originals.rows(ids), np.zeros(originals.width), solver, threads)
        is_mixed = len(self.order) <= _MOST_MIXED_FACTORS
        mixer = RowMixer.of(originals, fitted, threads) if is_mixed else None
        output = Projection(linear[:, 0].copy(), linear[:, 1:].copy())
        return replace(self, output=output, mixer=mixer)

    def _published(self, own: Floats) -> Floats:
        return self.kinds[0].canonical((own[:, self.order] - self.centre) * self.scale)


def _placed(
    subspaces: list[Subspace], scores: SampleMatrix, off_axes: Floats, threads: int
) -> tuple[Floats, Floats]:
    """The subspaces' factors side by side, and a gap for each of the `reaches`."""
    factors, gaps = np.empty((len(scores), 0)), [off_axes]
    for each in subspaces:
        own, gap = each.place(scores.values, factors, threads)
        factors, gaps = np.hstack([factors, own]), [*gaps, gap]
    return factors, np.column_stack(gaps)
