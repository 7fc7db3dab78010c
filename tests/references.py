"""Slow, plain versions of the stages, and other yardsticks that share no code with the package."""

from itertools import combinations_with_replacement

import numpy as np
from scipy import sparse
from scipy.spatial.distance import cdist


def brute_force_neighbors(X, k, queries=None):
    squared = cdist(X if queries is None else queries, X, "sqeuclidean")
    if queries is None:
        np.fill_diagonal(squared, np.inf)
    indices = np.argsort(squared, axis=1, kind="stable")[:, :k]
    return np.sqrt(np.take_along_axis(squared, indices, axis=1)), indices


def dense_penalty(X, indices, d, hessian):
    total = np.zeros((len(X), len(X)))
    for centre, others in enumerate(indices):
        patch = np.r_[centre, others]
        tangent = np.linalg.svd(X[patch] - X[patch].mean(axis=0))[0][:, :d]
        pairs = combinations_with_replacement(tangent.T, 2) if hessian else ()
        Q = np.linalg.qr(
            np.column_stack([np.ones(len(patch)), tangent, *(a * b for a, b in pairs)])
        )[0]
        block = Q[:, d + 1 :] @ Q[:, d + 1 :].T if hessian else np.eye(len(patch)) - Q @ Q.T
        total[np.ix_(patch, patch)] += block
    return total


def grid_laplacian(*sides):
    """The Laplacian of a box of lattice points, and all its eigenvalues in closed form."""
    matrix, values = sparse.csr_array((1, 1)), np.zeros(1)
    for side in sides:
        steps = sparse.eye_array(side - 1, side, k=1) - sparse.eye_array(side - 1, side)
        matrix = sparse.kronsum(matrix, steps.T @ steps)
        values = np.add.outer(values, 2 - 2 * np.cos(np.pi * np.arange(side) / side)).ravel()
    return sparse.csr_array(matrix), np.sort(values)


def curved_sheet(n, d, width, seed=0):
    """Points on a smooth d-dimensional surface in `width` dimensions."""
    rng = np.random.default_rng(seed)
    return np.sin(rng.random((n, d)) @ rng.standard_normal((d, width)) + rng.random(width) * 6)


def linear_fit(Y, Z):
    """How well the worst column of Z correlates with its best linear function of Y."""
    design = np.column_stack([np.ones(len(Y)), Y])
    fitted = design @ np.linalg.lstsq(design, Z, rcond=None)[0]
    return min(np.corrcoef(a, b)[0, 1] for a, b in zip(fitted.T, Z.T, strict=True))
