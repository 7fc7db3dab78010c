"""Scores for found factors: against the true factors, or against the data alone.

They take arrays, DataFrames and torch tensors. The masked entries of a masked array are left out.
"""

from ._correlation import circular_correlation, mcc
from ._isometry import local_isometry
from ._separation import DCI, dci, mig, sap

__all__ = ["DCI", "circular_correlation", "dci", "local_isometry", "mcc", "mig", "sap"]
