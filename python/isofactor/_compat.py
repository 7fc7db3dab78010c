"""Lets pickles of version 0.1.0 load. They name the private modules and fields of that time."""

import sys
from math import prod
from types import ModuleType
from typing import Any

from ._auto.verdict import Diagnostics
from ._estimator import STATE_UPGRADES
from ._mapping.draft import LazyMap
from ._mapping.fitted_map import FittedMap, LeftOut
from ._mapping.interpolator import Interpolator
from ._mapping.inverse_map import Basis, InverseMap
from ._mapping.kinds import Kinds
from ._numerics.matrix import SampleMatrix
from ._numerics.projection import Projection
from ._storage.schema import unpack_schema
from ._storage.version_1 import parsed_reason, unpack_attachment
from ._storage.views import unpack_views
from ._util.archive import Archive
from ._views.chain import ViewChain
from .datasets._gan_presets import Preset


def _renamed(current: type, **fields: str) -> type:
    """A class whose instances become `current` as they load, with old fields under new names."""

    def restore(self: Any, state: dict[str, Any]) -> None:
        self.__class__ = current
        vars(self).update({fields.get(name, name): value for name, value in state.items()})

    return type(current.__name__, (), {"__setstate__": restore})


class _Attachment:
    """It only holds its fields until the estimator takes them."""


class _Chart:
    def __setstate__(self: Any, state: dict[str, Any]) -> None:
        self.__class__, state["kinds"] = Interpolator, Kinds.of(state.pop("periodic"))
        vars(self).update(state)


def _upgrade_estimator(state: dict[str, Any]) -> None:
    if "_atlas" not in state:
        return
    state["_map"], state["_views"] = state.pop("_atlas"), ViewChain(state["_sample_shape"])
    if (old := state.get("diagnostics_")) is not None:
        reasons: list[str] = [parsed_reason(reason) for reason in old.reasons]
        state.update(view_="raw", view_reason_="")
        state["diagnostics_"] = Diagnostics(old.verdict, reasons, old.measurements)
    if (attachment := state.pop("_attachment", None)) is not None:
        archive = Archive()
        unpack_attachment(attachment.settings, attachment.arrays, archive)
        shape = tuple(archive.header["sample_shape"])
        state["_sample_shape"], state["n_features_in_"] = shape, prod(shape)
        state["_views"] = unpack_views(archive, shape)
        state["_schema"] = unpack_schema(archive.header["input"], shape)


_OLD_MODULES: dict[str, dict[str, type]] = {
    "_atlas": {
        "LazyAtlas": LazyMap,
        "Atlas": _renamed(
            FittedMap,
            reduction="projection",
            charts="interpolators",
            galleries="inverses",
            strays="left_out",
        ),
        "Strays": _renamed(LeftOut, chart="interpolator"),
    },
    "_chart": {"Chart": _Chart},
    "_gallery": {"Gallery": InverseMap, "Basis": Basis},
    "_reduction": {"Reduction": Projection},
    "_samples": {"Samples": SampleMatrix},
    "_storage.attachment": {"Attachment": _Attachment},
    "_reproduce.presets": {"Preset": Preset},
}


def install() -> None:
    STATE_UPGRADES.append(_upgrade_estimator)
    for name, classes in _OLD_MODULES.items():
        module = ModuleType(f"isofactor.{name}")
        vars(module).update(classes)
        sys.modules[module.__name__] = module
