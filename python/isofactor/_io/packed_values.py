"""Undo the packing that netCDF, xarray and instruments describe in an array's attributes.

The names are those of the CF conventions: a value is ``stored * scale_factor + add_offset``.
"""

from base64 import b64decode
from contextlib import suppress
from typing import Any

import numpy as np
from numpy.typing import NDArray


def unpacked(array: Any, stored: Any, is_whole: bool = False) -> tuple[Any, list[str]]:
    """What some of the array's numbers stand for, with NaN for gaps; and a notice of the steps."""
    kind = array.dtype.kind
    if kind not in "iuf" or not hasattr(array, "attrs"):
        return stored, []
    scale, offset = (_numbers(array, name, most=1) for name in ("scale_factor", "add_offset"))
    codes = _gap_codes(array, "_FillValue") + _gap_codes(array, "missing_value")
    # xarray keeps the code as Zarr 2's own fill value. A 0 there is only Zarr's default.
    if "_ARRAY_DIMENSIONS" in array.attrs and (fill := getattr(array, "fill_value", None)):
        codes += [] if np.isnan(fill) else [fill]
    with np.errstate(over="ignore"):  # float32 holds a code such as -999.9 only roughly.
        gaps = np.array(codes, array.dtype if kind == "f" else None)
    # The classic netCDF format has no unsigned types.
    is_unsigned = kind == "i" and "true" in str(array.attrs.get("_Unsigned")).lower()
    steps = [f"multiplied by {x:g}" for x in scale if x != 1]
    steps += [f"added {x:g}" for x in offset if x]
    # Whole numbers keep their type if they only declare a code for gaps, and have none.
    if steps or is_unsigned or (codes and (not is_whole or np.isin(stored, gaps).any())):
        is_gap = np.isin(stored, gaps)
        stored = stored.astype(f"u{stored.itemsize}") if is_unsigned else stored
        given = (own.dtype for own in (scale, offset) if own.size)
        stored = stored.astype(np.result_type(stored.dtype, np.float32, *given))
        stored *= scale.prod()  # Of no number, these are 1 and 0.
        stored += offset.sum()
        stored[is_gap] = np.nan
    steps += [f"took {code:g} for a gap (NaN)" for code in np.unique(gaps)]
    return stored, [f"Followed the array's attributes: {', '.join(steps)}."] if steps else []


def _gap_codes(array: Any, name: str) -> list[Any]:
    if name == "_FillValue" and isinstance(text := array.attrs.get(name), str):
        with suppress(ValueError):  # So xarray spells a float in Zarr's JSON.
            return [x for x in np.frombuffer(b64decode(text, validate=True), "<f8") if x == x]
    return [code for code in _numbers(array, name) if not np.isnan(code)]


def _numbers(array: Any, name: str, most: int | None = None) -> NDArray[Any]:
    numbers = np.ravel(array.attrs.get(name, ()))
    with suppress(ValueError, TypeError):  # Some instruments write them as text.
        numbers = numbers if numbers.dtype.kind in "iuf" else numbers.astype(float)
    if numbers.dtype.kind not in "iuf" or numbers.size > (most or numbers.size):
        raise ValueError(f"the array's attribute {name} must be one number, not {numbers}.")
    return numbers
