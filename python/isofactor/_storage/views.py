"""A chain of views as the contents of an archive, and back."""

from dataclasses import MISSING, fields
from math import isfinite, prod
from typing import Any

import numpy as np

from .._util.archive import Archive, require, value
from .._views.batches import Levels
from .._views.catalogue import STORABLE
from .._views.chain import ViewChain
from .._views.view import FittedView, Shape

_SCALARS: dict[str, type] = {"bool": bool, "int": int, "float": float}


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
    entry = {f.name: f.default for f in fields(STORABLE[name]) if f.default is not MISSING} | entry
    for field, layout in STORABLE[name].layout.items():
        kind, _, axes = layout.partition(" ")
        if kind in _SCALARS:
            state[field] = value(entry, field, _SCALARS[kind])
            require(kind != "float" or isfinite(state[field]), f"{field} is not finite")
        elif kind == "texts":
            state[field] = texts = tuple(value(entry, field, list))
            require(all(type(text) is str for text in texts), f"{field} is garbled")
            sizes[axes] = len(texts)
        else:
            lengths, fewest = map(sizes.get, axes), int(axes == axes.lower())
            state[field] = archive.array(f"{place}/{field}", kind, *lengths, fewest=fewest)
            sizes.update(zip(axes, state[field].shape, strict=True))
    view = STORABLE[name](**state)
    require(view.is_sound(shape), f"its view {name!r} is garbled")
    return view
