"""A chain with the user's transformers in it. Only a pickle has one, and holds them beside it."""

from collections.abc import Sequence
from dataclasses import replace
from typing import Any

from .._estimator import Estimator
from .._util.archive import Archive, require, value
from .._views.chain import ViewChain
from .._views.transformer import FittedTransformer
from .._views.view import FittedView, Shape
from .views import pack_views, unpack_views


def transformers_of(model: Estimator) -> list[Any]:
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
            place, start = f"transformer{len(entries)}/", at + 1
            archive.arrays.update({place + name: array for name, array in part.arrays.items()})
            entries.append(part.header)
    pack_views(replace(chain, views=chain.views[start:]), archive)


def unpack_chain(archive: Archive, input_shape: Shape, transformers: Sequence[Any]) -> ViewChain:
    header, shape = archive.header, input_shape
    entries = value(header, "transformers", list) if "transformers" in header else []
    require(len(entries) == len(transformers), "a transformer of its view is missing")
    views: list[FittedView] = []
    for number, (entry, transformer) in enumerate(zip(entries, transformers, strict=True)):
        place = f"transformer{number}/"
        own = {n.removeprefix(place): a for n, a in archive.arrays.items() if n.startswith(place)}
        views += unpack_views(Archive(entry, own), shape).views
        columns, shape = entry["columns"] and tuple(entry["columns"]), tuple(entry["shape"])
        views.append(FittedTransformer(transformer, columns, shape))
    return ViewChain(input_shape, (*views, *unpack_views(archive, shape).views))
