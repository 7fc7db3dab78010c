"""How new rows differ from those of the fit: not at all, in where they lie, by drift, or by units.

A column's mean also moves when the new rows cover another part of the factors, which is no fault.
Drift is therefore what is left after each row is rebuilt from its factors.
"""

from collections.abc import Sequence
from dataclasses import dataclass, field
from math import prod
from typing import Any

import numpy as np
from scipy import sparse

from .._blocks import Blocks, rows_at_hand
from .._mapping.fitted_map import Placement
from .._model import FactorModel, by_piece
from .._numerics.baseline import Baseline, rows_to_summarise
from .._util.beside import Beside
from .._util.types import Bools, Floats, Ints
from .._views.batches import Levels
from .._views.counts import LogCounts
from .columns import ENOUGH_ROWS, Comparison
from .factors import feature_name

_VALUES, _BLOCKS_READ, _PIXELS_OF_EACH = 1 << 22, 4, 500
_MOST_COLUMNS = 70_000  # Room for every gene. A few rows of far more would be large when dense.
_MOST_NAMED, _ALL_VALUES = 3, "the values"
_FAR_SCORE = -3  # The training rows' median is between -1 and -0.3.
_MANY_OUTLIERS = 0.25  # Some noisy data have 15% among new rows of the same kind.
_LEAST_SPREAD = 0.3  # Factors that vary less have collapsed on one spot.
# In standard deviations of the fit: the least and the most that are slight drift, the least move
# among the factors that is worth a word, and a misfit that a column at rest does not have.
_LEAST_DRIFT, _MOST_SLIGHT, _LEAST_MOVE, _MISFIT = 0.1, 2, 0.5, 0.3
_SPILL = 0.4  # One column's offset shows in the others' residuals too, by up to this share.
_ESCAPED = 0.1  # A column with so many values out of the fit's range is no part of the fit's own.


@dataclass(frozen=True)
class Drift:
    kind: str = "none"  # Or "elsewhere", "slight", "far" or "units".
    columns: list[str] = field(default_factory=list)  # Those that moved most, first.
    sentence: str = ""


def baseline_of(model: FactorModel, X: Any) -> Baseline | None:
    """Of the training rows: an array, or blocks that hold a sample."""
    values = rows_at_hand(X)[1]
    if values.ndim == 2 and values.shape[1] > _MOST_COLUMNS:
        return None
    rows = rows_to_summarise(values.shape[0], prod(values.shape[1:]), _VALUES)
    return Baseline.of(_comparable(values[rows], model))


def drift_of(model: FactorModel, X: Any, placed: Placement, names: Sequence[str] | None) -> Drift:
    """X is an array or blocks, with the model's columns. `placed` has the rows' scores."""
    assert placed.scores is not None
    is_far = bool(np.median(placed.scores) < _FAR_SCORE)
    is_off = is_far or bool(placed.outliers.mean() > _MANY_OUTLIERS + len(placed.piece) ** -0.5)
    if model._baseline is None or (not is_off and model._views.find(Levels) is not None):
        return _moved("far" if is_far else "slight", [], []) if is_off else Drift()

    rows = _rows_to_read(X)
    values = _comparable(X.take(rows) if isinstance(X, Blocks) else X[rows], model)
    columns, is_table = Comparison(model._baseline, values), len(model._sample_shape) == 1
    has_units, residuals = model._views.find(LogCounts) is None, np.zeros_like(values)
    if is_table and has_units and len(rows) >= ENOUGH_ROWS:
        residuals = values - by_piece(model._lift, placed.coordinates[rows], placed.piece[rows])
    left = Baseline.of(residuals)

    def named(chosen: Ints) -> list[str]:
        if not is_table:
            return [_ALL_VALUES] * len(chosen)
        return [feature_name(j) if names is None else str(names[j]) for j in chosen.tolist()]

    if has_units and len(suspects := _suspects(columns, left, is_off)):
        is_spread = placed.coordinates[rows].std(axis=0).min() > _LEAST_SPREAD
        if not is_off and is_spread and 2 * len(suspects) > len(columns.unit):
            return Drift()  # The view takes out what they share, such as a gain.
        return _units(named(suspects), [columns.change(j) for j in suspects[:_MOST_NAMED]])
    shifts, moved, offsets = columns.shifts, columns.moved, columns.offsets(left)
    drifted = np.abs(offsets) > max(_LEAST_DRIFT, _SPILL * np.abs(offsets).max())
    # A small offset may be the model's own bias, so the column's mean must bear it out.
    is_borne_out = (np.abs(offsets) > _MISFIT) | (moved & (offsets * shifts > 0))
    is_amiss = (drifted & is_borne_out) | (is_table & moved & (columns.escaped > _ESCAPED))
    if not is_off and len(rows) < ENOUGH_ROWS:
        return Drift()
    if not is_off and not is_amiss.any():
        chosen = _leading(shifts, moved & (np.abs(shifts) > _LEAST_MOVE))
        return _moved("elsewhere", named(chosen), shifts[chosen]) if len(chosen) else Drift()
    # Factors move many columns at once. Where few have moved, their own shifts are exact.
    is_shared = moved.sum() > max(2, len(moved) / 4) or not (moved & drifted).any()
    if are_offsets := bool(drifted.any() and is_shared):
        shifts, moved = offsets, drifted
    chosen = _leading(shifts, moved)
    is_far = is_far or bool(is_off and np.abs(shifts[chosen]).max(initial=0) > _MOST_SLIGHT)
    return _moved("far" if is_far else "slight", named(chosen), shifts[chosen], are_offsets)


def _comparable(X: Any, model: FactorModel) -> Floats:
    """Dense columns. Counts are at one depth, and all the pixels of images are one column."""
    if model._views.find(LogCounts) is not None:
        X = model._views.leading(lambda view: view.is_legible).step(X, Beside())
    X = X.toarray() if sparse.issparse(X) else np.asarray(X).reshape(len(X), -1)
    if len(model._sample_shape) > 1:
        X = X[:, np.random.default_rng(0).permutation(X.shape[1])[:_PIXELS_OF_EACH]].reshape(-1, 1)
    return X.astype(np.float64)


def _rows_to_read(X: Any) -> Ints:
    """Of blocks, only a few are read again."""
    if not isinstance(X, Blocks):
        return rows_to_summarise(X.shape[0], prod(X.shape[1:]), _VALUES)
    ends = np.unique(np.cumsum([0, *X.source.heights]))
    chosen = np.unique(np.linspace(0, len(ends) - 2, _BLOCKS_READ).astype(int))
    rows = np.concatenate([np.arange(ends[block], ends[block + 1]) for block in chosen])
    return rows[rows_to_summarise(len(rows), prod(X.shape[1:]), _VALUES)]


def _suspects(columns: Comparison, residuals: Baseline, is_off: bool) -> Ints:
    """The columns that look as if they had another unit, worst first."""
    old, collapsed = columns.old, columns.collapsed
    misfits = np.hypot(residuals.mean, residuals.deviation) / columns.unit
    if not is_off and (collapsed.mean() > 0.5 or (columns.moved & ~collapsed).any()):
        # The rows may just lie where those columns rest.
        collapsed &= misfits > _MISFIT
    suspect = (columns.enlarged | collapsed) & (is_off | (old.high > old.low))
    stretches = np.abs(columns.new.deviation - old.deviation) / columns.unit
    return _leading(np.abs(columns.shifts) + stretches + misfits, suspect)


def _leading(sizes: Floats, chosen: Bools) -> Ints:
    return np.argsort(-np.where(chosen, np.abs(sizes), -1), kind="stable")[: chosen.sum()]


def _units(columns: list[str], changes: list[str]) -> Drift:
    listed = [f"{_quoted(name)} ({change})" for name, change in zip(columns, changes, strict=False)]
    more = f" and {len(columns) - len(listed):,} more columns" * (len(columns) > len(listed))
    sentence = (
        f"This looks like a unit error or a faulty column: {', '.join(listed)}"
        f"{more}. Check that, before you use these factors."
    )
    return Drift("units", columns[:_MOST_NAMED], sentence)


def _moved(kind: str, columns: list[str], shifts: Any, are_offsets: bool = False) -> Drift:
    sentence = {
        "elsewhere": "The new samples are like those of the fit, but cover them unevenly.",
        "slight": "The new samples show slight drift from those of the fit, which may bias the "
        "factors a little.",
        "far": "The new samples are far from those of the fit, so their factors mean little.",
    }[kind]
    each = zip(columns[:_MOST_NAMED], shifts, strict=False)
    if listed := [f"{_quoted(name)} ({shift:+.2g})" for name, shift in each]:
        beyond = " beyond what the factors explain" * are_offsets
        sentence += f" Moved most, in standard deviations{beyond}: {', '.join(listed)}."
    return Drift(kind, columns[:_MOST_NAMED], sentence)


def _quoted(name: str) -> str:
    return name if name == _ALL_VALUES else f'"{name}"'
