"""Factors beyond the reach of neighbours: in independent subspaces, linear, or faint."""
