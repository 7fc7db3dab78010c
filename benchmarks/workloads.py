"""The inputs that speed is measured on: name -> (function that gives (X, Z), neighbours)."""

import numpy as np

from isofactor.datasets import make_gene_sets, make_shapes_xc, make_swiss_roll


def noise(n, kind="standard_normal"):
    """Fifty columns, and no factor. No search can prune them."""
    return getattr(np.random.default_rng(0), kind)((n, 50)), np.zeros((n, 2))


SPEED = {
    "roll 20k": (lambda: make_swiss_roll(20_000), 12),
    "genes 20k": (lambda: make_gene_sets(20_000), 20),
    "genes 20k, 3 factors": (lambda: make_gene_sets(20_000, n_factors=3), 20),
    "images 3k": (lambda: make_shapes_xc(3000, size=64, blur=1), 25),
}

SCALE = {
    "roll 3k": (lambda: make_swiss_roll(3000), 12),
    "roll 100k": (lambda: make_swiss_roll(100_000), 12),
    "roll 300k": (lambda: make_swiss_roll(300_000), 12),
    "roll 1M": (lambda: make_swiss_roll(1_000_000), 12),
    "roll 10M": (lambda: make_swiss_roll(10_000_000), 12),
    "noise 20k": (lambda: noise(20_000), 20),
    "genes 100k, 5 factors": (lambda: make_gene_sets(100_000, n_factors=5), 30),
}
