"""The principal components of a generator's W, from sums over batches."""

from typing import NamedTuple

import numpy as np
import torch
from torch import Tensor

from .._util.progress import progress_bar
from .._util.runtime import require_memory
from .._util.types import Floats
from ._design import check_available
from ._generator import Generator

PCA_SAMPLES, PCA_SEED = 300_000, 0
_ENTRIES_AT_ONCE, _FEWEST_AT_ONCE = 1 << 19, 256
# The sums, a batch's share of them, and the eigensolver's copies.
_BYTES_PER_SUM = 40
# A wider w gets only its leading components, from the covariance's product with a few more axes.
_WIDEST_EXACT, _LEADING, _AXES = 2048, 128, 384
# Those axes come from so many power steps on so many samples.
_PILOT_STEPS, _PILOT_SAMPLES = 2, 2048
# A spread this far below w's own size is float32 rounding.
_ROUNDING = 1e-6


class Plane(NamedTuple):
    """The flat piece of W that a manifold's images come from."""

    mean: Floats
    directions: Floats
    sigmas: Floats

    def styles(self, factors: Floats) -> Floats:
        # Not BLAS, whose rounding of a row depends on the rows around it.
        return self.mean + np.einsum("nd,dw->nw", factors * self.sigmas, self.directions)


class Components(NamedTuple):
    mean: Floats
    directions: Floats
    sigmas: Floats
    z_directions: Floats
    """For each component, the unit direction in Z along which it grows fastest on average."""
    variance: float  # Of w, in all directions together.

    def plane(self, numbers: list[int]) -> Plane:
        check_available(numbers, len(self.sigmas))
        return Plane(self.mean, self.directions[numbers], self.sigmas[numbers])


def principal_components(
    generator: Generator, verbose: bool, n: int = PCA_SAMPLES, seed: int = PCA_SEED
) -> Components:
    """Memory does not grow with `n`. Directions along which w does not vary are left out."""
    w_dim, axes = generator.w_dim, None
    needed = _BYTES_PER_SUM * w_dim * max(min(w_dim, _WIDEST_EXACT), generator.z_dim)
    require_memory(needed, f"The PCA of a w of {w_dim:,} values", "Use one w for all layers.")
    if w_dim > _WIDEST_EXACT:
        axes = torch.from_numpy(np.random.RandomState(seed).standard_normal((w_dim, _AXES)))
        for _ in range(_PILOT_STEPS):
            axes = torch.linalg.qr(_moments(generator, min(n, _PILOT_SAMPLES), seed, axes)[2])[0]
    mean, variance, products, with_z = _moments(generator, n, seed, axes, verbose)
    core = products if axes is None else axes.T @ products
    variances, vectors = np.linalg.eigh(core.numpy())
    sigmas, directions = np.sqrt(variances[::-1].clip(0)), vectors.T[::-1]
    if axes is not None:  # Nyström's estimate of the covariance C is C Q (Q'C Q)^-1 Q'C.
        root = directions @ products.numpy().T / np.maximum(sigmas, 1e-7 * sigmas[0] or 1)[:, None]
        _, sigmas, directions = (own[:_LEADING] for own in np.linalg.svd(root, False))
    kept = sigmas > _ROUNDING * (sigmas[0] + np.abs(mean).max())
    if not kept.any():
        raise ValueError("The generator's mapping gives the same w for every z.")
    sigmas, directions = sigmas[kept], directions[kept]
    largest = directions[np.arange(len(directions)), np.abs(directions).argmax(axis=1)]
    directions = directions * np.sign(largest)[:, None]
    # For Gaussian z, E[c(z) z] is the mean gradient of c (Stein's lemma).
    gradients = directions @ with_z.numpy()
    z_directions = gradients / np.linalg.norm(gradients, axis=1, keepdims=True)
    return Components(mean, directions, sigmas, z_directions, variance)


def _moments(
    generator: Generator, n: int, seed: int, axes: Tensor | None, verbose: bool = False
) -> tuple[Floats, float, Tensor, Tensor]:
    """The mean of w, its variance, its covariance (times any `axes`), and its products with z."""
    z_dim, w_dim = generator.z_dim, generator.w_dim
    # Of NumPy's streams, only RandomState's is the same in every version.
    random = np.random.RandomState(seed)
    step = max(2 if axes is None else _FEWEST_AT_ONCE, _ENTRIES_AT_ONCE // max(z_dim, w_dim))
    # The products are torch's, since NumPy's BLAS threads would contend with the generator's.
    shapes = (), w_dim, (w_dim, w_dim if axes is None else _AXES), (w_dim, z_dim)
    squares, total, products, with_z = (torch.zeros(own, dtype=torch.float64) for own in shapes)
    with progress_bar("PCA of W", n, verbose) as bar:
        for start in range(0, n, step):
            z = random.standard_normal((min(step, n - start), z_dim))
            w = generator.mapping(z)
            if start == 0:  # Sums about a point near the mean do not cancel.
                origin = w.mean(axis=0)
            centred = torch.from_numpy(w - origin)
            total += centred.sum(0)
            squares += centred.square().sum()
            products.addmm_(centred.T, centred if axes is None else centred @ axes)
            with_z.addmm_(centred.T, torch.from_numpy(z))
            bar.update(len(z))
    products -= total.outer(total if axes is None else total @ axes) / n
    variance = float(squares - total @ total / n) / (n - 1)
    return origin + total.numpy() / n, variance, products / (n - 1), with_z
