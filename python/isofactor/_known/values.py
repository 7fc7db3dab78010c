"""The user's known values, checked."""

from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from .._util.errors import InputError
from .._util.labels import by_index
from .._util.types import Floats, Ints

# The time to fit a column grows with the cube of its known rows, so more are thinned.
FEWEST, MOST = 3, 500


class Known(NamedTuple):
    name: str
    rows: Ints
    values: Floats
    period: float  # 0 for values that do not come round.

    def varies(self, values: Floats) -> bool:
        return bool(np.ptp(values % self.period if self.period else values) > 0)


def known_columns(y: Any, X: Any, n: int, periods: Any, notices: list[str]) -> list[Known]:
    if not isinstance(y, pd.Series | pd.DataFrame):
        y = np.ma.filled(np.ma.array(y, object), np.nan)
    table = pd.DataFrame(y if y.ndim in (1, 2) else None)
    names, columns = list(map(str, table)), [by_index(own, X, "y") for _, own in table.items()]
    if not columns or len(columns[0]) != n:
        wanted = f"({n},) or ({n}, columns), with NaN where a value is unknown"
        raise InputError(f"y has the shape {y.shape}, but must have {wanted}.")
    if not isinstance(periods, dict | None):
        raise InputError('periods must map columns of y to their periods, as {"turn": 360} does.')
    each = [0.0] * len(names)
    for key, period in (periods or {}).items():
        at = names.index(str(key)) if str(key) in names else key
        is_period = isinstance(period, int | float | np.number) and 0 < period < np.inf
        if at not in range(len(names)) or not is_period:
            raise InputError(
                f"periods must map some of {names} to positive numbers: {key!r} fails."
            )
        each[at] = float(period)
    return [_checked(*own, notices) for own in zip(names, columns, each, strict=True)]


def _checked(name: str, column: Any, period: float, notices: list[str]) -> Known:
    values = pd.to_numeric(column.astype(object), errors="coerce").to_numpy(float, na_value=np.nan)
    for row in np.flatnonzero(~np.isfinite(values) & column.notna() & column.astype(str).ne("")):
        held = f"row {row} (counted from 0) holds {str(column.iloc[row])!r}"
        raise InputError(f'The known values of "{name}" must be finite numbers, but {held}.')
    rows = np.flatnonzero(~np.isnan(values))
    if len(rows) < FEWEST:
        raise InputError(f'"{name}" is known for {len(rows)} row(s), and {FEWEST} are needed.')
    if len(rows) > MOST:
        notices.append(f'"{name}" is known for {len(rows):,} rows. Only {MOST} of them were used.')
        evenly = np.linspace(0, len(rows) - 1, MOST).round().astype(int)
        rows = np.sort(rows[np.argsort(values[rows], kind="stable")[evenly]])
    if not (known := Known(name, rows, values[rows], period)).varies(known.values):
        raise InputError(
            f'Every known value of "{name}" is {values[rows[0]]:g}: there is no scale.'
        )
    return known
