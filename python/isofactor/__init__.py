"""Find the independent factors behind high-dimensional samples, with no labels."""

from importlib import import_module
from importlib.metadata import version
from types import ModuleType

from . import _compat, _pickling, datasets, metrics
from ._anndata import fit_anndata
from ._calibrator import Calibrator, suggest_rows
from ._core import ConvergenceError
from ._disentangler import Disentangler
from ._embedders import LTSA, GeodesicEmbedding, HessianEigenmaps, LaplacianEigenmaps
from ._explain.shares import explain
from ._ica import ICA
from ._io import Samples, read
from ._pickling import _unpickle as _unpickle
from ._reporting import report
from ._saving import load, save
from ._stages import (
    alignment_matrix,
    hessian_matrix,
    knn_graph,
    laplacian,
    smallest_eigenpairs,
    tangent_spaces,
)
from ._util.errors import InputError
from ._verdict import Diagnostics, VerdictWarning

__version__ = version("isofactor")
_compat.install()
_pickling.install()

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


def __getattr__(name: str) -> ModuleType:
    # These load torch or matplotlib, so they wait until they are asked for.
    if name in ("gan", "nn", "plot"):
        return import_module(f"{__name__}.{name}")
    raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
