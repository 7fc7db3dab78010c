"""Lets pickles of version 0.1.0 load. They name the private modules and fields of that time."""

import sys
from types import ModuleType
from typing import Any

from ._estimator import STATE_UPGRADES
from ._mapping.fitted_map import FittedMap, LazyMap, LeftOut
from ._mapping.interpolator import Interpolator
from ._mapping.inverse_map import Basis, InverseMap
from ._numerics.matrix import SampleMatrix
from ._numerics.projection import Projection
from .datasets._gan_presets import Preset


def _renamed(current: type, **fields: str) -> type:
    """A class whose instances become `current` as they load, with old fields under new names."""

    def restore(self: Any, state: dict[str, Any]) -> None:
        self.__class__ = current
        vars(self).update({fields.get(name, name): value for name, value in state.items()})

    return type(current.__name__, (), {"__setstate__": restore})


def _upgrade_estimator(state: dict[str, Any]) -> None:
    if "_atlas" in state:
        state["_map"] = state.pop("_atlas")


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
    "_chart": {"Chart": Interpolator},
    "_gallery": {"Gallery": InverseMap, "Basis": Basis},
    "_reduction": {"Reduction": Projection},
    "_samples": {"Samples": SampleMatrix},
    "_reproduce.presets": {"Preset": Preset},
}


def install() -> None:
    STATE_UPGRADES.append(_upgrade_estimator)
    for name, classes in _OLD_MODULES.items():
        module = ModuleType(f"isofactor.{name}")
        vars(module).update(classes)
        sys.modules[module.__name__] = module
