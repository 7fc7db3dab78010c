"""Stand-ins for the classes in released pickles whose fields have changed since."""

from dataclasses import replace
from math import prod
from typing import Any

from .._util.archive import Archive
from .model import public
from .schema import unpack_schema
from .version_1 import parsed_reason, unpack_attachment
from .views import unpack_views


def _renamed(becomes: str, **fields: str) -> type:
    """A class whose instances become another as they load, with old fields under new names."""

    def restore(self: Any, state: dict[str, Any]) -> None:
        self.__class__ = public(becomes)
        vars(self).update({fields.get(name, name): value for name, value in state.items()})

    return type("_Renamed", (), {"__setstate__": restore})


_Atlas = _renamed(
    "_mapping.fitted_map.FittedMap",
    reduction="projection",
    charts="interpolators",
    galleries="inverses",
    strays="left_out",
)
_Strays = _renamed("_mapping.fitted_map.LeftOut", chart="interpolator")


class _Attachment:
    """It only holds its fields until the estimator takes them."""


class _Chart:
    def __setstate__(self: Any, state: dict[str, Any]) -> None:
        state["kinds"] = public("_mapping.kinds.Kinds").of(state.pop("periodic"))
        self.__class__ = public("_mapping.interpolator.Interpolator")
        vars(self).update(state)


class _Diagnostics:
    """It is built anew, so fields that are newer than the pickle get their defaults."""

    def __setstate__(self: Any, state: dict[str, Any]) -> None:
        state["reasons"] = state.pop("_messages", state["reasons"])
        self.__class__ = public("Diagnostics")
        self.__init__(**state)


def upgrade_first_release(state: dict[str, Any]) -> None:
    """Brings an estimator's attributes up to date, in place."""
    state["_map"] = state.pop("_atlas")
    state["_views"] = public("_views.chain.ViewChain")(state["_sample_shape"])
    if (old := state.get("diagnostics_")) is not None:
        state["diagnostics_"] = replace(old, reasons=list(map(parsed_reason, old.reasons)))
        state.update(view_="raw", view_reason_="")
    if (attachment := state.pop("_attachment", None)) is not None:
        archive = Archive()
        unpack_attachment(attachment.settings, attachment.arrays, archive)
        shape = tuple(archive.header["sample_shape"])
        state["_sample_shape"], state["n_features_in_"] = shape, prod(shape)
        state["_views"] = unpack_views(archive, shape)
        state["_schema"] = unpack_schema(archive.header["input"], shape)
