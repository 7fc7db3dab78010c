"""What a Calibrator adds to its Disentangler's archive. Loading solves the regressions again."""

from math import prod
from typing import Any

import numpy as np

from .._known.calibration import Calibration
from .._known.column import Column
from .._known.points import WIDTHS, Axes, PointMap, over
from .._known.values import FEWEST, MOST, Known
from .._model import FactorModel
from .._util.archive import Archive, require, value
from .fitted_map import REAL, projection_at


def pack_calibration(model: Calibration, archive: Archive) -> None:
    plain, viewed, pool, spacing = model._map
    archive.put("pool", points=pool.samples.values, blocks=pool.coordinates)
    for name, axes in ("plain", plain), ("viewed", viewed):
        archive.put(name, **vars(axes.projection), spreads=axes.spreads)
    for number, own in enumerate(model._columns):
        known, points = own.known, np.hstack(own.points)
        archive.put(f"known{number}", rows=known.rows, values=known.values, points=points)
    columns = [{"name": own.known.name, "period": own.known.period} for own in model._columns]
    archive.header["known"] = {"columns": columns, "flat": model._is_flat, "spacing": spacing}


def unpack_calibration(archive: Archive, inner: Any) -> Calibration:
    entries, model = value(archive.header, "known", dict), Calibration()
    require(isinstance(inner, FactorModel) and entries.get("columns"), "it knows no values")
    plain = _axes(archive, "plain", prod(inner._views.numeric[0].output_shape))
    viewed = _axes(archive, "viewed", prod(inner._views.output_shape))
    anchors = archive.array("pool/points", REAL, None, None)
    pool = over(anchors, archive.array("pool/blocks", "float64", len(anchors), sum(WIDTHS)))
    model._map = PointMap(plain, viewed, pool, value(entries, "spacing", float))
    model._is_flat, model._columns, each = value(entries, "flat", bool), [], 1 + inner.periodic_
    widths = [sum(each), *WIDTHS, *[len(viewed.spreads)] * 2, *[len(plain.spreads)] * 2, *each]
    for number, entry in enumerate(value(entries, "columns", list)):
        rows = archive.array(f"known{number}/rows", "int64", None, fewest=FEWEST)
        values = archive.array(f"known{number}/values", "float64", len(rows))
        points = archive.array(f"known{number}/points", "float64", len(rows), sum(widths))
        known = Known(value(entry, "name", str), rows, values, value(entry, "period", float))
        require(len(rows) <= MOST and known.varies(values), "its known values are garbled")
        model._columns.append(Column(known, np.split(points, np.cumsum(widths)[:-1], axis=1)))
    model.disentangler_ = inner
    return model


def _axes(archive: Archive, name: str, width: int) -> Axes:
    spreads = archive.array(f"{name}/spreads", "float64", None)
    return Axes(projection_at(archive, name, width, len(spreads)), spreads)
