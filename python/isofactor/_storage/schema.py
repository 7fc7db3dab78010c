"""How a model's input was read, as an entry of the header, and back."""

from math import prod
from typing import Any

from .._input.dialect import checked_dialect
from .._input.options import TEXT_OPTIONS, ReadOptions
from .._input.pixels import PIXEL_TYPES
from .._input.schema import InputSchema
from .._util.archive import require, value
from .._util.labels import ROLES, as_names

_NULL = type(None)
_READ_OPTIONS: dict[str, tuple[type, ...]] = {
    "key": (str, _NULL),
    "id_column": (str, _NULL),
    "aside": (list,),
    "transpose": (bool,),
    "resize": (list, _NULL),
    **dict.fromkeys(ROLES, (str, list, _NULL)),
    "time_format": (str, _NULL),
    "na_value": (list,),
    "every": (int, _NULL),
    "encoding": (str, _NULL),
    "delimiter": (str, _NULL),
    "decimal": (str, _NULL),
    "header": (bool, int, _NULL),
}


def pack_schema(schema: InputSchema) -> dict[str, Any]:
    entries = {name: getattr(schema.options, name) for name in _READ_OPTIONS}
    return {**entries, "feature_names": schema.options.features, "pixel_type": schema.pixel_type}


def unpack_schema(entries: dict[str, Any], shape: tuple[int, ...]) -> InputSchema:
    later = ["every", "time", "trial", "time_format", *TEXT_OPTIONS]
    entries = dict.fromkeys(later) | entries  # Earlier files lack these.
    read = {name: value(entries, name, *kinds) for name, kinds in _READ_OPTIONS.items()}
    names = value(entries, "feature_names", list, _NULL)
    pixel_type = value(entries, "pixel_type", str, _NULL)
    sides = [1, 1] if read["resize"] is None else read["resize"]
    is_size = len(sides) == 2 and all(type(side) is int and side > 0 for side in sides)
    require(is_size, "a size is garbled")
    require(read["every"] is None or read["every"] > 0, "the step between frames is garbled")
    try:
        read |= checked_dialect(*(read[name] for name in TEXT_OPTIONS))
    except ValueError:
        require(False, "the form of its table is garbled")
    require(pixel_type in (None, *PIXEL_TYPES), "the pixel type is unknown")
    texts = [text for name in ("aside", "na_value", *ROLES) for text in as_names(read[name])]
    require(all(type(text) is str for text in [*texts, *(names or ())]), "a name is garbled")
    require(names is None or len(names) == prod(shape), "the names do not fit the samples")
    return InputSchema(ReadOptions(**read, features=names), shape, pixel_type)
