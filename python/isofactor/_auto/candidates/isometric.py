"""The mixture of eigenvectors that is closest to an isometry.

On a thin sheet, slow bends along its length cost less than its width does, so the width's
coordinate is spread over later eigenvectors. Asking for orthonormal local Jacobians gathers it.
"""

import numpy as np
from scipy.optimize import minimize

from ..._graph.embeddings import Tangents
from ..._util.types import Floats
from .. import settings


def patch_gradients(tangents: Tangents, values: Floats) -> Floats:
    """Least-squares gradients of each column, on a spread of patches: (patches, d, columns)."""
    some = slice(None, None, max(1, len(values) // settings.ISOMETRY_PATCHES))
    axes = tangents.frames.coordinates()[some]
    squared = (axes**2).sum(axis=2, keepdims=True)
    return (axes / np.where(squared > 0, squared, 1)) @ values[tangents.members[some]]


def most_isometric(tangents: Tangents, vectors: Floats, starts: list[Floats]) -> Floats:
    """The loss has local minima, so it is searched from the closest mixture to each of `starts`."""
    J = patch_gradients(tangents, vectors)
    count, d, m = J.shape
    scale = np.sqrt(np.median((J**2).sum(axis=1), axis=0))
    scale = np.where(scale > 0, scale, 1)
    flat, basis = (J / scale).reshape(count * d, m), (vectors - vectors.mean(axis=0)) / scale

    def loss(weights: Floats) -> tuple[float, Floats]:
        M = (flat @ weights.reshape(m, d)).reshape(count, d, d)
        excess = M.swapaxes(1, 2) @ M - np.eye(d)
        norms = np.sqrt(np.einsum("pij,pij->p", excess, excess) + settings.ISOMETRY_SMOOTHING)
        slope = flat.T @ (M @ (excess / norms[:, None, None])).reshape(count * d, d)
        return norms.mean(), 2 / count * slope.ravel()

    def closest_mixture(start: Floats) -> Floats:
        weights = np.linalg.lstsq(basis, start - start.mean(axis=0), rcond=None)[0]
        lengths = np.linalg.norm((flat @ weights).reshape(count, d, d), axis=1)
        return (weights / np.maximum(np.median(lengths, axis=0), 1e-300)).ravel()

    options = {"ftol": settings.ISOMETRY_TOLERANCE, "maxiter": settings.ISOMETRY_ITERATIONS}
    fits = [
        minimize(loss, closest_mixture(start), jac=True, method="L-BFGS-B", options=options)
        for start in starts
    ]
    return basis @ min(fits, key=lambda fit: fit.fun).x.reshape(m, d)
