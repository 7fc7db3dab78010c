"""Rows to factors and back, for a fitted model."""
