"""A fitted estimator as the contents of an archive, and back."""

from collections.abc import Sequence
from math import prod
from numbers import Integral
from typing import Any

import numpy as np

from .._disentangler import Disentangler
from .._embedders import LTSA, GeodesicEmbedding, HessianEigenmaps, LaplacianEigenmaps
from .._estimator import Estimator
from .._ica import ICA
from .._manifold import ManifoldEstimator
from .._mapping.draft import LazyMap
from .._mapping.subspace_map import SubspaceMap
from .._util.archive import Archive, require, value
from .._util.checks import MOST_COMPONENTS, MOST_SOURCES
from .._util.runtime import thread_count
from .._views.catalogue import listed
from .diagnostics import pack_diagnostics, unpack_diagnostics
from .fitted_map import pack_map, unpack_map
from .schema import pack_schema, unpack_schema
from .subspace_map import pack_subspaces, unpack_subspaces
from .training_rows import pack_training_rows, unpack_training_rows
from .transformers import pack_chain, unpack_chain

_NULL = type(None)
_SCALARS = (str, int, float, bool, _NULL)
# Each fitted array's dtype and shape, in n rows, d factors and w features.
_ARRAYS = {
    "embedding_": ("float64", "nd"),
    "outliers_": ("bool", "n"),
    "piece_": ("int64", "n"),
    "periodic_": ("bool", "d"),
    "eigenvalues_": ("float64", "d"),
    "components_": ("float64", "dw"),
    "mixing_": ("float64", "wd"),
    "mean_": ("float64", "w"),
}
_VALUES: dict[str, tuple[type, ...]] = {
    "method_": (str,),
    "n_neighbors_": (int, _NULL),
    "candidates_": (list,),
    "view_": (str, list),
    "view_reason_": (str,),
    "solver_": (str,),
    "sigma_": (float,),
}
_EMBEDDED = ("embedding_", "outliers_")
_SPECTRAL = (*_EMBEDDED, "eigenvalues_", "solver_")
_ATTRIBUTES: dict[type[Estimator], tuple[str, ...]] = {
    Disentangler: (
        *_EMBEDDED,
        "piece_",
        "periodic_",
        "method_",
        "n_neighbors_",
        "candidates_",
        "view_",
        "view_reason_",
    ),
    HessianEigenmaps: _SPECTRAL,
    LTSA: _SPECTRAL,
    LaplacianEigenmaps: (*_SPECTRAL, "sigma_"),
    GeodesicEmbedding: _EMBEDDED,
    ICA: ("components_", "mixing_", "mean_"),
}
CLASSES = {kind.__name__: kind for kind in _ATTRIBUTES}


def pack_estimator(model: Estimator, archive: Archive) -> None:
    kind = type(model)
    fitted = {name: getattr(model, name) for name in _ATTRIBUTES[kind] if name in _VALUES}
    if isinstance(model, Disentangler):
        fitted["diagnostics_"] = pack_diagnostics(model.diagnostics_)
    if isinstance(model, ManifoldEstimator):
        fitted["devices_"] = model.devices_
    settings = model.get_params(deep=False)
    if not isinstance(settings["random_state"], Integral):
        settings["random_state"] = None
    if "device" in settings:
        settings["device"] = str(settings["device"])
    archive.header.update(
        estimator=kind.__name__,
        settings=settings,
        n_components=model.n_components_,
        sample_shape=model._sample_shape,
        feature_names=getattr(model, "feature_names_in_", None),
        column_labels=model._labels_in,
        fitted=fitted,
    )
    for name in _ATTRIBUTES[kind]:
        if name in _ARRAYS:
            archive.arrays[name] = np.asarray(getattr(model, name), _ARRAYS[name][0])
    if isinstance(model, ManifoldEstimator):
        archive.header["input"] = model._schema and pack_schema(model._schema)
        pack_training_rows(model, archive)
        pack_chain(model._views, archive)
        row_map = model._map.get(thread_count(model.n_jobs))
        if isinstance(row_map, SubspaceMap):
            pack_subspaces(row_map, model._views, archive)
        else:
            pack_map(row_map, model._views, archive)


def unpack_estimator(archive: Archive, transformers: Sequence[Any]) -> Estimator:
    header = archive.header
    model = _unfitted(value(header, "estimator", str), value(header, "settings", dict))
    _restore_input(model, header)
    d, fitted = value(header, "n_components", int), value(header, "fitted", dict)
    require(
        1 <= d <= (MOST_SOURCES if isinstance(model, ICA) else MOST_COMPONENTS),
        f"it has {d} factors",
    )

    sizes = {"d": d, "w": model.n_features_in_}
    for name in _ATTRIBUTES[type(model)]:
        if name in _VALUES:
            setattr(model, name, value(fitted, name, *_VALUES[name]))
        else:
            dtype, axes = _ARRAYS[name]
            array = archive.array(name, dtype, *map(sizes.get, axes))
            sizes.update(zip(axes, array.shape, strict=True))
            setattr(model, name, array)
    if isinstance(model, ManifoldEstimator):
        model._views = unpack_chain(archive, model._sample_shape, transformers)
        if (read := value(header, "input", dict, _NULL)) is not None:
            model._schema = unpack_schema(read, model._sample_shape)
        unpack_training_rows(model, archive)
        unpack = unpack_subspaces if "subspaces" in header else unpack_map
        fitted_map = unpack(archive, model._views, d)
        pieces = np.unique(getattr(model, "piece_", 0))
        require(
            np.array_equal(pieces, np.arange(len(fitted_map.kinds))),
            "its pieces do not add up",
        )
        model._map = LazyMap(fitted_map)
        model.devices_ = value(fitted, "devices_", dict) if "devices_" in fitted else {}
        require(_is_text(list(model.devices_.values())), "its devices are garbled")
    if isinstance(model, Disentangler):
        require(all(type(tried) is dict for tried in model.candidates_), "a candidate is garbled")
        require(_is_text([*listed(model.view), *listed(model.view_)]), "its view is garbled")
        model.diagnostics_ = unpack_diagnostics(value(fitted, "diagnostics_", dict))
    model.n_components_ = d
    return model


def _unfitted(name: str, settings: dict[str, Any]) -> Estimator:
    require(name in CLASSES, f"there is no estimator called {name!r}")
    model = CLASSES[name]()
    known = model.get_params()
    for setting in settings:
        require(setting in known, f"{name} has no setting {setting!r}")
        setattr(model, setting, value(settings, setting, *_SCALARS, *[list] * (setting == "view")))
    return model


def _restore_input(model: Estimator, header: dict[str, Any]) -> None:
    shape = value(header, "sample_shape", list)
    is_shape = 0 < len(shape) < 32 and all(type(side) is int and side > 0 for side in shape)
    require(is_shape, "the samples' shape is garbled")
    model._sample_shape, model.n_features_in_ = tuple(shape), prod(shape)
    names = value(header, "feature_names", list, _NULL)
    if names is not None:
        require(len(names) == prod(shape) and _is_text(names), "the feature names are garbled")
        model.feature_names_in_ = np.array(names, object)
    labels = value(header, "column_labels", list, _NULL) if "column_labels" in header else None
    require(_is_text(labels or []), "the columns' labels are garbled")
    model._labels_in = labels


def _is_text(items: list[Any]) -> bool:
    return all(type(item) is str for item in items)
