"""One offline HTML page that describes a fit."""

from .data import ReportData
from .page import render_report

__all__ = ["ReportData", "render_report"]
