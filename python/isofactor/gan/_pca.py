"""The principal components of a generator's W, from sums over batches."""

from typing import NamedTuple

import numpy as np
import torch

from .._util.runtime import require_memory
from .._util.types import Floats
from ._generator import Generator
from ._progress import progress_bar

_ENTRIES_AT_ONCE = 1 << 19
# The sums, a batch's share of them, and the eigensolver's copies.
_BYTES_PER_COVARIANCE = 40
# A spread this far below w's own size is float32 rounding.
_ROUNDING = 1e-6


class Components(NamedTuple):
    mean: Floats
    directions: Floats
    sigmas: Floats
    z_directions: Floats
    """For each component, the unit direction in Z along which it grows fastest on average."""


def principal_components(generator: Generator, n: int, seed: int, verbose: bool) -> Components:
    """Memory does not grow with `n`. Directions along which w does not vary are left out."""
    z_dim, w_dim = generator.z_dim, generator.w_dim
    needed = _BYTES_PER_COVARIANCE * w_dim * max(w_dim, z_dim)
    require_memory(needed, f"The PCA of a w of {w_dim:,} values", "Use one w for all layers.")
    # Of NumPy's streams, only RandomState's is the same in every version.
    random, step = np.random.RandomState(seed), max(2, _ENTRIES_AT_ONCE // max(z_dim, w_dim))
    # The products are torch's, since NumPy's BLAS threads would contend with the generator's.
    total, squares, with_z = (
        torch.zeros(shape, dtype=torch.float64) for shape in (w_dim, (w_dim, w_dim), (w_dim, z_dim))
    )
    with progress_bar("PCA of W", n, verbose) as bar:
        for start in range(0, n, step):
            z = random.standard_normal((min(step, n - start), z_dim))
            w = generator.mapping(z)
            if start == 0:
                # Sums about a point near the mean do not cancel.
                origin = w.mean(axis=0)
            centred = torch.from_numpy(w - origin)
            total += centred.sum(0)
            squares.addmm_(centred.T, centred)
            with_z.addmm_(centred.T, torch.from_numpy(z))
            bar.update(len(z))

    mean = origin + total.numpy() / n
    variances, vectors = np.linalg.eigh((squares - total.outer(total) / n).numpy() / (n - 1))
    sigmas, directions = np.sqrt(variances[::-1].clip(0)), vectors.T[::-1]
    kept = sigmas > _ROUNDING * (sigmas[0] + np.abs(mean).max())
    if not kept.any():
        raise ValueError("The generator's mapping gives the same w for every z.")
    sigmas, directions = sigmas[kept], directions[kept]
    largest = directions[np.arange(len(directions)), np.abs(directions).argmax(axis=1)]
    directions = directions * np.sign(largest)[:, None]
    # For Gaussian z, E[c(z) z] is the mean gradient of c (Stein's lemma).
    gradients = directions @ with_z.numpy()
    z_directions = gradients / np.linalg.norm(gradients, axis=1, keepdims=True)
    return Components(mean, directions, sigmas, z_directions)
