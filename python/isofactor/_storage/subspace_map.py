"""A map by subspaces as arrays in an archive, and back."""

from dataclasses import replace
from math import prod

import numpy as np

from .._mapping.additive import Additive
from .._mapping.interpolator import Interpolator
from .._mapping.inverse_map import RowMixer
from .._mapping.kinds import Kinds
from .._mapping.subspace_map import Subspace, SubspaceMap
from .._numerics.projection import Projection
from .._util.archive import Archive, require, value
from .._util.checks import MOST_NEIGHBORS
from .._views.chain import ViewChain
from .fitted_map import inverse_arrays, inverse_at, kinds_arrays, kinds_at

_MOST_STEPS = 100


def pack_subspaces(packed: SubspaceMap, views: ViewChain, archive: Archive) -> None:
    arrays, entries = archive.arrays, []
    ends = {"projection": packed.projection} | ({} if views.can_undo else {"output": packed.output})
    for name, end in ends.items():
        arrays.update({f"{name}/centre": end.centre, f"{name}/axes": end.axes})
    for name in ("reaches", "order", "centre", "scale"):
        arrays[f"subspaces/{name}"] = getattr(packed, name)
    for number, each in enumerate(packed.subspaces):
        own, known, stronger = (
            {"into": each.into, "back": each.back},
            each.interpolator,
            each.stronger,
        )
        if known is not None:
            own |= {"points": known.samples.values, "coordinates": known.coordinates}
            own |= kinds_arrays(known.kinds)
        if stronger is not None:
            own |= {"knots": stronger.knots, "weights": stronger.weights}
        arrays.update({f"subspace{number}/{name}": array for name, array in own.items()})
        entries.append({"neighbors": known and known.k, "steps": stronger and stronger.steps})
    archive.header["subspaces"] = entries
    if packed.mixer is not None:
        known, inverse = packed.mixer.interpolator, packed.mixer.inverse
        mixed = {"coordinates": known.coordinates, **inverse_arrays(inverse)}
        arrays.update({f"mixer/{name}": array for name, array in mixed.items()})
        archive.header["mixer"] = {
            "neighbors": known.k,
            "unit": inverse.basis and inverse.basis.unit,
        }


def unpack_subspaces(archive: Archive, views: ViewChain, d: int) -> SubspaceMap:
    def end_at(name: str, width: int, axes: int | None) -> Projection:
        centre = archive.array(f"{name}/centre", "float64", width)
        return Projection(centre, archive.array(f"{name}/axes", "float64", width, axes))

    projection = output = end_at("projection", prod(views.output_shape), None)
    axes = projection.axes.shape[1]
    if not views.can_undo:
        output = end_at("output", prod(views.undoable.output_shape), axes)
    subspaces: list[Subspace] = []
    for number, entry in enumerate(value(archive.header, "subspaces", list)):
        earlier = Kinds.joined(each.kinds for each in subspaces)
        subspaces.append(_subspace_at(archive, f"subspace{number}", entry, axes, earlier))
    require(sum(len(each.kinds) for each in subspaces) == d, "its subspaces do not add up")
    order = archive.array("subspaces/order", "int64", d)
    centre, scale = (
        archive.array(f"subspaces/{name}", "float64", d) for name in ("centre", "scale")
    )
    require(sorted(order) == list(range(d)) and bool(scale.all()), "its factors are garbled")
    reaches = archive.array("subspaces/reaches", "float64", 1 + len(subspaces))
    built = SubspaceMap(projection, output, subspaces, reaches, order, centre, scale)
    if "mixer" not in archive.header:
        return built
    return replace(built, mixer=_mixer_at(archive, built.kinds[0], len(output.centre)))


def _mixer_at(archive: Archive, kinds: Kinds, width: int) -> RowMixer:
    entry = value(archive.header, "mixer", dict)
    k, unit = value(entry, "neighbors", int), value(entry, "unit", float, type(None))
    require(1 <= k <= MOST_NEIGHBORS, f"its mixer has {k} neighbours")
    coordinates = archive.array("mixer/coordinates", "float64", None, len(kinds))
    known = Interpolator.over(coordinates, coordinates, kinds, k)
    return RowMixer(known, inverse_at(archive, "mixer", len(coordinates), width, unit))


def _subspace_at(
    archive: Archive, place: str, entry: object, axes: int, earlier: Kinds
) -> Subspace:
    k, interpolator, stronger = value(entry, "neighbors", int, type(None)), None, None
    into = archive.array(f"{place}/into", "float64", axes, 1 if k is None else None)
    back = archive.array(f"{place}/back", "float64", into.shape[1], axes)
    if k is not None:
        require(1 <= k <= MOST_NEIGHBORS, f"{place} has {k} neighbours")
        kinds = kinds_at(archive, place, None)
        points = archive.array(f"{place}/points", "float64", None, into.shape[1])
        coordinates = archive.array(f"{place}/coordinates", "float64", len(points), len(kinds))
        interpolator = Interpolator.over(points, coordinates, kinds, k)
    if (steps := value(entry, "steps", int, type(None))) is not None:
        require(0 <= steps <= _MOST_STEPS, f"{place} takes {steps} steps")
        knots = archive.array(f"{place}/knots", "float64", None, len(earlier))
        require(bool((np.diff(knots, axis=0) >= 0).all()), f"the knots of {place} are garbled")
        terms = Additive(knots, earlier, knots).basis(knots).shape[1]
        weights = archive.array(f"{place}/weights", "float64", terms, axes)
        stronger = Additive(knots, earlier, weights, steps)
    return Subspace(into, back, interpolator, stronger)
