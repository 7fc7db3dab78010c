"""Plumbing that knows nothing of manifolds: types, checks, errors, threads and files."""
