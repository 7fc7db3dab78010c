"""Turn a typed column, such as one of AnnData's ``obs``, into an array to keep aside."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from .arrays import as_text

_LARGEST_EXACT_FLOAT = 2**53


def as_aside(series: Any) -> NDArray[Any]:
    """Categories become text even if they are numbers, so that nothing takes them for amounts.

    Dates stay dates, in UTC if they have a time zone.
    """
    kind = series.dtype.kind
    if kind == "M" and series.dt.tz is not None:
        return series.dt.tz_convert(None).to_numpy()
    if kind in "Mm":
        return series.to_numpy()
    if kind == "i" and not series.hasnans and series.abs().max() > _LARGEST_EXACT_FLOAT:
        return series.to_numpy(np.int64)  # Such as a clock in nanoseconds.
    if kind in "iuf":
        return series.to_numpy(np.float64, na_value=np.nan)
    return np.array(as_text(series.astype(object).where(series.notna(), "")))
