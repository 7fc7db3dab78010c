"""Find the independent factors behind high-dimensional samples, with no labels."""

from importlib.metadata import version

from . import datasets, metrics
from ._core import ConvergenceError
from ._disentangler import Disentangler
from ._embedders import LTSA, GeodesicEmbedding, HessianEigenmaps, LaplacianEigenmaps
from ._ica import ICA
from ._stages import alignment_matrix, hessian_matrix, knn_graph, laplacian, smallest_eigenpairs

__version__ = version("isofactor")

__all__ = [
    "ICA",
    "LTSA",
    "ConvergenceError",
    "Disentangler",
    "GeodesicEmbedding",
    "HessianEigenmaps",
    "LaplacianEigenmaps",
    "alignment_matrix",
    "datasets",
    "hessian_matrix",
    "knn_graph",
    "laplacian",
    "metrics",
    "smallest_eigenpairs",
]
