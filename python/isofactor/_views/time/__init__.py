"""Views that read a row's neighbours in time."""

from .filter import TimeFilter
from .lags import MOST_LAGS, Lagged, Lags
from .smoothing import Smoothed

__all__ = ["MOST_LAGS", "Lagged", "Lags", "Smoothed", "TimeFilter"]
