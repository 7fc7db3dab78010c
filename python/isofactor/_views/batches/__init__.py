"""Takes out the differences between batches."""

from .levels import Levels

__all__ = ["Levels"]
