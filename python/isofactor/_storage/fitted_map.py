"""A fitted map as arrays in an archive, and back."""

from math import prod

import numpy as np

from .._mapping.fitted_map import FittedMap, LeftOut
from .._mapping.interpolator import Interpolator
from .._mapping.inverse_map import Basis, InverseMap
from .._mapping.kinds import Kinds
from .._numerics.projection import Projection
from .._util.archive import Archive, require, value
from .._util.checks import MOST_NEIGHBORS
from .._util.types import Bools, Floats
from .._views.chain import ViewChain

_REAL = "float32 float64"


def pack_map(fitted_map: FittedMap, views: ViewChain, archive: Archive) -> None:
    arrays, pieces = archive.arrays, []
    if fitted_map.projection is not None:
        arrays["projection/centre"] = fitted_map.projection.centre
        arrays["projection/axes"] = fitted_map.projection.axes
    if fitted_map.left_out is not None:
        arrays["left_out/points"] = fitted_map.left_out.interpolator.samples.values
        arrays["left_out/coordinates"] = fitted_map.left_out.interpolator.coordinates
        arrays["left_out/piece"] = fitted_map.left_out.piece.astype(np.int64)
        arrays["left_out/outliers"] = fitted_map.left_out.outliers
    for number, (interpolator, inverse) in enumerate(
        zip(fitted_map.interpolators, fitted_map.inverses, strict=True)
    ):
        own = {
            "points": interpolator.samples.values,
            "coordinates": interpolator.coordinates,
            **kinds_arrays(interpolator.kinds),
        }
        basis = inverse.basis
        if basis is not None or fitted_map.projection is not None or not views.can_undo:
            own |= inverse_arrays(inverse)
        arrays.update({f"piece{number}/{name}": array for name, array in own.items()})
        pieces.append({"neighbors": interpolator.k, "unit": basis and basis.unit})
    archive.header["map"] = {
        "projected": fitted_map.projection is not None,
        "largest_residual": fitted_map.largest_residual,
        "left_out": fitted_map.left_out is not None,
        "pieces": pieces,
    }
    if fitted_map.is_aligned:
        archive.header["map"]["aligned"] = True


def unpack_map(archive: Archive, views: ViewChain, d: int) -> FittedMap:
    width, mixed_width = prod(views.output_shape), prod(views.undoable.output_shape)
    entries = value(archive.header, "map", dict)
    projection, columns = None, width
    if value(entries, "projected", bool):
        axes = archive.array("projection/axes", "float32 float64", width, None)
        projection = Projection(archive.array("projection/centre", "float64", width), axes)
        columns = axes.shape[1]

    def interpolator_at(place: str, kinds: Kinds, k: int) -> Interpolator:
        require(1 <= k <= MOST_NEIGHBORS, f"{place} has {k} neighbours")
        points = archive.array(f"{place}/points", _REAL, None, columns)
        coordinates = archive.array(f"{place}/coordinates", "float64", len(points), d)
        return Interpolator.over(points, coordinates, kinds, k)

    interpolators, inverses = [], []
    for number, piece in enumerate(value(entries, "pieces", list)):
        place = f"piece{number}"
        kinds = kinds_at(archive, place, d)
        interpolator = interpolator_at(place, kinds, value(piece, "neighbors", int))
        interpolators.append(interpolator)
        if projection is None and views.can_undo:
            inverses.append(InverseMap(interpolator.samples.values))
        else:
            unit = value(piece, "unit", float, type(None))
            inverses.append(inverse_at(archive, place, len(interpolator.ids), mixed_width, unit))
    require(len(interpolators) > 0, "it has no piece")
    left_out = None
    if value(entries, "left_out", bool):
        interpolator = interpolator_at("left_out", Kinds.all_open(d), 1)
        pieces = archive.array("left_out/piece", "int64", len(interpolator.ids))
        require(
            pieces.min() >= 0 and pieces.max() < len(interpolators), "a left-out row is in no piece"
        )
        left_out = LeftOut(
            interpolator, pieces, archive.array("left_out/outliers", "bool", len(interpolator.ids))
        )
    residual = value(entries, "largest_residual", float)
    is_aligned = "aligned" in entries and value(entries, "aligned", bool)
    return FittedMap(projection, residual, interpolators, inverses, left_out, is_aligned=is_aligned)


def kinds_arrays(kinds: Kinds) -> dict[str, Bools]:
    classes = {"categorical": kinds.categorical} if kinds.categorical.any() else {}
    return {"periodic": kinds.periodic, **classes}


def kinds_at(archive: Archive, place: str, d: int | None) -> Kinds:
    periodic, name = archive.array(f"{place}/periodic", "bool", d), f"{place}/categorical"
    classes = archive.array(name, "bool", len(periodic)) if name in archive.arrays else ()
    return Kinds.of(periodic, classes)


def inverse_arrays(inverse: InverseMap) -> dict[str, Floats]:
    if inverse.basis is None:
        return {"samples": inverse.rows}
    return {"scores": inverse.rows, "centre": inverse.basis.centre, "axes": inverse.basis.axes}


def inverse_at(archive: Archive, place: str, n: int, width: int, unit: float | None) -> InverseMap:
    if unit is None:
        return InverseMap(archive.array(f"{place}/samples", _REAL, n, width))
    require(0 < unit < np.inf, f"{place} has the unit {unit}")
    axes = archive.array(f"{place}/axes", "float32", width, None)
    scores = archive.array(f"{place}/scores", "float32", n, axes.shape[1])
    return InverseMap(scores, Basis(archive.array(f"{place}/centre", "float64", width), axes, unit))
