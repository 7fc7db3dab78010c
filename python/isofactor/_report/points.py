"""The samples of the interactive embedding, packed for the page's script."""

import json
import zlib
from base64 import b64encode
from typing import Any

import numpy as np
from numpy.typing import NDArray

from .._explain.factors import Column
from .._util.types import Ints
from ..plot._names import shorten
from ..plot._traces import TimeAxis
from .data import ReportData

_MOST_POINTS, _TRIAL_POINTS = 200_000, 5000
_FACTOR_STEPS = 2**14 - 1


def pack_points(
    data: ReportData, aside: list[Column], features: list[Column], order: Ints, most_bytes: int
) -> tuple[str, int]:
    """JSON for as many of the first rows of `order` as fit, and their number."""
    count = min(len(order), _TRIAL_POINTS)
    packed = _pack(data, aside, features, order[:count])
    # A trial prices a row, which saves compressing far more than can be kept.
    affordable = min(len(order), _MOST_POINTS, int(1.5 * count * most_bytes / len(packed)))
    if affordable > count:
        count, packed = affordable, _pack(data, aside, features, order[:affordable])
    while len(packed) > most_bytes and count > 1:
        count = max(1, int(0.97 * count * most_bytes / len(packed)))
        packed = _pack(data, aside, features, order[:count])
    return packed, count


def _pack(data: ReportData, aside: list[Column], features: list[Column], rows: Ints) -> str:
    described, ids, axis = data.described, list(data.ids), TimeAxis.of(data.described)
    # In the input's order IDs resemble their neighbours, and compress well.
    names = [shorten(ids[row]) for row in np.sort(rows)]
    return json.dumps(
        {
            "ids": _deflate(json.dumps(names, separators=(",", ":")).encode()),
            "rows": _array(rows, "uint32"),
            "outliers": _array(described.outliers[rows], "uint8"),
            "pieces": _array(described.piece[rows], "int32"),
            "factors": [_stepped(factor.take(rows)) for factor in described.factors],
            "time": axis and _column(axis.time, rows),
            "aside": [_column(column, rows) for column in aside],
            "features": [_column(column, rows) for column in features],
        }
    )


def _stepped(factor: Column) -> dict[str, Any]:
    low, step = factor.values.min(), np.ptp(factor.values) / _FACTOR_STEPS or 1.0
    low, step, levels = (0, 1, factor.levels) if factor.levels else (low, step, None)
    steps = _array(np.rint((factor.values - low) / step), "uint16")
    described = {"name": factor.name, "periodic": factor.periodic, "levels": levels}
    return described | {"low": low, "step": step, "steps": steps}


def _column(column: Column, rows: Ints) -> dict[str, Any]:
    if column.levels:
        codes = _array(np.nan_to_num(column.values[rows], nan=-1), "int8")
        return {"name": column.name, "levels": column.levels, "values": codes}
    values = column.values[rows]
    if column.are_dates:
        return {"name": column.name, "isDate": True, "values": _array(values, "float64")}
    known = values[~np.isnan(values)]
    largest = np.abs(known).max(initial=0)
    # Single precision would blur large integers, and small changes about a large offset.
    is_short = 1e-30 < largest < 1e6 and np.ptp(known) > 1e-2 * largest
    return {"name": column.name, "values": _array(values, "float32" if is_short else "float64")}


def _array(values: NDArray[Any], kind: str) -> dict[str, str]:
    """All first bytes, then all second bytes, and so on: the high ones then compress well."""
    little_endian = np.ascontiguousarray(values, np.dtype(kind).newbyteorder("<"))
    planes = little_endian.view(np.uint8).reshape(len(values), -1).T
    return {"kind": kind, "planes": _deflate(planes.tobytes())}


def _deflate(raw: bytes) -> str:
    return b64encode(zlib.compress(raw)).decode()
