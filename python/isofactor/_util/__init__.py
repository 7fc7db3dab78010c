"""Plumbing that knows nothing of manifolds: types, checks, errors, threads and files."""

# The layers take the compiled core from here. To the linter, an import from the package itself
# would be one of every layer.
from .. import _core

__all__ = ["_core"]
