"""Fills each gap from the other columns of its row."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from typing import Annotated, Any

import numpy as np

from .._numerics.matrix import SampleMatrix
from .._util.beside import Beside
from .._util.messages import Message, Setting
from .._util.naming import name_some
from .._util.notices import Tally
from .._util.subsets import random_subset
from .._util.types import Bools, Floats, Ints
from .columns import fences
from .entries import by_column, copied, entries_of
from .imputing import fill_linearly, fill_locally, linear_model, local_fill_is_better
from .view import FittedView, Shape

_MOST_ROWS, _MOST_CELLS, _FEWEST_ROWS = 3000, 1 << 23, 200
# Wider rows repeat themselves enough for a linear model, and their copies would fill the model.
_WIDEST_FILLED_LOCALLY = 32
_CELLS_AT_ONCE, _ROWS_AT_ONCE = 1 << 21, 512
# The whole rows on which guesses are tried, the axes that make them up, and an error, in standard
# deviations, that is too small to follow up.
_TRIALS, _TRIAL_AXES, _HARMLESS = 8, 20, 0.2


@dataclass(frozen=True, eq=False)
class Fill(FittedView):
    """Its models work on columns at zero mean and unit variance."""

    name = "fill"
    description = "gaps filled"
    can_undo = is_legible = takes_gaps = hides = True

    centre: Annotated[Floats, "float64 w"]
    scale: Annotated[Floats, "float64 w"]
    # Each column's least and greatest value, so that a count stays a count.
    bounds: Annotated[Floats, "float64 bw"]
    loadings: Annotated[Floats, "float64 wk"]  # Of probabilistic PCA, in units of its noise.
    # Rows without gaps, to fill from locally. A single one means not to.
    reference: Annotated[Floats, "float64 mw"]
    # Columns that are held at their centre, even where they have a value.
    ignored: Annotated[Any, "int64 K"] = ()

    @classmethod
    def fit(cls, X: SampleMatrix, beside: Beside) -> "Fill":
        count = int(np.clip(_MOST_CELLS // X.width, _FEWEST_ROWS, _MOST_ROWS))
        some = X.dense_copy(np.sort(random_subset(len(X), count, beside.seed))).astype(np.float64)
        some[np.isinf(some)] = np.nan
        ignored = _mostly_empty(some, beside)
        means = np.nansum(some[:, ignored], 0) / np.isfinite(some[:, ignored]).sum(0).clip(1)
        some[:, ignored] = 0 if X.is_sparse else means
        low, high = fences(np.sort(np.where(np.isnan(some), np.nanmedian(some, 0), some), axis=0))
        some[(some < low) | (some > high)] = np.nan
        centre, deviations = np.nanmean(some, axis=0), np.nanstd(some, axis=0)
        scale = np.where(deviations > 1e-12 * np.abs(centre), deviations, 1)
        rows = (some - centre) / scale
        loadings = linear_model(rows, beside.seed, beside.threads)
        whole = rows[~np.isnan(rows).any(axis=1)]
        is_local = X.width <= _WIDEST_FILLED_LOCALLY and local_fill_is_better(whole, loadings)
        bounds = np.array([np.nanmin(some, axis=0), np.nanmax(some, axis=0)])
        reference = whole if is_local else np.zeros((1, X.width))
        return cls(centre, scale, bounds, loadings, reference, ignored)

    def apply(self, X: SampleMatrix, beside: Beside) -> SampleMatrix:
        X = self._held(X)
        if not np.isnan(entries_of(X)).any():
            return X
        values, n_empty = copied(X).values, 0
        for rows, block in _with_gaps(X):
            row, column = np.nonzero(np.isnan(block))
            values[rows[row], column] = self._guesses(block)[row, column]
            n_empty += int((np.isnan(block).sum(axis=1) == X.width - len(self.ignored)).sum())
        if n_empty:
            wording = "{rows} of the samples have no values, so their factors mean nothing."
            beside.notices.append(Tally(wording, n_empty))
        return replace(X, values=values)

    def readings(self, X: SampleMatrix, beside: Beside) -> Iterator[SampleMatrix]:
        """Each adds to the guesses the errors that they make on a whole row with the same gaps."""
        X, filled = self._held(X), self.apply(X, beside)
        for trial in range(_TRIALS * np.isnan(entries_of(X)).any()):
            values = copied(filled).values
            for rows, block in _with_gaps(X):
                gaps = np.isnan(block)
                errors = self._errors(trial, gaps)
                errors *= self.scale * (np.abs(errors).max(axis=1, keepdims=True) > _HARMLESS)
                guesses = np.clip(filled.dense_copy(rows) + errors, *self.bounds)
                row, column = np.nonzero(gaps & (errors != 0))
                values[rows[row], column] = guesses[row, column]
            yield replace(X, values=values)

    def is_sound(self, shape: Shape) -> bool:
        return len(self.bounds) == 2 and bool(self.scale.min() > 0)

    def _held(self, X: SampleMatrix) -> SampleMatrix:
        if len(self.ignored):
            X, marks = copied(X), np.isin(np.arange(X.width), self.ignored).astype(float)
            np.copyto(entries_of(X), by_column(X, self.centre), where=by_column(X, marks) > 0)
        return X

    def _guesses(self, block: Floats) -> Floats:
        # Within the bounds, a wild cell cannot spread to the gaps beside it.
        rows = (np.clip(block, *self.bounds) - self.centre) / self.scale
        if len(self.reference) > 1:
            filled = fill_locally(rows, self.reference)
        else:
            filled = fill_linearly(rows, self.loadings)
        return np.clip(filled * self.scale + self.centre, *self.bounds)

    def _errors(self, trial: int, gaps: Bools) -> Floats:
        if len(self.reference) > 1:
            at = (2 * trial + 1) * len(self.reference) // (2 * _TRIALS)
            whole, others = self.reference[at], np.delete(self.reference, at, axis=0)
            patterns, which = np.unique(gaps, axis=0, return_inverse=True)
            return whole - fill_locally(np.where(patterns, np.nan, whole), others)[which.ravel()]
        axes, random = self.loadings[:, :_TRIAL_AXES], np.random.default_rng(trial)
        # Twice the signal, to get clear of fitted rows that were filled alike and have no noise.
        whole = axes @ random.normal(0, 2, axes.shape[1]) + random.normal(size=len(axes))
        deviation = np.sqrt(1 + (self.loadings**2).sum(axis=1).mean())  # In units of the noise.
        return (whole - fill_linearly(np.where(gaps, np.nan, whole), axes)) / deviation


def _mostly_empty(rows: Floats, beside: Beside) -> Ints:
    """Columns with under half as many values as the column of an average value has.

    Their guesses either repeat the other columns or are made up, and would then pass for a factor.
    Gaps that are spread evenly leave every column in, however many they are.
    """
    counts = (~np.isnan(rows)).sum(axis=0).astype(float)
    empty = np.flatnonzero((counts == 0) | (2 * counts * counts.sum() < counts @ counts))
    own = beside.names
    if names := [f'"{own[j]}"' if own else f"{j} (counted from 0)" for j in empty.tolist()]:
        said = f"Left out of the fit, for having few or no values: column {name_some(names)}. "
        advice = "To predict such a column for every row, use ", Setting("Calibrator"), "."
        beside.notices.append(Message(said, *advice))
    return empty


def _with_gaps(X: SampleMatrix) -> Iterator[tuple[Ints, Floats]]:
    """The numbers and the values of the rows that have gaps, some at a time."""
    if X.is_sparse:
        ends = np.flatnonzero(np.isnan(X.values.data))
        rows = np.unique(np.searchsorted(X.values.indptr, ends, side="right") - 1)
    else:
        rows = np.flatnonzero(np.isnan(X.values).any(axis=1))
    step = int(np.clip(_CELLS_AT_ONCE // X.width, 1, _ROWS_AT_ONCE))
    for some in np.split(rows, np.arange(step, len(rows), step)):
        yield some, X.dense_copy(some).astype(np.float64)
