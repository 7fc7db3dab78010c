"""Find the independent factors behind high-dimensional samples, with no labels."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

from ._storage import old_names as _old_names

if TYPE_CHECKING:
    from . import datasets, metrics
    from . import gan as gan
    from . import nn as nn
    from . import plot as plot
    from ._anndata import fit_anndata
    from ._core import ConvergenceError
    from ._disentangler import Disentangler
    from ._embedders import LTSA, GeodesicEmbedding, HessianEigenmaps, LaplacianEigenmaps
    from ._explain.shares import explain
    from ._ica import ICA
    from ._input.samples import Samples
    from ._io.formats import read
    from ._known.calibrator import Calibrator, suggest_rows
    from ._report.writing import report
    from ._stages import (
        alignment_matrix,
        hessian_matrix,
        knn_graph,
        laplacian,
        smallest_eigenpairs,
        tangent_spaces,
    )
    from ._storage.saving import load, save
    from ._util.errors import InputError
    from ._verdict.diagnostics import Diagnostics, VerdictWarning

__version__: str
__all__ = [
    "ICA",
    "LTSA",
    "Calibrator",
    "ConvergenceError",
    "Diagnostics",
    "Disentangler",
    "GeodesicEmbedding",
    "HessianEigenmaps",
    "InputError",
    "LaplacianEigenmaps",
    "Samples",
    "VerdictWarning",
    "alignment_matrix",
    "datasets",
    "explain",
    "fit_anndata",
    "hessian_matrix",
    "knn_graph",
    "laplacian",
    "load",
    "metrics",
    "read",
    "report",
    "save",
    "smallest_eigenpairs",
    "suggest_rows",
    "tangent_spaces",
]

# Each name is imported on its first use, so that a program loads only the libraries that it needs.
_NAMES_IN = {
    "_anndata": "fit_anndata",
    "_core": "ConvergenceError",
    "_disentangler": "Disentangler",
    "_embedders": "LTSA GeodesicEmbedding HessianEigenmaps LaplacianEigenmaps",
    "_explain.shares": "explain",
    "_ica": "ICA",
    "_input.samples": "Samples",
    "_io.formats": "read",
    "_known.calibrator": "Calibrator suggest_rows",
    "_report.writing": "report",
    "_stages": "alignment_matrix hessian_matrix knn_graph laplacian "
    "smallest_eigenpairs tangent_spaces",
    "_storage.pickles": "_unpickle",
    "_storage.saving": "load save",
    "_util.errors": "InputError",
    "_verdict.diagnostics": "Diagnostics VerdictWarning",
}
_HOMES = {name: home for home, names in _NAMES_IN.items() for name in names.split()}
_old_names.install()


def __getattr__(name: str) -> Any:
    if name == "__version__":
        return import_module("importlib.metadata").version(__name__)
    if name in ("datasets", "gan", "metrics", "nn", "plot"):
        return import_module(f".{name}", __name__)
    if name not in _HOMES:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    found = globals()[name] = getattr(import_module(f".{_HOMES[name]}", __name__), name)
    return found


def __dir__() -> list[str]:
    return sorted({*globals(), *__all__, "__version__", "plot"})
