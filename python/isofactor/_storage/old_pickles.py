"""Lets the pickles of the first two releases load. They name the private classes of their time."""

import sys
from dataclasses import replace
from importlib import import_module
from math import prod
from types import ModuleType
from typing import Any

from ._estimator import STATE_UPGRADES
from ._storage.schema import unpack_schema
from ._storage.version_1 import parsed_reason, unpack_attachment
from ._storage.views import unpack_views
from ._util.archive import Archive

# Every name in those pickles, and where its class is today. When a class moves, change the right
# side, perhaps to a stand-in below that translates its fields. Later pickles need no entry.
OLD_NAMES = {
    # Only in the first release.
    "_atlas.Atlas": "_compat._Atlas",
    "_atlas.LazyAtlas": "_mapping.draft.LazyMap",
    "_atlas.Strays": "_compat._Strays",
    "_auto.verdict.Diagnostics": "_compat._Diagnostics",
    "_auto.verdict.VerdictWarning": "VerdictWarning",
    "_chart.Chart": "_compat._Chart",
    "_gallery.Basis": "_mapping.inverse_map.Basis",
    "_gallery.Gallery": "_mapping.inverse_map.InverseMap",
    "_reduction.Reduction": "_numerics.projection.Projection",
    "_reproduce.presets.Preset": "datasets._gan_presets.Preset",
    "_samples.Samples": "_numerics.matrix.SampleMatrix",
    "_storage.attachment.Attachment": "_compat._Attachment",
    # In the second.
    "_auto.verdict.diagnostics.Diagnostics": "_compat._Diagnostics",
    "_auto.verdict.diagnostics.VerdictWarning": "VerdictWarning",
    "_disentangler.Disentangler": "_disentangler.Disentangler",
    "_embedders.GeodesicEmbedding": "_embedders.GeodesicEmbedding",
    "_embedders.HessianEigenmaps": "_embedders.HessianEigenmaps",
    "_embedders.LTSA": "_embedders.LTSA",
    "_embedders.LaplacianEigenmaps": "_embedders.LaplacianEigenmaps",
    "_ica.ICA": "_ica.ICA",
    "_io.options.ReadOptions": "_io.options.ReadOptions",
    "_io.samples.RowNumbers": "_io.samples.RowNumbers",
    "_io.samples.Samples": "_io.samples.Samples",
    "_io.schema.InputSchema": "_io.schema.InputSchema",
    "_mapping.additive.Additive": "_mapping.additive.Additive",
    "_mapping.draft.LazyMap": "_mapping.draft.LazyMap",
    "_mapping.fitted_map.FittedMap": "_mapping.fitted_map.FittedMap",
    "_mapping.fitted_map.LeftOut": "_mapping.fitted_map.LeftOut",
    "_mapping.interpolator.Interpolator": "_mapping.interpolator.Interpolator",
    "_mapping.inverse_map.Basis": "_mapping.inverse_map.Basis",
    "_mapping.inverse_map.InverseMap": "_mapping.inverse_map.InverseMap",
    "_mapping.inverse_map.RowMixer": "_mapping.inverse_map.RowMixer",
    "_mapping.kinds.Kinds": "_mapping.kinds.Kinds",
    "_mapping.subspace_map.Subspace": "_mapping.subspace_map.Subspace",
    "_mapping.subspace_map.SubspaceMap": "_mapping.subspace_map.SubspaceMap",
    "_numerics.baseline.Baseline": "_numerics.baseline.Baseline",
    "_numerics.matrix.SampleMatrix": "_numerics.matrix.SampleMatrix",
    "_numerics.projection.Projection": "_numerics.projection.Projection",
    "_util.beside.Batches": "_util.beside.Batches",
    "_util.messages.Cell": "_util.messages.Cell",
    "_util.messages.Message": "_util.messages.Message",
    "_util.messages.Setting": "_util.messages.Setting",
    "_util.recorded.Recorded": "_util.recorded.Recorded",
    "_util.times.Times": "_util.times.Times",
    "_views.batches.levels.Levels": "_views.batches.levels.Levels",
    "_views.chain.ViewChain": "_views.chain.ViewChain",
    "_views.components.Scores": "_views.components.Scores",
    "_views.counts.Log1p": "_views.counts.Log1p",
    "_views.counts.LogCounts": "_views.counts.LogCounts",
    "_views.gaps.Fill": "_views.gaps.Fill",
    "_views.images.patches.PatchFeatures": "_views.images.patches.PatchFeatures",
    "_views.images.thumbnails.Thumbnails": "_views.images.thumbnails.Thumbnails",
    "_views.images.transport.Transport": "_views.images.transport.Transport",
    "_views.points.PointDistances": "_views.points.PointDistances",
    "_views.powers.Logarithm": "_views.powers.Logarithm",
    "_views.powers.SquareRoot": "_views.powers.SquareRoot",
    "_views.precomputed.ClassicalScaling": "_views.precomputed.ClassicalScaling",
    "_views.quantiles.Quantiles": "_views.quantiles.Quantiles",
    "_views.row_norms.Correlation": "_views.row_norms.Correlation",
    "_views.row_norms.Cosine": "_views.row_norms.Cosine",
    "_views.row_norms.Hellinger": "_views.row_norms.Hellinger",
    "_views.scaling.UnitVariance": "_views.scaling.UnitVariance",
    "_views.spectrum.LogSpectrum": "_views.spectrum.LogSpectrum",
    "_views.time.lags.Lagged": "_views.time.lags.Lagged",
    "_views.time.smoothing.Smoothed": "_views.time.smoothing.Smoothed",
    "_views.transformer.FittedTransformer": "_views.transformer.FittedTransformer",
    "_views.variable_features.Selection": "_views.variable_features.Selection",
    "datasets._gan_presets.Preset": "datasets._gan_presets.Preset",
    "nn._layers.FirstHalf": "nn._layers.FirstHalf",
    "nn._layers.Restore": "nn._layers.Restore",
    "nn._layers.Scale": "nn._layers.Scale",
    "nn._layers.Sine": "nn._layers.Sine",
    "nn._layers.Standardise": "nn._layers.Standardise",
    "nn._layers.ToAngles": "nn._layers.ToAngles",
    "nn._layers.ToCircles": "nn._layers.ToCircles",
    "nn._models.Autoencoder": "nn._models.Autoencoder",
    "nn._models.HessianAutoencoder": "nn._models.HessianAutoencoder",
    "nn._models.IRMAE": "nn._models.IRMAE",
    "nn._models.VAE": "nn._models.VAE",
}


def today(old_name: str) -> Any:
    module, _, name = f"isofactor.{OLD_NAMES[old_name]}".rpartition(".")
    return getattr(import_module(module), name)


def _renamed(becomes: str, **fields: str) -> type:
    """A class whose instances become another as they load, with old fields under new names."""

    def restore(self: Any, state: dict[str, Any]) -> None:
        self.__class__ = today(becomes)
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
        state["kinds"] = today("_mapping.kinds.Kinds").of(state.pop("periodic"))
        self.__class__ = today("_mapping.interpolator.Interpolator")
        vars(self).update(state)


class _Diagnostics:
    """It is built anew, so fields that are newer than the pickle get their defaults."""

    def __setstate__(self: Any, state: dict[str, Any]) -> None:
        state["reasons"] = state.pop("_messages", state["reasons"])
        self.__class__ = import_module("isofactor").Diagnostics
        self.__init__(**state)


def _upgrade_estimator(state: dict[str, Any]) -> None:
    """From the attributes of the first release."""
    if "_atlas" not in state:
        return
    state["_map"] = state.pop("_atlas")
    state["_views"] = today("_views.chain.ViewChain")(state["_sample_shape"])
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


def install() -> None:
    """Puts each class that has moved under its old name too, in an empty module if need be."""
    STATE_UPGRADES.append(_upgrade_estimator)
    for old_name in [old for old, new in OLD_NAMES.items() if old != new]:
        place, _, name = f"isofactor.{old_name}".rpartition(".")
        try:
            module = import_module(place)
        except ModuleNotFoundError:
            module = sys.modules[place] = ModuleType(place)
        vars(module).setdefault(name, today(old_name))
