"""Small single-cell counts with known factors."""

import numpy as np
from scipy import sparse

from isofactor.datasets import make_gene_sets


def make_counts(n, n_flat=80):
    """120 genes follow two factors and the rest are flat; depth varies sixfold."""
    levels, Z = make_gene_sets(n)
    rng = np.random.default_rng(0)
    flat = np.tile(rng.lognormal(0.5, 1.5, n_flat), (n, 1))
    rates = np.hstack([0.1 + 12 * levels, flat]) * 6 ** rng.random((n, 1))
    return sparse.csr_array(rng.poisson(rates).astype(np.float32)), Z
