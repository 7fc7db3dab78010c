"""How a model's input was read, as an entry of the header, and back."""

from math import prod
from typing import Any

from .._input.options import ReadOptions
from .._input.pixels import PIXEL_TYPES
from .._input.schema import InputSchema
from .._util.archive import InconsistentError, require, value
from .._util.labels import ROLES

_READ_OPTIONS: dict[str, tuple[type | None, ...]] = {
    "key": (str, None),
    "id_column": (str, None),
    "aside": (list,),
    "transpose": (bool,),
    "resize": (list, None),
    **dict.fromkeys(ROLES, (str, list, None)),
    "time_format": (str, None),
    "na_value": (list,),
    "every": (int, None),
    "encoding": (str, None),
    "delimiter": (str, None),
    "decimal": (str, None),
    "header": (bool, int, None),
}


def pack_schema(schema: InputSchema) -> dict[str, Any]:
    entries = {name: getattr(schema.options, name) for name in _READ_OPTIONS}
    return {**entries, "feature_names": schema.options.features, "pixel_type": schema.pixel_type}


def unpack_schema(entries: dict[str, Any], shape: tuple[int, ...]) -> InputSchema:
    read = {
        name: value(entries, name, *kinds, of=int if name == "resize" else str)
        for name, kinds in _READ_OPTIONS.items()
    }
    names = value(entries, "feature_names", list, None, of=str)
    require(names is None or len(names) == prod(shape), "the names do not fit the samples")
    pixel_type = value(entries, "pixel_type", str, None)
    require(pixel_type in (None, *PIXEL_TYPES), "the pixel type is unknown")
    try:
        return InputSchema(ReadOptions(**read, features=names).checked(), shape, pixel_type)
    except ValueError as error:
        raise InconsistentError(str(error).rstrip(".")) from None
