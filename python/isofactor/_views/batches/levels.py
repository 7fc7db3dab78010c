"""The view that levels batches, by a gain and an offset for each column."""

from dataclasses import dataclass, replace
from typing import Annotated

import numpy as np

from ..._numerics.matrix import SampleMatrix
from ..._numerics.principal import Centred
from ..._numerics.projection import ordinary_rows, signal_rank
from ..._util.beside import Beside
from ..._util.errors import InputError
from ..._util.messages import Setting
from ..._util.notices import Tally
from ..._util.subsets import random_subset
from ..._util.types import Floats, Ints
from ..view import FittedView, Shape
from .moments import Moments
from .reference import Reference
from .registration import Registration

_HANDFUL = 5
_MOST_AXES = 32
_MEASURED_ROWS = 20_000
_REFERENCE_ROWS = 2_000
_REGISTERED_ROWS = 200
_VOTING_ROWS = 800
_POOLED_ENTRIES = 1 << 25
_UNMATCHED = (
    "Batches that match no part of the others: {rows}. They were levelled as if they covered the "
    "same range of the factors. If they do not, real differences were removed."
)
_UNSURE = (
    "Batches that match the others loosely or in several places: {rows}. They were put where "
    "they fit best, so take care in comparing their factors with those of other batches."
)
_TOO_SMALL = (
    f"Batches with at most {_HANDFUL} rows, too few to level well: {{rows}}. Only differences that "
    "the factors cannot explain were removed; a large one takes the batch to the centre."
)


@dataclass(frozen=True)
class _Batch:
    """A sample of one batch's rows, and where they go: to (row - mean) * gains + level."""

    name: str
    ids: Ints  # In random order, and without wild rows.
    moments: Moments
    gains: Floats
    level: Floats
    notice: str | None = None

    @classmethod
    def of(cls, name: str, X: SampleMatrix, ids: Ints, beside: Beside) -> "_Batch":
        ids = ids[random_subset(len(ids), _MEASURED_ROWS, beside.seed)]
        ids = ordinary_rows(X, ids, beside.threads)
        moments = Moments.of(X, ids)
        return cls(name, ids, moments, np.ones(X.width), moments.mean)

    def rows(self, X: SampleMatrix, most: int) -> Floats:
        return (X.values[self.ids[:most]] - self.moments.mean) * self.gains + self.level

    @property
    def offsets(self) -> Floats:
        return self.level - self.gains * self.moments.mean


@dataclass(frozen=True, eq=False)
class Levels(FittedView):
    """Undone, rows stay at the common level."""

    name = "levels"
    can_undo = True

    names: Annotated[tuple[str, ...], "texts b"]
    gains: Annotated[Floats, "float64 bw"]
    offsets: Annotated[Floats, "float64 bw"]
    # The levelled training rows, for batches that come later.
    centre: Annotated[Floats, "float64 w"]
    spread: Annotated[Floats, "float64 w"]
    doubt: Annotated[Floats, "float64 w"]
    axes: Annotated[Floats, "float32 wk"]
    scores: Annotated[Floats, "float64 rk"]
    variable: int = 0  # Which of several variables of batches it levels.

    @classmethod
    def fit(cls, X: SampleMatrix, beside: Beside) -> "Levels":
        X = _dense(X)
        batches = _batches(X, beside, ())
        if len(batches[0].ids) <= _HANDFUL:
            raise InputError(
                Setting("batch"), f" needs at least one batch of more than {_HANDFUL} rows."
            )
        batches = _levelled_in_turn(X, batches, beside)
        # The scale is the batches' average, so that the quirks of the largest do not spread.
        sizes = [len(batch.ids) for batch in batches]
        scale = np.exp(-np.average(np.log([b.gains for b in batches]), axis=0, weights=sizes))
        origin = batches[0].level
        batches = [
            replace(b, gains=b.gains * scale, level=b.level + (b.level - origin) * (scale - 1))
            for b in batches
        ]
        pooled = _pooled(X, batches)
        moments = Moments.of(SampleMatrix.flat(pooled), np.arange(len(pooled)))
        axes, none = _signal_axes(pooled, beside).astype(np.float32), np.empty((0, X.width))
        scores = _reference(X, batches, moments.mean, axes, beside).scores
        empty = cls((), none, none, moments.mean, moments.spread, moments.doubt, axes, scores)
        return empty._knowing(batches, beside)

    def adapted(self, X: SampleMatrix, beside: Beside) -> "Levels":
        """With levels for the batches among these rows that it has not seen."""
        X, beside = _dense(X), of_variable(beside, self.variable)
        batches = _batches(X, beside, self.names)
        if not batches:
            return self
        axes = self.axes.astype(np.float64)
        reference = Reference(self.centre, axes, self.scores, beside.threads)
        target = Moments(self.centre, self.spread, self.doubt)
        return self._knowing([_levelled(X, b, reference, target) for b in batches], beside)

    def apply(self, X: SampleMatrix, beside: Beside) -> SampleMatrix:
        assert beside.batches is not None
        X = _dense(X)
        levels, values = self.adapted(X, beside), np.empty_like(X.values)
        places = {name: place for place, name in enumerate(levels.names)}
        for name, ids in beside.batches.variables[self.variable].members().items():
            done, gains, offsets = 0, levels.gains[places[name]], levels.offsets[places[name]]
            for block in X.blocks(ids):
                values[ids[done : done + len(block)]] = block * gains + offsets
                done += len(block)
        return replace(X, values=values)

    def describe(self) -> str:
        return f"{len(self.names):,} batch{'es' * (len(self.names) != 1)} levelled"

    def is_sound(self, shape: Shape) -> bool:
        are_positive = (self.gains > 0).all() and (self.doubt > 0).all()
        is_sized = len(set(self.names)) == len(self.names) and len(self.scores) > _HANDFUL
        return bool(are_positive and is_sized and (self.spread >= 0).all())

    def _knowing(self, batches: list[_Batch], beside: Beside) -> "Levels":
        for wording in (_UNMATCHED, _UNSURE, _TOO_SMALL):
            if named := sorted(repr(b.name) for b in batches if b.notice == wording):
                beside.notices.append(str(Tally(wording, len(named), named)))  # It counts no rows.
        return replace(
            self,
            names=(*self.names, *(batch.name for batch in batches)),
            gains=np.vstack([self.gains, *(batch.gains for batch in batches)]),
            offsets=np.vstack([self.offsets, *(batch.offsets for batch in batches)]),
        )


def of_variable(beside: Beside, variable: int) -> Beside:
    assert beside.batches is not None
    return replace(beside, batches=beside.batches.variables[variable])


def _dense(X: SampleMatrix) -> SampleMatrix:
    return replace(X, values=X.dense("Levelling batches"))


def _batches(X: SampleMatrix, beside: Beside, known: tuple[str, ...]) -> list[_Batch]:
    """The others, largest first. Ties go by the first row, so that names do not matter."""
    assert beside.batches is not None
    members = beside.batches.members()
    new = sorted(members.keys() - known, key=lambda name: (-len(members[name]), members[name][0]))
    return [_Batch.of(name, X, members[name], beside) for name in new]


def _levelled_in_turn(X: SampleMatrix, batches: list[_Batch], beside: Beside) -> list[_Batch]:
    """The first stays. One that matches nothing waits, since a later one may bridge the gap."""
    done, waiting, first = batches[:1], batches[1:], batches[0].moments
    if not waiting:
        return done
    # One gain each, so that no batch swamps the axes; those of its columns may yet prove false.
    centred = [
        replace(b, level=first.mean, gains=b.gains * np.median(b.moments.gains_to(first)))
        for b in batches
    ]
    axes = _signal_axes(_pooled(X, centred), beside)
    while True:
        unmatched: list[_Batch] = []
        n_before, n_covered = len(done), 0
        for batch in waiting:
            # With many batches, a new reference for each would cost more than it adds.
            if len(done) > 1.25 * n_covered:
                reference, n_covered = _reference(X, done, first.mean, axes, beside), len(done)
            levelled = _levelled(X, batch, reference, first)
            (unmatched if levelled.notice in (_UNMATCHED, _UNSURE) else done).append(levelled)
        if not unmatched or len(done) == n_before:
            return done + unmatched
        waiting = unmatched


def _levelled(X: SampleMatrix, batch: _Batch, reference: Reference, target: Moments) -> _Batch:
    mean, (centre, axes) = batch.moments.mean, (reference.centre, reference.axes)
    if len(batch.ids) <= _HANDFUL:
        position, middle = (mean - centre) @ axes, reference.scores.mean(axis=0)
        is_chance = (
            abs(position - middle) < 3 * reference.scores.std(axis=0) / len(batch.ids) ** 0.5
        )
        level = centre + axes @ np.where(is_chance, position, middle)
        return replace(batch, level=level, notice=_TOO_SMALL)
    rows = X.values[batch.ids[:_REGISTERED_ROWS]] - mean
    cloud = np.vstack([(block - mean) @ axes for block in X.blocks(batch.ids[:_VOTING_ROWS])])
    registration = Registration(reference, rows, cloud, mean, batch.moments.gains_to(target))
    if registration.is_level():
        return replace(batch, gains=np.ones(X.width), level=mean, notice=None)
    best = registration.best()
    notice = _UNMATCHED if not best.is_matched else _UNSURE if best.is_unsure else None
    if notice == _UNMATCHED and registration.covers_alike():
        notice = None
    return replace(batch, gains=best.gains, level=centre + axes @ best.position, notice=notice)


def _shares(batches: list[_Batch], total: int) -> Ints:
    """How many rows each batch gives to a sample of about this size."""
    sizes = np.array([len(batch.ids) for batch in batches])
    return np.ceil(sizes * min(total / sizes.sum(), 1)).astype(int)


def _pooled(X: SampleMatrix, batches: list[_Batch]) -> Floats:
    shares = _shares(batches, min(_REFERENCE_ROWS, max(_POOLED_ENTRIES // X.width, 200)))
    return np.vstack([batch.rows(X, n) for batch, n in zip(batches, shares, strict=True)])


def _signal_axes(rows: Floats, beside: Beside) -> Floats:
    centred = Centred(SampleMatrix.flat(rows), threads=beside.threads)
    axes, energies, total, _ = centred.principal(min(_MOST_AXES, *rows.shape), beside.seed, 3)
    return np.ascontiguousarray(axes[:, : signal_rank(energies, total, *rows.shape) + 2])


def _reference(
    X: SampleMatrix, batches: list[_Batch], centre: Floats, axes: Floats, beside: Beside
) -> Reference:
    scores = [
        ((block - batch.moments.mean) * batch.gains + (batch.level - centre)) @ axes
        for batch, n in zip(batches, _shares(batches, _REFERENCE_ROWS), strict=True)
        for block in X.blocks(batch.ids[:n])
    ]
    return Reference(centre, axes, np.vstack(scores), beside.threads)
