"""Varied fits. Those of one method must give stored values, and automatic ones the true factors."""

import numpy as np
from scipy import sparse

import isofactor as iso
from isofactor.datasets import make_gene_sets, make_shapes_xc, make_swiss_roll


def roll(n=1200, **settings):
    return make_swiss_roll(n, **settings)


def genes(n=800, **settings):
    return make_gene_sets(n, genes_per_factor=40, **settings)


def images(n=700):
    return make_shapes_xc(n, size=16, blur=1)


def untidy(X):
    """With repeated rows and far ones."""
    return np.vstack([X, X[:40], X[:4] + 8 * X.std(axis=0).max() * np.eye(4, X.shape[1])])


def agreement(found, truth):
    return iso.metrics.mcc(found, truth, "spearman")


def scored(samples, *arguments, **settings):
    X, truth = samples
    factors = iso.Disentangler(*arguments, **settings).fit(X).embedding_
    return agreement(factors[: len(truth)], truth)


def cylinder(n=1200):
    angle, height = np.random.default_rng(0).random((2, n)) * [[2 * np.pi], [3]]
    model = iso.Disentangler().fit(np.c_[np.cos(angle), np.sin(angle), height])
    around, along = model.embedding_[:, model.periodic_], model.embedding_[:, ~model.periodic_]
    return min(iso.metrics.circular_correlation(around, angle), agreement(along, height))


def turntable(n=60):
    angle = np.random.default_rng(0).permutation(n) * 2 * np.pi / n
    model = iso.Disentangler(1).fit(np.c_[np.cos(angle), np.sin(angle), 0.5 * np.cos(3 * angle)])
    return iso.metrics.circular_correlation(model.embedding_, angle)


def two_rolls():
    (first, its_truth), (second, other_truth) = roll(900), roll(700, random_state=1)
    found = iso.Disentangler(pieces="each").fit(np.vstack([first, second + 200])).embedding_
    return min(agreement(found[:900], its_truth), agreement(found[900:], other_truth))


def with_given_neighbors():
    X, truth = roll()
    return agreement(iso.Disentangler().fit(X, neighbors=iso.knn_graph(X, 30)).embedding_, truth)


def in_blocks():
    import dask
    import dask.array as da

    X, truth = genes(2000)
    with dask.config.set(scheduler="synchronous"):
        return scored((da.from_array(X, (500, -1)), truth), sample_size=800)


# One method runs, so only rounding can differ between machines.
NAMED = {
    "hessian": lambda: iso.HessianEigenmaps().fit(untidy(roll()[0])),
    "ltsa of images": lambda: iso.LTSA().fit(images()[0]),
    "laplacian of sparse rows": lambda: iso.LaplacianEigenmaps().fit(sparse.csr_array(genes()[0])),
    "geodesic": lambda: iso.GeodesicEmbedding().fit(genes(noise=0.1)[0]),
    "hlle and ica": lambda: iso.Disentangler(method="hlle", n_neighbors=12).fit(genes()[0]),
    "lem and fastica": lambda: iso.Disentangler(method="lem", n_neighbors=10, ica="fastica").fit(
        genes()[0]
    ),
}
# Each gives its agreement with the true factors. The floor is just under that of the releases.
AUTOMATIC = {
    "roll": (lambda: scored((untidy(roll()[0]), roll()[1])), 0.995),
    "thin noisy roll": (lambda: scored(roll(1500, height=4, noise=0.1)), 0.99),
    "sampled roll": (lambda: scored(roll(5000)), 0.995),
    "images": (lambda: scored(images()), 0.995),
    "three counted factors": (lambda: scored(genes(1500, n_factors=3), "auto"), 0.99),
    "cylinder": (cylinder, 0.99),
    "turntable": (turntable, 0.995),
    "two rolls": (two_rolls, 0.99),
    "ltsa at any k": (lambda: scored(genes(skewed=True), method="ltsa"), 0.99),
    "any method at one k": (lambda: scored(genes(), n_neighbors=14), 0.99),
    "given neighbours": (with_given_neighbors, 0.995),
    "blocks": (in_blocks, 0.99),
}
