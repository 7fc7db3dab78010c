"""The mixture of eigenvectors that is closest to an isometry.

On a thin sheet, slow bends along its length cost less than its width does, so the width's
coordinate is spread over later eigenvectors. Asking for orthonormal local Jacobians gathers it.
"""

import numpy as np

from ..._graph.embeddings import Tangents
from ..._util import _core
from ..._util.types import Floats

_PATCHES = 500
# The loss is a norm and not its square, so that bad patches count little. This rounds it off.
_SMOOTHING, _TOLERANCE, _ITERATIONS = 0.01, 1e-5, 150


def patch_gradients(tangents: Tangents, values: Floats) -> Floats:
    """Least-squares gradients of each column, on a spread of patches: (patches, d, columns)."""
    some = slice(None, None, max(1, len(values) // _PATCHES))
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
    mixtures = np.linalg.lstsq(basis, np.hstack([s - s.mean(axis=0) for s in starts]), None)[0]
    lengths = np.linalg.norm((flat @ mixtures).reshape(count, d, -1), axis=1)
    mixtures /= np.maximum(np.median(lengths, axis=0), 1e-300)
    limits = _SMOOTHING, _TOLERANCE, _ITERATIONS
    fits = [
        _core.most_isometric_weights(flat, start, *limits)
        for start in np.hsplit(mixtures, len(starts))
    ]
    return basis @ min(fits, key=lambda fit: fit[0])[1]
