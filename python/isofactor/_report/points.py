"""The samples of the interactive embedding, packed for the page's script."""

import json
import zlib
from base64 import b64encode
from typing import Any

import numpy as np
from numpy.typing import NDArray

from .._explain.factors import factor_name
from .._util.types import Floats, Ints
from ..plot._columns import Categories, Column, Numbers
from ..plot._names import shorten
from .data import ReportData

_MOST_POINTS, _TRIAL_POINTS = 200_000, 5000
_FACTOR_STEPS = 2**14 - 1


def drawing_order(n: int) -> Ints:
    """Random, so that any first part is a fair sample and no group hides another."""
    return np.random.default_rng(0).permutation(n)


def pack_points(
    data: ReportData, aside: list[Column], features: list[Numbers], order: Ints, most_bytes: int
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


def _pack(data: ReportData, aside: list[Column], features: list[Numbers], rows: Ints) -> str:
    model, ids = data.model, list(data.ids)
    # In the input's order IDs resemble their neighbours, and compress well.
    names = [shorten(ids[row]) for row in np.sort(rows)]
    return json.dumps(
        {
            "ids": _deflate(json.dumps(names, separators=(",", ":")).encode()),
            "rows": _array(rows, "uint32"),
            "outliers": _array(model.outliers_[rows], "uint8"),
            "pieces": _array(model.piece_[rows], "int32"),
            "factors": [
                {"name": factor_name(j), "periodic": bool(periodic), **_stepped(values)}
                for j, (values, periodic) in enumerate(
                    zip(model.embedding_[rows].T, model.periodic_, strict=True)
                )
            ],
            "time": data.time_axis and _column(data.time_axis.time, rows),
            "aside": [_column(column, rows) for column in aside],
            "features": [_column(column, rows) for column in features],
        }
    )


def _stepped(values: Floats) -> dict[str, Any]:
    low, step = float(values.min()), float(np.ptp(values)) / _FACTOR_STEPS or 1.0
    return {"low": low, "step": step, "steps": _array(np.rint((values - low) / step), "uint16")}


def _column(column: Column, rows: Ints) -> dict[str, Any]:
    if isinstance(column, Categories):
        codes = _array(column.codes[rows], "int8")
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
