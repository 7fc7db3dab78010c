"""Varied fits whose results at version 0.1.0 are stored. Each function returns a fitted model."""

import numpy as np
from scipy import sparse

import isofactor as iso
from isofactor.datasets import make_gene_sets, make_shapes_xc, make_swiss_roll


def roll(n=1200, **settings):
    return make_swiss_roll(n, **settings)[0]


def genes(n=800, **settings):
    return make_gene_sets(n, genes_per_factor=40, **settings)[0]


def images(n=700):
    return make_shapes_xc(n, size=16, blur=1)[0]


def cylinder(n=1200):
    angle, height = np.random.default_rng(0).random((2, n)) * [[2 * np.pi], [3]]
    return np.c_[np.cos(angle), np.sin(angle), height]


def turntable(n=60):
    angle = np.random.default_rng(0).permutation(n) * 2 * np.pi / n
    return np.c_[np.cos(angle), np.sin(angle), 0.5 * np.cos(3 * angle)]


def untidy(X):
    """With repeated rows and far ones."""
    return np.vstack([X, X[:40], X[:4] + 8 * X.std(axis=0).max() * np.eye(4, X.shape[1])])


def two_rolls():
    return np.vstack([roll(900), roll(700, random_state=1) + 200])


def with_given_neighbors():
    X = roll()
    return iso.Disentangler().fit(X, neighbors=iso.knn_graph(X, 30))


def in_blocks():
    import dask
    import dask.array as da

    with dask.config.set(scheduler="synchronous"):
        return iso.Disentangler(sample_size=800).fit(da.from_array(genes(2000), (500, -1)))


# One method runs, so only rounding can differ between machines.
NAMED = {
    "hessian": lambda: iso.HessianEigenmaps().fit(untidy(roll())),
    "ltsa of images": lambda: iso.LTSA().fit(images()),
    "laplacian of sparse rows": lambda: iso.LaplacianEigenmaps().fit(sparse.csr_array(genes())),
    "geodesic": lambda: iso.GeodesicEmbedding().fit(genes(noise=0.1)),
    "hlle and ica": lambda: iso.Disentangler(method="hlle", n_neighbors=12).fit(genes()),
    "lem and fastica": lambda: iso.Disentangler(method="lem", n_neighbors=10, ica="fastica").fit(
        genes()
    ),
}
# Candidates compete, and rounding can reorder near ties.
CHOSEN = {
    "roll": lambda: iso.Disentangler().fit(untidy(roll())),
    "thin noisy roll": lambda: iso.Disentangler().fit(roll(1500, height=4, noise=0.1)),
    "sampled roll": lambda: iso.Disentangler().fit(roll(5000)),
    "images": lambda: iso.Disentangler().fit(images()),
    "three counted factors": lambda: iso.Disentangler("auto").fit(genes(1500, n_factors=3)),
    "cylinder": lambda: iso.Disentangler().fit(cylinder()),
    "turntable": lambda: iso.Disentangler(1).fit(turntable()),
    "two rolls": lambda: iso.Disentangler(pieces="each").fit(two_rolls()),
    "ltsa at any k": lambda: iso.Disentangler(method="ltsa").fit(genes(skewed=True)),
    "any method at one k": lambda: iso.Disentangler(n_neighbors=14).fit(genes()),
    "given neighbours": with_given_neighbors,
    "blocks": in_blocks,
}
