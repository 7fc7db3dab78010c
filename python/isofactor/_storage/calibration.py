"""What a Calibrator adds to its Disentangler's archive. Loading solves the regressions again."""

from math import prod
from typing import Any

import numpy as np
from sklearn.base import clone

from .._known.calibrator import Calibrator
from .._known.column import Column
from .._known.points import WIDTHS, Axes, PointMap, over
from .._known.values import FEWEST, MOST, Known
from .._numerics.projection import Projection
from .._util.archive import Archive, require, value


def pack_calibration(model: Calibrator, archive: Archive) -> None:
    plain, viewed, pool, spacing = model._map
    groups = {"pool": {"points": pool.samples.values, "blocks": pool.coordinates}}
    for name, axes in ("plain", plain), ("viewed", viewed):
        groups[name] = {**vars(axes.projection), "spreads": axes.spreads}
    for number, own in enumerate(model._columns):
        known, points = own.known, np.hstack(own.points)
        groups[f"known{number}"] = {"rows": known.rows, "values": known.values, "points": points}
    archive.arrays.update({f"{g}/{name}": groups[g][name] for g in groups for name in groups[g]})
    columns = [{"name": own.known.name, "period": own.known.period} for own in model._columns]
    archive.header["known"] = {"columns": columns, "flat": model._is_flat, "spacing": spacing}


def unpack_calibration(archive: Archive, inner: Any) -> Calibrator:
    entries, model = value(archive.header, "known", dict), Calibrator(clone(inner))
    require(hasattr(inner, "periodic_") and entries.get("columns"), "its known values are garbled")
    plain = _axes(archive, "plain", prod(inner._views.numeric[0].output_shape))
    viewed = _axes(archive, "viewed", prod(inner._views.output_shape))
    anchors = archive.array("pool/points", "float32 float64", None, None)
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
    model.periods = {c.known.name: c.known.period for c in model._columns if c.known.period} or None
    model.disentangler_ = inner
    return model


def _axes(archive: Archive, name: str, width: int) -> Axes:
    axes = archive.array(f"{name}/axes", "float32", width, None)
    projection = Projection(archive.array(f"{name}/centre", "float64", width), axes)
    return Axes(projection, archive.array(f"{name}/spreads", "float64", axes.shape[1]))
