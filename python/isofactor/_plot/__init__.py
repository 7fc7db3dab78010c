"""Figures. These modules load matplotlib, so import them where a figure is drawn."""
