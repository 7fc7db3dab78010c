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
from .._disentangler import Disentangler
from .._mapping.fitted_map import Placement
from .._numerics.baseline import Baseline, rows_to_summarise
from .._util.types import Bools, Floats, Ints
from .._views.batches import Levels
from .._views.counts import LogCounts
from .factors import feature_name
from .rows import legible

_VALUES, _BLOCKS_READ, _PIXELS_OF_EACH = 1 << 22, 4, 500
_MOST_NAMED, _ALL_VALUES = 3, "the values"
_ENOUGH_ROWS = 10  # To have a spread.
_FAR_SCORE = -3  # The training rows' median is between -1 and -0.3.
_MANY_OUTLIERS = 0.2
# In standard deviations of the fit: the least that is called drift, and a move among the factors.
_LEAST_DRIFT, _LEAST_MOVE, _MOST_SLIGHT = 0.1, 0.5, 2
# Another unit takes the median this far out of the fit's range, as a share of that range...
_BEYOND, _BEYOND_FOR_FEW = 0.5, 3
# ... or changes the spread by such a factor, and puts this share of the values out of the range.
_STRETCHED, _SHRUNK, _ESCAPED = 2.2, 1 / 8, 0.2


@dataclass(frozen=True)
class Drift:
    kind: str = "none"  # Or "elsewhere", "slight", "far" or "units".
    columns: list[str] = field(default_factory=list)  # Those that moved most, first.
    sentence: str = ""


def baseline_of(model: Disentangler, X: Any) -> Baseline:
    """Of the training rows: an array, or blocks that hold a sample."""
    values = rows_at_hand(X)[1]
    rows = rows_to_summarise(values.shape[0], prod(values.shape[1:]), _VALUES)
    return Baseline.of(_comparable(values[rows], model))


def drift_of(model: Disentangler, X: Any, placed: Placement, names: Sequence[str] | None) -> Drift:
    """X is an array or blocks, with the model's columns. `placed` has the rows' scores."""
    assert placed.scores is not None
    is_far = bool(np.median(placed.scores) < _FAR_SCORE)
    is_off = is_far or bool(placed.outliers.mean() > _MANY_OUTLIERS)
    if model._baseline is None or (not is_off and model._views.find(Levels) is not None):
        return _moved("far" if is_far else "slight", [], []) if is_off else Drift()

    rows = _rows_to_read(X)
    values = _comparable(X.take(rows) if isinstance(X, Blocks) else X[rows], model)
    old, new = model._baseline, Baseline.of(values)
    is_table = len(model._sample_shape) == 1 and model._views.find(LogCounts) is None

    def named(columns: Ints) -> list[str]:
        if len(model._sample_shape) > 1:
            return [_ALL_VALUES]
        return [feature_name(j) if names is None else str(names[j]) for j in columns.tolist()]

    unit = np.where(old.deviation > 0, old.deviation, np.where(new.deviation > 0, new.deviation, 1))
    shifts = (new.mean - old.mean) / unit * (new.count > 0)
    if model._views.find(LogCounts) is None:
        suspect = _in_other_units(old, new, values) & (is_off | (old.high > old.low))
        # A change in most columns that leaves the rows in place is one that the view takes out.
        if suspect.any() and (is_off or suspect.mean() < 0.5):
            size = np.abs(shifts) + np.abs(new.deviation - old.deviation) / unit
            columns = _leading(size, suspect)
            return _units(named(columns), [_change(old, new, j) for j in columns[:_MOST_NAMED]])

    # What the largest of so many means would reach by chance, in standard errors.
    luck = np.sqrt(2 * np.log(len(unit))) + 2.5
    error = np.sqrt(1 / np.maximum(old.count, 1) + 1 / np.maximum(new.count, 1))
    moved = np.abs(shifts) > luck * error * np.maximum(1, new.deviation / unit)
    left = np.zeros_like(shifts)
    if is_table and len(rows) >= _ENOUGH_ROWS:
        left = _unexplained(values - _rebuilt(model, placed, rows), luck) / unit
    drifted = np.abs(left) > max(_LEAST_DRIFT, 0.4 * np.abs(left).max())

    if not (is_off or (drifted & moved & (left * shifts > 0)).any()):
        columns = _leading(np.abs(shifts), moved & (np.abs(shifts) > _LEAST_MOVE))
        return _moved("elsewhere", named(columns), shifts[columns]) if len(columns) else Drift()
    # Factors move many columns at once. Where few have moved, their own shifts are exact.
    if drifted.any() and (moved.sum() > max(2, len(moved) / 4) or not (moved & drifted).any()):
        shifts, moved = left, drifted
    columns = _leading(np.abs(shifts), moved)
    is_far = is_far or bool(np.abs(shifts[columns]).max(initial=0) > _MOST_SLIGHT)
    return _moved("far" if is_far else "slight", named(columns), shifts[columns])


def _comparable(X: Any, model: Disentangler) -> Floats:
    """Dense columns. Counts are at one depth, and all the pixels of images are one column."""
    if model._views.find(LogCounts) is not None:
        X = legible(X, model)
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


def _rebuilt(model: Disentangler, placed: Placement, rows: Ints) -> Floats:
    rebuilt, pieces = np.empty((len(rows), model.n_features_in_)), placed.piece[rows]
    for piece in np.unique(pieces).tolist():
        rebuilt[pieces == piece] = model._lift(placed.coordinates[rows[pieces == piece]], piece)
    return rebuilt


def _unexplained(residuals: Floats, luck: float) -> Floats:
    """Each column's offset, or 0 if it may be chance. Skewed noise moves its mean or its median."""
    left = Baseline.of(residuals)
    offsets = np.where(np.abs(left.mean) < np.abs(left.median), left.mean, left.median)
    is_clear = np.abs(offsets) * np.sqrt(left.count) > luck * left.deviation
    return offsets * (is_clear & (left.mean * left.median > 0))


def _in_other_units(old: Baseline, new: Baseline, values: Floats) -> Bools:
    has_spread = new.count >= _ENOUGH_ROWS
    margin = (old.high - old.low) * np.where(has_spread, _BEYOND, _BEYOND_FOR_FEW)
    is_beyond = (new.median < old.low - margin) | (new.median > old.high + margin)
    escaped = ((values < old.low) | (values > old.high)).sum(axis=0) > _ESCAPED * new.count
    is_stretched = (new.spread > _STRETCHED * old.spread) & escaped
    # Towards 0, as a unit does it. A column that merely rests may do so anywhere.
    gain = new.spread / np.where(old.spread > 0, old.spread, 1)
    is_shrunk = (gain < _SHRUNK) & (np.abs(new.median - gain * old.median) < 2 * new.spread)
    is_stuck = new.low == new.high
    spreads_otherwise = has_spread & (old.spread > 0) & (is_stretched | is_shrunk | is_stuck)
    return (is_beyond | spreads_otherwise) & (new.count > 0) & (old.count > 0)


def _leading(sizes: Floats, chosen: Bools) -> Ints:
    return np.argsort(-np.where(chosen, sizes, -1), kind="stable")[: chosen.sum()]


def _change(old: Baseline, new: Baseline, j: int) -> str:
    was, now = old.median[j], new.median[j]
    if new.count[j] >= _ENOUGH_ROWS and new.low[j] == new.high[j]:
        return f"always {now:.4g}, where the fit had {old.low[j]:.4g} to {old.high[j]:.4g}"
    has_spread = new.count[j] >= _ENOUGH_ROWS and min(old.spread[j], new.spread[j]) > 0
    stretch = new.spread[j] / old.spread[j] if has_spread else 0
    gain = now / was if abs(was) > old.spread[j] else stretch
    is_scaled = 0.7 < stretch / (gain or 1) < 1.4 and abs(now - gain * was) < new.spread[j]
    if is_scaled and not 0.7 < gain < 1.4:
        return f"about {float(f'{gain:.2g}'):,.10g} times as large"
    spread = f", and {stretch:.2g} times the spread" * (has_spread and not 0.7 < stretch < 1.4)
    return f"a median of {now:.4g} against {was:.4g}{spread}"


def _units(columns: list[str], changes: list[str]) -> Drift:
    listed = [f"{_quoted(name)} ({change})" for name, change in zip(columns, changes, strict=False)]
    more = f" and {len(columns) - len(listed):,} more columns" * (len(columns) > len(listed))
    sentence = (
        f"This looks like a unit error or a faulty column. Against the fit: {', '.join(listed)}"
        f"{more}. Check that, before you use these factors."
    )
    return Drift("units", columns[:_MOST_NAMED], sentence)


def _moved(kind: str, columns: list[str], shifts: Any) -> Drift:
    sentence = {
        "elsewhere": "The new samples are like those of the fit, but cover them unevenly.",
        "slight": "The new samples show slight drift from those of the fit, which may bias the "
        "factors a little.",
        "far": "The new samples are far from those of the fit, so their factors mean little.",
    }[kind]
    each = zip(columns[:_MOST_NAMED], shifts, strict=False)
    if listed := [f"{_quoted(name)} ({shift:+.2g})" for name, shift in each]:
        sentence += f" Moved most, in standard deviations: {', '.join(listed)}."
    return Drift(kind, columns[:_MOST_NAMED], sentence)


def _quoted(name: str) -> str:
    return name if name == _ALL_VALUES else f'"{name}"'
