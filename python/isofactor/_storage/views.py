"""A chain of views as the contents of an archive, and back.

Only a pickle's chain can have the user's transformers, which it holds beside the archive.
"""

from collections.abc import Sequence
from dataclasses import MISSING, fields, replace
from math import isfinite, prod
from typing import Any

import numpy as np

from .._util.archive import Archive, require, value
from .._views.batches import Levels
from .._views.catalogue import STORABLE
from .._views.chain import ViewChain
from .._views.transformer import FittedTransformer
from .._views.view import FittedView, Shape

_SCALARS: dict[str, type] = {"bool": bool, "int": int, "float": float}


def transformers_of(model: Any) -> list[Any]:
    views = model._views.views if hasattr(model, "_views") else ()
    return [view.transformer for view in views if isinstance(view, FittedTransformer)]


def pack_chain(chain: ViewChain, archive: Archive) -> None:
    """Each transformer's entry has the views that lead up to it."""
    start = 0
    for at, view in enumerate(chain.views):
        if isinstance(view, FittedTransformer):
            entries = archive.header.setdefault("transformers", [])
            part = Archive({"columns": view.columns, "shape": view.shape})
            pack_views(replace(chain, views=chain.views[start:at]), part)
            archive.put(f"transformer{len(entries)}", **part.arrays)
            entries.append(part.header)
            start = at + 1
    pack_views(replace(chain, views=chain.views[start:]), archive)


def unpack_chain(archive: Archive, input_shape: Shape, transformers: Sequence[Any]) -> ViewChain:
    entries, shape = value(archive.header, "transformers", list, None) or [], input_shape
    require(len(entries) == len(transformers), "a transformer of its view is missing")
    views: list[FittedView] = []
    for number, (entry, transformer) in enumerate(zip(entries, transformers, strict=True)):
        place = f"transformer{number}/"
        own = {n.removeprefix(place): a for n, a in archive.arrays.items() if n.startswith(place)}
        views += unpack_views(Archive(entry, own), shape).views
        columns, shape = entry["columns"] and tuple(entry["columns"]), tuple(entry["shape"])
        views.append(FittedTransformer(transformer, columns, shape))
    return ViewChain(input_shape, (*views, *unpack_views(archive, shape).views))


def pack_views(chain: ViewChain, archive: Archive) -> None:
    archive.header["views"] = entries = []
    for number, view in enumerate(chain.views):
        entry: dict[str, Any] = {"view": view.name}
        for name, held in view.state().items():
            kind = view.layout[name].split()[0]
            if kind in _SCALARS:
                entry[name] = _SCALARS[kind](held)
            elif kind == "texts":
                entry[name] = list(held)
            else:
                archive.arrays[f"view{number}/{name}"] = np.asarray(held, kind)
        entries.append(entry)


def unpack_views(archive: Archive, input_shape: Shape) -> ViewChain:
    views, shape = [], input_shape
    for number, entry in enumerate(value(archive.header, "views", list)):
        views.append(_unpack_view(archive, f"view{number}", entry, shape))
        shape = views[-1].output_shape(shape)
    variables = [view.variable if isinstance(view, Levels) else None for view in views]
    last = [own for own in variables if own is not None]
    is_ordered = variables[len(views) - len(last) :] == list(range(len(last)))
    require(is_ordered, "its views are out of order")
    return ViewChain(input_shape, tuple(views))


def _unpack_view(archive: Archive, place: str, entry: Any, shape: Shape) -> FittedView:
    name = value(entry, "view", str)
    require(name in STORABLE, f"there is no view called {name!r}")
    sizes, state = {"w": prod(shape)}, {}
    # A field that is newer than the file has a default.
    newer = {f.name: f.default for f in fields(STORABLE[name]) if f.default is not MISSING}
    entry = newer | entry
    for field, layout in STORABLE[name].layout.items():
        kind, _, axes = layout.partition(" ")
        if kind in _SCALARS:
            state[field] = value(entry, field, _SCALARS[kind])
            require(kind != "float" or isfinite(state[field]), f"{field} is not finite")
        elif kind == "texts":
            state[field] = texts = tuple(value(entry, field, list, of=str))
            sizes[axes] = len(texts)
        elif f"{place}/{field}" in archive.arrays or field not in newer:
            state[field] = archive.laid_out(f"{place}/{field}", layout, sizes)
    view = STORABLE[name](**state)
    require(view.is_sound(shape), f"its view {name!r} is garbled")
    return view
