"""A fitted estimator as the contents of an archive, and back."""

from collections.abc import Sequence
from math import prod
from numbers import Integral
from typing import Any

import numpy as np

from .._mapping.draft import LazyMap
from .._mapping.subspace_map import SubspaceMap
from .._model import FactorModel, ManifoldModel
from .._util.archive import Archive, require, value
from .._util.checks import MOST_COMPONENTS, MOST_SOURCES
from .._util.runtime import thread_count
from .diagnostics import pack_diagnostics, unpack_diagnostics
from .fitted_map import pack_map, unpack_map
from .schema import pack_schema, unpack_schema
from .subspace_map import pack_subspaces, unpack_subspaces
from .training_rows import pack_training_rows, unpack_training_rows
from .views import pack_chain, unpack_chain

# The fitted attributes. An array has its dtype and its axes: n rows, d factors and w features.
# Any other has the types that it may be of.
_EMBEDDED: dict[str, Any] = {"embedding_": "float64 nd", "outliers_": "bool n"}
_SPECTRAL = _EMBEDDED | {"eigenvalues_": "float64 d", "solver_": (str,)}
ATTRIBUTES: dict[str, dict[str, Any]] = {
    "Disentangler": {
        **_EMBEDDED,
        "piece_": "int64 n",
        "periodic_": "bool d",
        "method_": (str,),
        "n_neighbors_": (int, None),
        "candidates_": (list,),
        "view_": (str, list),
        "view_reason_": (str,),
    },
    "HessianEigenmaps": _SPECTRAL,
    "LTSA": _SPECTRAL,
    "LaplacianEigenmaps": _SPECTRAL | {"sigma_": (float,)},
    "GeodesicEmbedding": _EMBEDDED,
    "ICA": {"components_": "float64 dw", "mixing_": "float64 wd", "mean_": "float64 w"},
}


def pack_estimator(model: Any, archive: Archive) -> None:
    fitted, settings = {}, model.get_params(deep=False)
    for name, layout in ATTRIBUTES[type(model).__name__].items():
        if isinstance(layout, str):
            archive.arrays[name] = np.asarray(getattr(model, name), layout.split()[0])
        else:
            fitted[name] = getattr(model, name)
    if not isinstance(settings["random_state"], Integral):
        settings["random_state"] = None
    archive.header.update(
        estimator=type(model).__name__,
        settings=settings,
        n_components=model.n_components_,
        sample_shape=model._sample_shape,
        feature_names=getattr(model, "feature_names_in_", None),
        column_labels=model._labels_in,
        fitted=fitted,
    )
    if isinstance(model, FactorModel):
        fitted["diagnostics_"] = pack_diagnostics(model.diagnostics_)
    if isinstance(model, ManifoldModel):
        settings["device"], fitted["devices_"] = str(model.device), model.devices_
        archive.header["input"] = model._schema and pack_schema(model._schema)
        pack_training_rows(model, archive)
        pack_chain(model._views, archive)
        row_map = model._map.get(thread_count(model.n_jobs))
        if isinstance(row_map, SubspaceMap):
            pack_subspaces(row_map, model._views, archive)
        else:
            pack_map(row_map, model._views, archive)


def unpack_estimator(archive: Archive, model: Any, transformers: Sequence[Any]) -> None:
    """Into a new estimator of the header's kind, or a model that takes only some settings."""
    header, settings = archive.header, value(archive.header, "settings", dict)
    for name in settings:
        require(name in vars(model) or type(model) is FactorModel, f"it has a setting {name!r}")
        kinds = (str, list) if name == "view" else (str, int, float, bool, None)
        if name in vars(model):
            setattr(model, name, value(settings, name, *kinds, of=str))
    _restore_input(model, header)
    d, fitted = value(header, "n_components", int), value(header, "fitted", dict)
    most = MOST_COMPONENTS if isinstance(model, ManifoldModel) else MOST_SOURCES
    require(1 <= d <= most, f"it has {d} factors")
    model.n_components_, sizes = d, {"d": d, "w": model.n_features_in_}
    for name, layout in ATTRIBUTES[header["estimator"]].items():
        if isinstance(layout, str):
            setattr(model, name, archive.laid_out(name, layout, sizes))
        else:
            setattr(model, name, value(fitted, name, *layout, of=str if name == "view_" else dict))
    if isinstance(model, FactorModel):
        model.diagnostics_ = unpack_diagnostics(value(fitted, "diagnostics_", dict))
    if isinstance(model, ManifoldModel):
        model._views = unpack_chain(archive, model._sample_shape, transformers)
        if (read := value(header, "input", dict, None)) is not None:
            model._schema = unpack_schema(read, model._sample_shape)
        unpack_training_rows(model, archive)
        unpack = unpack_subspaces if "subspaces" in header else unpack_map
        row_map = unpack(archive, model._views, d)
        pieces = np.unique(getattr(model, "piece_", 0)).tolist()
        require(pieces == list(range(len(row_map.kinds))), "its pieces do not add up")
        model._map, model.devices_ = LazyMap(row_map), value(fitted, "devices_", dict, None) or {}
        require(all(type(own) is str for own in model.devices_.values()), "its devices are garbled")


def _restore_input(model: Any, header: dict[str, Any]) -> None:
    shape = value(header, "sample_shape", list, of=int)
    require(0 < len(shape) < 32 and min(shape) > 0, "the samples' shape is garbled")
    model._sample_shape, model.n_features_in_ = tuple(shape), prod(shape)
    model._labels_in = value(header, "column_labels", list, None, of=str)
    if (names := value(header, "feature_names", list, None, of=str)) is not None:
        require(len(names) == prod(shape), "the feature names are garbled")
        model.feature_names_in_ = np.array(names, object)
