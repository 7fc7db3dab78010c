"""A fitted map as arrays in an archive, and back."""

from math import prod
from typing import Any

import numpy as np

from .._mapping.fitted_map import FittedMap, LeftOut
from .._mapping.interpolator import Interpolator
from .._mapping.inverse_map import Basis, InverseMap
from .._mapping.kinds import Kinds
from .._numerics.projection import Projection
from .._util.archive import Archive, require, value
from .._util.checks import MOST_NEIGHBORS
from .._views.chain import ViewChain

REAL = "float32 float64"


def pack_map(fitted_map: FittedMap, views: ViewChain, archive: Archive) -> None:
    projection, left_out, pieces = fitted_map.projection, fitted_map.left_out, []
    if projection is not None:
        archive.put("projection", centre=projection.centre, axes=projection.axes)
    if left_out is not None:
        known = left_out.interpolator
        archive.put("left_out", points=known.samples.values, coordinates=known.coordinates)
        archive.put("left_out", piece=left_out.piece.astype(np.int64), outliers=left_out.outliers)
    for number, inverse in enumerate(fitted_map.inverses):
        pack_interpolator(known := fitted_map.interpolators[number], f"piece{number}", archive)
        if inverse.basis is not None or projection is not None or not views.can_undo:
            pack_inverse(inverse, f"piece{number}", archive, projection)
        pieces.append({"neighbors": known.k, "unit": inverse.basis and inverse.basis.unit})
    archive.header["map"] = {
        "projected": projection is not None,
        "largest_residual": fitted_map.largest_residual,
        "left_out": left_out is not None,
        "pieces": pieces,
        "aligned": bool(fitted_map.is_aligned),
    }


def unpack_map(archive: Archive, views: ViewChain, d: int) -> FittedMap:
    entries, columns = value(archive.header, "map", dict), prod(views.output_shape)
    projection, left_out, interpolators, inverses = None, None, [], []
    if value(entries, "projected", bool):
        projection = projection_at(archive, "projection", columns)
        columns = projection.axes.shape[1]
    for number, piece in enumerate(value(entries, "pieces", list)):
        place, width = f"piece{number}", prod(views.undoable.output_shape)
        known = interpolator_at(archive, place, piece, columns, kinds_at(archive, place, d))
        interpolators.append(known)
        if projection is None and views.can_undo:
            inverses.append(InverseMap(known.samples.values))
        else:
            inverses.append(inverse_at(archive, place, piece, len(known.ids), width, projection))
    require(len(interpolators) > 0, "it has no piece")
    if value(entries, "left_out", bool):
        known = interpolator_at(archive, "left_out", {"neighbors": 1}, columns, Kinds.all_open(d))
        pieces = archive.array("left_out/piece", "int64", len(known.ids))
        require(0 <= pieces.min() <= pieces.max() < len(inverses), "a left-out row is in no piece")
        left_out = LeftOut(known, pieces, archive.array("left_out/outliers", "bool", len(pieces)))
    residual = value(entries, "largest_residual", float)
    aligned = bool(value(entries, "aligned", bool, None))
    return FittedMap(projection, residual, interpolators, inverses, left_out, is_aligned=aligned)


def projection_at(archive: Archive, place: str, width: int, count: int | None = None) -> Projection:
    centre = archive.array(f"{place}/centre", "float64", width)
    return Projection(centre, archive.array(f"{place}/axes", REAL, width, count))


def pack_interpolator(known: Interpolator, place: str, archive: Archive) -> None:
    archive.put(place, points=known.samples.values, coordinates=known.coordinates)
    archive.put(place, periodic=known.kinds.periodic)
    if known.kinds.categorical.any():
        archive.put(place, categorical=known.kinds.categorical)


def kinds_at(archive: Archive, place: str, d: int | None) -> Kinds:
    periodic, name = archive.array(f"{place}/periodic", "bool", d), f"{place}/categorical"
    classes = archive.array(name, "bool", len(periodic)) if name in archive.arrays else ()
    return Kinds.of(periodic, classes)


def interpolator_at(
    archive: Archive, place: str, entry: Any, columns: int, kinds: Kinds, points: str = "points"
) -> Interpolator:
    k = value(entry, "neighbors", int)
    require(1 <= k <= MOST_NEIGHBORS, f"{place} has {k} neighbours")
    known = archive.array(f"{place}/{points}", REAL, None, columns)
    coordinates = archive.array(f"{place}/coordinates", "float64", len(known), len(kinds))
    return Interpolator.over(known, coordinates, kinds, k)


def pack_inverse(
    inverse: InverseMap, place: str, archive: Archive, first: Projection | None = None
) -> None:
    """Leading axes that are those of `first` are left out."""
    if (basis := inverse.basis) is None:
        return archive.put(place, samples=inverse.rows)
    axes = basis.axes
    if first is not None and np.array_equal(first.axes, axes[:, : first.axes.shape[1]]):
        axes = axes[:, first.axes.shape[1] :]
    archive.put(place, scores=inverse.rows, centre=basis.centre, axes=axes)


def inverse_at(
    archive: Archive, place: str, entry: Any, n: int, width: int, first: Projection | None = None
) -> InverseMap:
    if (unit := value(entry, "unit", float, None)) is None:
        return InverseMap(archive.array(f"{place}/samples", REAL, n, width))
    require(0 < unit < np.inf, f"{place} has the unit {unit}")
    scores = archive.array(f"{place}/scores", "float32", n, None)
    axes = archive.array(f"{place}/axes", REAL, width, None, fewest=0)
    if first is not None and len(first.axes) == width and axes.shape[1] < scores.shape[1]:
        axes = np.hstack([first.axes, axes])
    require(axes.shape[1] == scores.shape[1], f"{place} lacks an axis for each of its scores")
    return InverseMap(scores, Basis(archive.array(f"{place}/centre", "float64", width), axes, unit))
