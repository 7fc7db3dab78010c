"""Lets the pickles of the first two releases load. They name the private classes of their time."""

import sys
from pkgutil import resolve_name
from types import ModuleType
from typing import Any

# The names in those pickles whose classes have moved, and where each is today: perhaps a stand-in
# that translates its fields. The tests list the others. Later pickles need no entry.
OLD_NAMES = {
    # Only in the first release.
    "_atlas.Atlas": "_storage.old_pickles._Atlas",
    "_atlas.LazyAtlas": "_mapping.draft.LazyMap",
    "_atlas.Strays": "_storage.old_pickles._Strays",
    "_auto.verdict.Diagnostics": "_storage.old_pickles._Diagnostics",
    "_auto.verdict.VerdictWarning": "VerdictWarning",
    "_chart.Chart": "_storage.old_pickles._Chart",
    "_gallery.Basis": "_mapping.inverse_map.Basis",
    "_gallery.Gallery": "_mapping.inverse_map.InverseMap",
    "_reduction.Reduction": "_numerics.projection.Projection",
    "_reproduce.presets.Preset": "datasets._gan_presets.Preset",
    "_samples.Samples": "_numerics.matrix.SampleMatrix",
    "_storage.attachment.Attachment": "_storage.old_pickles._Attachment",
    # In the second.
    "_auto.verdict.diagnostics.Diagnostics": "_storage.old_pickles._Diagnostics",
    "_auto.verdict.diagnostics.VerdictWarning": "VerdictWarning",
    "_io.options.ReadOptions": "_input.options.ReadOptions",
    "_io.samples.RowNumbers": "_input.samples.RowNumbers",
    "_io.samples.Samples": "_input.samples.Samples",
    "_io.schema.InputSchema": "_input.schema.InputSchema",
    "nn._layers.FirstHalf": "nn._fixed_layers.FirstHalf",
    "nn._layers.Restore": "nn._fixed_layers.Restore",
    "nn._layers.Scale": "nn._fixed_layers.Scale",
    "nn._layers.Sine": "nn._fixed_layers.Sine",
    "nn._layers.Standardise": "nn._fixed_layers.Standardise",
    "nn._layers.ToAngles": "nn._fixed_layers.ToFactors",
    "nn._layers.ToCircles": "nn._fixed_layers.ToCode",
}


class _FormerModule(ModuleType):
    """Stands where a module was, and imports nothing until a pickle asks it for a class."""

    def __getattr__(self, name: str) -> Any:
        if (old_name := f"{self.__name__}.{name}".removeprefix("isofactor.")) not in OLD_NAMES:
            raise AttributeError(f"module {self.__name__!r} has no attribute {name!r}")
        return resolve_name(f"isofactor.{OLD_NAMES[old_name]}")


def install() -> None:
    """A class that has moved must have left no module behind: this would hide it."""
    for old_name in OLD_NAMES:
        place = f"isofactor.{old_name}".rpartition(".")[0]
        sys.modules[place] = _FormerModule(place)
