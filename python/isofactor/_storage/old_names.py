"""Lets the pickles of the first two releases load. They name the private classes of their time."""

import sys
from importlib import import_module
from types import ModuleType
from typing import Any

# Every name in those pickles, and where its class is today. When a class moves, change the right
# side, perhaps to a stand-in that translates its fields. Later pickles need no entry.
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
    "_disentangler.Disentangler": "_disentangler.Disentangler",
    "_embedders.GeodesicEmbedding": "_embedders.GeodesicEmbedding",
    "_embedders.HessianEigenmaps": "_embedders.HessianEigenmaps",
    "_embedders.LTSA": "_embedders.LTSA",
    "_embedders.LaplacianEigenmaps": "_embedders.LaplacianEigenmaps",
    "_ica.ICA": "_ica.ICA",
    "_io.options.ReadOptions": "_input.options.ReadOptions",
    "_io.samples.RowNumbers": "_input.samples.RowNumbers",
    "_io.samples.Samples": "_input.samples.Samples",
    "_io.schema.InputSchema": "_input.schema.InputSchema",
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
    "nn._layers.FirstHalf": "nn._fixed_layers.FirstHalf",
    "nn._layers.Restore": "nn._fixed_layers.Restore",
    "nn._layers.Scale": "nn._fixed_layers.Scale",
    "nn._layers.Sine": "nn._fixed_layers.Sine",
    "nn._layers.Standardise": "nn._fixed_layers.Standardise",
    "nn._layers.ToAngles": "nn._fixed_layers.ToFactors",
    "nn._layers.ToCircles": "nn._fixed_layers.ToCode",
    "nn._models.Autoencoder": "nn._models.Autoencoder",
    "nn._models.HessianAutoencoder": "nn._models.HessianAutoencoder",
    "nn._models.IRMAE": "nn._models.IRMAE",
    "nn._models.VAE": "nn._models.VAE",
}


def today(old_name: str) -> Any:
    module, _, name = f"isofactor.{OLD_NAMES[old_name]}".rpartition(".")
    return getattr(import_module(module), name)


class _FormerModule(ModuleType):
    """Stands where a module was, and imports nothing until a pickle asks it for a class."""

    def __getattr__(self, name: str) -> Any:
        if (old_name := f"{self.__name__}.{name}".removeprefix("isofactor.")) not in OLD_NAMES:
            raise AttributeError(f"module {self.__name__!r} has no attribute {name!r}")
        return today(old_name)


def install() -> None:
    """A class that has moved must have left no module behind: this would hide it."""
    for old_name in [old for old, new in OLD_NAMES.items() if old != new]:
        place = f"isofactor.{old_name}".rpartition(".")[0]
        sys.modules[place] = _FormerModule(place)
