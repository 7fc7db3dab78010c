"""pandas' columns as arrays, whether they come from a table or from AnnData's ``obs``."""

from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from .._util.naming import as_text

_LARGEST_EXACT_FLOAT = 2**53
_MANY_COLUMNS = 500  # From here on, one copy of a block is quicker than a view of each column.


def as_aside(series: Any) -> NDArray[Any]:
    """Categories become text even if they are numbers, so that nothing takes them for amounts.

    Dates stay dates, in UTC if they have a time zone.
    """
    kind = series.dtype.kind
    if kind in "Mm":
        return series.to_numpy(f"{kind}8[{series.dt.unit}]")
    if kind in "iu" and not series.hasnans and series.abs().max() > _LARGEST_EXACT_FLOAT:
        return series.to_numpy(f"{kind}8")  # Such as a clock in nanoseconds.
    if kind in "iuf":
        return series.to_numpy(np.float64, na_value=np.nan)
    return np.array(as_text(series.astype(object).where(series.notna(), "")))


def numbers_or_text(series: Any) -> NDArray[Any]:
    """Numbers and dates as they are, with NaN or NaT for a gap. Anything else as Python strings."""
    if series.dtype.kind in "iuf" and isinstance(series.dtype, np.dtype):
        return series.to_numpy()
    if series.dtype.kind in "iufMm":
        return as_aside(series)
    cells = series.to_numpy(object, na_value="")
    return np.fromiter(map(str.strip, map(str, cells)), object, len(cells))


def columns_of(frame: Any) -> list[NDArray[Any]]:
    """Each as `numbers_or_text` gives it."""
    columns: dict[int, NDArray[Any]] = {}
    for dtype in (np.int64, np.float64) if frame.shape[1] > _MANY_COLUMNS else ():
        at = np.flatnonzero(frame.dtypes == dtype).tolist()
        columns.update(zip(at, frame.iloc[:, at].to_numpy().T, strict=True))
    places = range(frame.shape[1])
    return [columns[j] if j in columns else numbers_or_text(frame.iloc[:, j]) for j in places]


def is_empty(cells: NDArray[Any]) -> NDArray[np.bool_]:
    return cells == "" if cells.dtype == object else np.isnan(cells)


def cell_texts(cells: NDArray[Any]) -> list[str]:
    if cells.dtype.kind in "Mm":
        return list(map(str, pd.Series(cells)))
    return cells.tolist() if cells.dtype == object else as_text(cells)
