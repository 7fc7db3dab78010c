"""An atlas as arrays in an archive, and back."""

import numpy as np

from .._atlas import Atlas, Strays
from .._chart import Chart
from .._checks import MOST_NEIGHBORS
from .._gallery import Basis, Gallery
from .._reduction import Reduction
from .archive import Archive, require, value

_REAL = "float32 float64"


def pack_atlas(atlas: Atlas, archive: Archive) -> None:
    arrays, pieces = archive.arrays, []
    if atlas.reduction is not None:
        arrays["projection/centre"] = atlas.reduction.centre
        arrays["projection/axes"] = atlas.reduction.axes
    if atlas.strays is not None:
        arrays["strays/points"] = atlas.strays.chart.samples.values
        arrays["strays/coordinates"] = atlas.strays.chart.coordinates
        arrays["strays/piece"] = atlas.strays.piece.astype(np.int64)
        arrays["strays/outliers"] = atlas.strays.outliers
    for number, (chart, gallery) in enumerate(zip(atlas.charts, atlas.galleries, strict=True)):
        own = {
            "points": chart.samples.values,
            "coordinates": chart.coordinates,
            "periodic": chart.periodic,
        }
        basis = gallery.basis
        if basis is not None:
            own |= {"scores": gallery.rows, "centre": basis.centre, "axes": basis.axes}
        elif atlas.reduction is not None:
            own["samples"] = gallery.rows
        arrays.update({f"piece{number}/{name}": array for name, array in own.items()})
        pieces.append({"neighbors": chart.k, "unit": basis and basis.unit})
    archive.header["atlas"] = {
        "projected": atlas.reduction is not None,
        "largest_residual": atlas.largest_residual,
        "strays": atlas.strays is not None,
        "pieces": pieces,
    }


def unpack_atlas(archive: Archive, width: int, d: int) -> Atlas:
    entries = value(archive.header, "atlas", dict)
    reduction, columns = None, width
    if value(entries, "projected", bool):
        axes = archive.array("projection/axes", "float32 float64", width, None)
        reduction = Reduction(archive.array("projection/centre", "float64", width), axes)
        columns = axes.shape[1]

    def chart_at(place: str, periodic: np.ndarray, k: int) -> Chart:
        require(1 <= k <= MOST_NEIGHBORS, f"{place} has {k} neighbours")
        points = archive.array(f"{place}/points", _REAL, None, columns)
        coordinates = archive.array(f"{place}/coordinates", "float64", len(points), d)
        return Chart.over(points, coordinates, periodic, k)

    charts, galleries = [], []
    for number, piece in enumerate(value(entries, "pieces", list)):
        place = f"piece{number}"
        periodic = archive.array(f"{place}/periodic", "bool", d)
        chart = chart_at(place, periodic, value(piece, "neighbors", int))
        charts.append(chart)
        if reduction is None:
            galleries.append(Gallery(chart.samples.values))
        else:
            unit = value(piece, "unit", float, type(None))
            galleries.append(_gallery_at(archive, place, len(chart.ids), width, unit))
    require(len(charts) > 0, "it has no piece")
    strays = None
    if value(entries, "strays", bool):
        chart = chart_at("strays", np.zeros(d, bool), 1)
        pieces = archive.array("strays/piece", "int64", len(chart.ids))
        require(pieces.min() >= 0 and pieces.max() < len(charts), "a stray is in no piece")
        strays = Strays(chart, pieces, archive.array("strays/outliers", "bool", len(chart.ids)))
    return Atlas(reduction, value(entries, "largest_residual", float), charts, galleries, strays)


def _gallery_at(archive: Archive, place: str, n: int, width: int, unit: float | None) -> Gallery:
    if unit is None:
        return Gallery(archive.array(f"{place}/samples", _REAL, n, width))
    require(0 < unit < np.inf, f"{place} has the unit {unit}")
    axes = archive.array(f"{place}/axes", "float32", width, None)
    scores = archive.array(f"{place}/scores", "float32", n, axes.shape[1])
    return Gallery(scores, Basis(archive.array(f"{place}/centre", "float64", width), axes, unit))
