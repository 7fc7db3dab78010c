"""A map by subspaces as arrays in an archive, and back."""

from dataclasses import replace
from math import prod
from typing import Any

import numpy as np

from .._mapping.additive import Additive
from .._mapping.inverse_map import RowMixer
from .._mapping.kinds import Kinds
from .._mapping.subspace_map import Subspace, SubspaceMap
from .._util.archive import Archive, require, value
from .._views.chain import ViewChain
from . import fitted_map as parts

_MOST_STEPS = 100


def pack_subspaces(packed: SubspaceMap, views: ViewChain, archive: Archive) -> None:
    archive.put("projection", centre=packed.projection.centre, axes=packed.projection.axes)
    if not views.can_undo:
        archive.put("output", centre=packed.output.centre, axes=packed.output.axes)
    archive.put("subspaces", order=packed.order, centre=packed.centre, scale=packed.scale)
    archive.put("subspaces", reaches=packed.reaches)
    archive.header["subspaces"] = entries = []
    for number, each in enumerate(packed.subspaces):
        place, known, stronger = f"subspace{number}", each.interpolator, each.stronger
        archive.put(place, into=each.into, back=each.back)
        if known is not None:
            parts.pack_interpolator(known, place, archive)
        if stronger is not None:
            archive.put(place, knots=stronger.knots, weights=stronger.weights)
        entries.append({"neighbors": known and known.k, "steps": stronger and stronger.steps})
    if packed.mixer is not None:
        known, basis = packed.mixer.interpolator, packed.mixer.inverse.basis
        archive.put("mixer", coordinates=known.coordinates)
        parts.pack_inverse(packed.mixer.inverse, "mixer", archive)
        archive.header["mixer"] = {"neighbors": known.k, "unit": basis and basis.unit}


def unpack_subspaces(archive: Archive, views: ViewChain, d: int) -> SubspaceMap:
    projection = output = parts.projection_at(archive, "projection", prod(views.output_shape))
    axes, width = projection.axes.shape[1], prod(views.undoable.output_shape)
    if not views.can_undo:
        output = parts.projection_at(archive, "output", width, axes)
    subspaces: list[Subspace] = []
    for number, entry in enumerate(value(archive.header, "subspaces", list)):
        earlier = Kinds.joined(each.kinds for each in subspaces)
        subspaces.append(_subspace_at(archive, f"subspace{number}", entry, axes, earlier))
    require(sum(len(each.kinds) for each in subspaces) == d, "its subspaces do not add up")
    order = archive.array("subspaces/order", "int64", d)
    centre = archive.array("subspaces/centre", "float64", d)
    scale = archive.array("subspaces/scale", "float64", d)
    require(sorted(order) == list(range(d)) and bool(scale.all()), "its factors are garbled")
    reaches = archive.array("subspaces/reaches", "float64", 1 + len(subspaces))
    built = SubspaceMap(projection, output, subspaces, reaches, order, centre, scale)
    if (entry := value(archive.header, "mixer", dict, None)) is None:
        return built
    known = parts.interpolator_at(archive, "mixer", entry, d, built.kinds[0], points="coordinates")
    inverse = parts.inverse_at(archive, "mixer", entry, len(known.ids), width)
    return replace(built, mixer=RowMixer(known, inverse))


def _subspace_at(archive: Archive, place: str, entry: Any, axes: int, earlier: Kinds) -> Subspace:
    is_line, known, stronger = value(entry, "neighbors", int, None) is None, None, None
    into = archive.array(f"{place}/into", "float64", axes, 1 if is_line else None)
    back = archive.array(f"{place}/back", "float64", into.shape[1], axes)
    if not is_line:
        kinds = parts.kinds_at(archive, place, None)
        known = parts.interpolator_at(archive, place, entry, into.shape[1], kinds)
    if (steps := value(entry, "steps", int, None)) is not None:
        require(0 <= steps <= _MOST_STEPS, f"{place} takes {steps} steps")
        knots = archive.array(f"{place}/knots", "float64", None, len(earlier))
        require(bool((np.diff(knots, axis=0) >= 0).all()), f"the knots of {place} are garbled")
        terms = Additive(knots, earlier, knots).basis(knots).shape[1]
        weights = archive.array(f"{place}/weights", "float64", terms, axes)
        stronger = Additive(knots, earlier, weights, steps)
    return Subspace(into, back, known, stronger)
