"""Proposes angles: complex mixtures of Laplacian eigenvectors whose modulus is nearly constant."""

from itertools import combinations

import numpy as np

from ..._util import _core
from ..._util.types import Floats

# A loop's two halves stand within so many places in the spectrum.
_PAIR_SPAN = 4
# Eigenvectors with values within this factor of a pair's are mixed into it.
_PEERS = 1.6
# Points and steps of the search for a mixture of constant modulus, and the spread that it may keep.
_POINTS, _STEPS, _MOST_SPREAD = 600, 60, 0.42
# After so many averagings, nearly every point must keep this modulus, or a vortex is left.
_RELAXATIONS, _LEAST_MODULUS = 16, 0.45


def vortex_free_phases(values: Floats, vectors: Floats, edges: _core.Edges, threads: int) -> Floats:
    """One angle a row."""
    if len(values) < 2:
        return vectors.T[:0]
    waves = _nearly_circular(values, vectors / vectors.std(axis=0))
    # Where the modulus vanishes the phase has a vortex. Averaging at unit modulus draws opposite
    # vortices together until they cancel, and leaves the winding round a real hole alone.
    real, imaginary = edges.relaxed(waves, _RELAXATIONS, threads)
    moduli = np.sqrt(real * real + imaginary * imaginary)
    sound = np.quantile(moduli, 1 / _POINTS, axis=1) > _LEAST_MODULUS
    return np.arctan2(imaginary[sound], real[sound]).astype(np.float64)


def without_harmonics(values: Floats, vectors: Floats, angles: Floats) -> tuple[Floats, Floats]:
    """The spectrum that is left once the functions of a known angle are taken out.

    They all have constant modulus too, and would draw every search to themselves.
    """
    phases = np.outer(angles, np.arange(1, len(values) // 2 + 1))
    harmonics = np.linalg.qr(np.hstack([np.cos(phases), np.sin(phases)]))[0]
    vectors = vectors / np.linalg.norm(vectors, axis=0)
    overlaps = harmonics.T @ vectors
    shares, mixtures = np.linalg.eigh(overlaps.T @ overlaps)
    free = mixtures[:, shares < 0.5]
    left, turn = np.linalg.eigh(free.T @ (values[:, None] * free))
    return left, vectors @ free @ turn


def _nearly_circular(values: Floats, vectors: Floats) -> Floats:
    """The real and imaginary parts of the mixtures: (2, points, mixtures)."""
    close = [
        (i, j)
        for i, j in combinations(range(len(values)), 2)
        if j - i <= _PAIR_SPAN and values[j] <= _PEERS**2 * values[i]
    ]
    first, second = np.array(close, int).reshape(-1, 2).T
    # Eigenvectors of similar value mix with each other, so all of them take part.
    peers = (values[:, None] > values[first] / _PEERS) & (values[:, None] < _PEERS * values[second])
    some = vectors[:: -(-len(vectors) // _POINTS)].astype(np.float32)
    fit, identity = np.linalg.pinv(some), np.eye(len(values), dtype=np.float32)
    weights = np.stack([identity[:, first], identity[:, second]])
    for _ in range(_STEPS):  # Alternate between unit modulus and the span of the peers.
        waves = some @ weights
        moduli = np.sqrt(waves[0] ** 2 + waves[1] ** 2) + 1e-12
        weights = peers * (fit @ (waves / moduli))
    return vectors @ weights[:, :, moduli.std(axis=0) < _MOST_SPREAD * moduli.mean(axis=0)]
