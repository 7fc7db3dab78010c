"""Scores for found factors: against the true factors, or against the data alone.

They take arrays, DataFrames and torch tensors. The masked entries of a masked array are left out.
"""

from ._correlation import circular_correlation, mcc
from ._isometry import local_isometry
from ._separation import DCI, dci, mig, sap
from ._votes import factor_vae

__all__ = [
    "DCI",
    "circular_correlation",
    "dci",
    "factor_vae",
    "local_isometry",
    "mcc",
    "mig",
    "sap",
]
