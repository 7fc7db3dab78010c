"""Proposes angles: complex mixtures of Laplacian eigenvectors whose modulus is nearly constant."""

from itertools import combinations

import numpy as np

from ..._util import _core
from ..._util.types import Floats
from .. import settings


def vortex_free_phases(values: Floats, vectors: Floats, edges: _core.Edges, threads: int) -> Floats:
    """One angle a row."""
    if len(values) < 2:
        return vectors.T[:0]
    waves = _nearly_circular(values, vectors / vectors.std(axis=0))
    # Where the modulus vanishes the phase has a vortex. Averaging at unit modulus draws opposite
    # vortices together until they cancel, and leaves the winding round a real hole alone.
    real, imaginary = edges.relaxed(waves, settings.RELAXATIONS, threads)
    moduli = np.sqrt(real * real + imaginary * imaginary)
    sound = np.quantile(moduli, settings.MODULUS_QUANTILE, axis=1) > settings.LEAST_MODULUS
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
    free = mixtures[:, shares < settings.MOST_HARMONIC_SHARE]
    left, turn = np.linalg.eigh(free.T @ (values[:, None] * free))
    return left, vectors @ free @ turn


def _nearly_circular(values: Floats, vectors: Floats) -> Floats:
    """The real and imaginary parts of the mixtures: (2, points, mixtures)."""
    close = [
        (i, j)
        for i, j in combinations(range(len(values)), 2)
        if j - i <= settings.PAIR_SPAN and values[j] <= settings.PAIR_RATIO * values[i]
    ]
    first, second = np.array(close, int).reshape(-1, 2).T
    # Eigenvectors of similar value mix with each other, so all of them take part.
    low, high = settings.PEER_RANGE
    peers = (values[:, None] > low * values[first]) & (values[:, None] < high * values[second])
    some = vectors[:: -(-len(vectors) // settings.MODULUS_POINTS)].astype(np.float32)
    fit, identity = np.linalg.pinv(some), np.eye(len(values), dtype=np.float32)
    weights = np.stack([identity[:, first], identity[:, second]])
    for _ in range(
        settings.MODULUS_STEPS
    ):  # Alternate between unit modulus and the span of the peers.
        waves = some @ weights
        moduli = np.sqrt(waves[0] ** 2 + waves[1] ** 2) + 1e-12
        weights = peers * (fit @ (waves / moduli))
    return (
        vectors
        @ weights[:, :, moduli.std(axis=0) < settings.MOST_MODULUS_SPREAD * moduli.mean(axis=0)]
    )
