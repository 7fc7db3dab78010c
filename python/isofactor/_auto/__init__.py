"""Choosing a method without labels, and judging the result."""
