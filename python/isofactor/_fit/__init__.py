"""The one path from a matrix and options to a result."""
