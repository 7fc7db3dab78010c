"""Turns the contents of a model file of version 1 into those of version 2."""

import re
from math import prod
from typing import Any

from .._util.archive import Archive, Arrays, require, value
from .._util.messages import Message, Part, Setting
from .diagnostics import pack_message

_ATTACHED = "attachment/"
_LEARNED = {"shares", "kept", "scale", "centre", "axes"}
# All that the reasons of that version could name.
_SETTING = re.compile(
    r'\b(n_components|n_neighbors|method|pieces)=(?:(\d{1,9})|"(\w+)")|\b(outliers_|sample_size)'
)


def upgraded(old: Archive) -> Archive:
    header: dict[str, Any] = {**old.header, "views": [], "input": None}
    arrays, attached = {}, {}
    for name, array in old.arrays.items():
        if name.startswith(_ATTACHED):
            attached[name.removeprefix(_ATTACHED)] = array
        else:
            arrays[re.sub("^strays/", "left_out/", name)] = array
    if "atlas" in header:
        entries = value(header, "atlas", dict)
        header["map"] = {**entries, "left_out": value(entries, "strays", bool)}
    if "diagnostics_" in value(header, "fitted", dict):
        diagnostics = value(header["fitted"], "diagnostics_", dict)
        reasons = value(diagnostics, "reasons", list, of=str)
        header["fitted"].update(view_="raw", view_reason_="")
        diagnostics["reasons"] = [pack_message(parsed_reason(reason)) for reason in reasons]
    archive = Archive(header, arrays)
    if header.get("attachment") is not None:
        unpack_attachment(value(header["attachment"], "settings", dict), attached, archive)
    return archive


def unpack_attachment(settings: dict[str, Any], learned: Arrays, archive: Archive) -> None:
    """The preprocessing was attached to a model that saw only its output. It becomes views."""
    require(value(settings, "version", int) == 1, "its preprocessing is of an unknown format")
    require(set(learned) <= _LEARNED, "its preprocessing has an unknown step")
    shape = value(settings, "sample_shape", list, of=int)
    views: list[dict[str, Any]] = []

    def add(view: str, *arrays: str, **scalars: Any) -> None:
        require(set(arrays) <= set(learned), f"a part of its {view} is missing")
        archive.arrays.update({f"view{len(views)}/{name}": learned[name] for name in arrays})
        views.append({"view": view, **scalars})

    if (depth := value(settings, "depth", float, None)) is not None:
        add("log counts", "shares", depth=depth)
    elif value(settings, "log", bool):
        add("log1p")
    if "kept" in learned:
        add("selection", "kept", width=prod(shape))
    if "scale" in learned:
        add("unit variance", "scale")
    if "centre" in learned or "axes" in learned:
        add("components", "centre", "axes")
    archive.header.update(views=views, input={**settings, "na_value": []}, sample_shape=shape)


def parsed_reason(text: str) -> Message:
    """That version stored a reason as plain text."""
    parts: list[Part] = []
    end = 0
    for match in _SETTING.finditer(text):
        given = int(match[2]) if match[2] else match[3]
        parts += [text[end : match.start()], Setting(match[1] or match[4], given)]
        end = match.end()
    return Message(*parts, text[end:])
