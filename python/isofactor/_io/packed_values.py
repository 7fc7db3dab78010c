"""Undo the packing that netCDF, xarray and instruments describe in an array's attributes.

The names are those of the CF conventions: a value is ``stored * scale_factor + add_offset``.
"""

from base64 import b64decode
from contextlib import suppress
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
from numpy.typing import NDArray

_GAP_NAMES = ("_FillValue", "missing_value")


@dataclass(frozen=True)
class Unpacked:
    """Sliced as the stored array is. Its gaps are NaN."""

    stored: Any
    shape: tuple[int, ...]
    chunks: Any
    dtype: np.dtype[Any]
    stored_type: np.dtype[Any]
    scale: Any
    offset: Any
    gaps: NDArray[Any]

    @property
    def ndim(self) -> int:
        return len(self.shape)

    @property
    def oindex(self) -> "Unpacked":
        return replace(self, stored=getattr(self.stored, "oindex", self.stored))

    def __getitem__(self, where: Any) -> Any:
        return self.values_of(np.asarray(self.stored[where]))

    def values_of(self, stored: NDArray[Any]) -> NDArray[Any]:
        values = stored.astype(self.stored_type, copy=False).astype(self.dtype)
        values *= self.scale
        values += self.offset
        values[np.isin(stored, self.gaps)] = np.nan
        return values


def unpacked(array: Any) -> Any:
    """The array itself, unless its attributes change what its numbers mean."""
    kind = array.dtype.kind
    if kind not in "iuf":
        return array
    scale, offset = (_numbers(array, name, most=1) for name in ("scale_factor", "add_offset"))
    codes = [code for name in _GAP_NAMES for code in _gap_codes(array, name)]
    # xarray keeps the code as Zarr 2's own fill value. A 0 there is only Zarr's default.
    if "_ARRAY_DIMENSIONS" in array.attrs and (fill := getattr(array, "fill_value", None)):
        codes += [] if np.isnan(fill) else [fill]
    # The classic netCDF format has no unsigned types.
    is_unsigned = kind == "i" and "true" in str(array.attrs.get("_Unsigned")).lower()
    if not (codes or is_unsigned or (scale != 1).any() or offset.any()):
        return array
    stored_type = np.dtype(f"u{array.dtype.itemsize}" if is_unsigned else array.dtype)
    dtype = np.result_type(stored_type, np.float32, *(x.dtype for x in (scale, offset) if x.size))
    with np.errstate(over="ignore"):  # float32 holds a code such as -999.9 only roughly.
        gaps = np.array(codes, array.dtype if kind == "f" else None)
    scale, offset = scale.prod(), offset.sum()  # Of no number, these are 1 and 0.
    return Unpacked(array, array.shape, array.chunks, dtype, stored_type, scale, offset, gaps)


def read_whole(array: Any) -> Any:
    """Whole numbers keep their type if they only declare a code for gaps, and have none."""
    packing, stored = unpacked(array), array[...]
    if packing is array:
        return stored
    is_plain = (packing.scale, packing.offset, packing.stored_type) == (1, 0, array.dtype)
    if is_plain and not np.isin(stored, packing.gaps).any():
        return stored
    return packing.values_of(stored)


def packing_notices(array: Any) -> list[str]:
    packing = unpacked(array)
    if packing is array:
        return []
    steps = [
        f"multiplied by {packing.scale:g}" * bool(packing.scale != 1),
        f"added {packing.offset:g}" * bool(packing.offset != 0),
        *(f"took {code:g} for a gap (NaN)" for code in np.unique(packing.gaps)),
    ]
    done = ", ".join(filter(None, steps))
    return [f"Followed the array's attributes: {done}."] if done else []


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
