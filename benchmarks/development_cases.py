"""The manifolds that the automatic choice and its verdict were developed on.

Each case takes a random generator and returns (X, Z). In LOOPS the first columns of Z are angles.
"""

import numpy as np
from scipy import stats

from isofactor.datasets import make_gene_sets, make_shapes_xc, make_shapes_xy, make_swiss_roll


def rolled(u, v, turns=1.2):
    """Winds the u axis into a spiral without stretching it."""
    u = u - u.min()
    grid = np.linspace(1.5 * np.pi, (1.5 + 2 * turns) * np.pi, 4000)
    arc = (grid * np.sqrt(1 + grid**2) + np.arcsinh(grid)) / 2
    pitch = u.max() / (arc[-1] - arc[0])
    t = np.interp(u / pitch, arc - arc[0], grid)
    return np.c_[pitch * t * np.cos(t), v, pitch * t * np.sin(t)]


def s_curve(u, v):
    t = 3 * np.pi * (u - 0.5)
    return np.c_[np.sin(t), v, np.sign(t) * (np.cos(t) - 1)]


def waves(rng, Z, frequency=1.5, count=4):
    """An exact isometry: each factor winds along its own helices."""
    rates = frequency * rng.uniform(0.3, 1, (Z.shape[1], count))
    phases = Z[:, :, None] * rates
    return (np.stack([np.cos(phases), np.sin(phases)], 3) / rates[..., None]).reshape(
        len(Z), -1
    ) / count**0.5


def tuning(rng, Z, width=0.15, genes=40):
    U = (Z - Z.min(axis=0)) / np.ptp(Z, axis=0)
    return np.exp(-0.5 * ((U[..., None] - rng.random((Z.shape[1], genes))) / width) ** 2).reshape(
        len(Z), -1
    )


def noisy(rng, X, sigma, width=None):
    if width:
        X = X @ np.linalg.qr(rng.standard_normal((width, X.shape[1])))[0].T
    return X + sigma * rng.standard_normal(X.shape)


def with_outliers(rng, X, Z, share, spread):
    """The last rows are uniform in the data's box, widened by `spread`, and have no factors."""
    box = rng.uniform(-0.5, 0.5, (int(share * len(X)), X.shape[1])) * np.ptp(X, axis=0) * spread
    return np.r_[X, box + (X.max(axis=0) + X.min(axis=0)) / 2], Z


def on(draw, embed):
    def case(rng):
        Z = draw(rng)
        return embed(rng, Z), Z

    return case


def uniform(n, d=2):
    return lambda rng: rng.random((n, d))


def grid(*sides):
    return lambda rng: np.indices(sides).reshape(len(sides), -1).T / (np.array(sides) - 1)


def two_peaks(rng, n, gap):
    return rng.choice([-gap, gap], n) + rng.standard_normal(n)


def seed(rng):
    return int(rng.integers(2**31))


def angles(n, loops, others=0):
    return lambda rng: rng.random((n, loops + others)) * np.r_[[2 * np.pi] * loops, [1] * others]


def circle(angle, radius=1.0):
    return radius * np.c_[np.cos(angle), np.sin(angle)]


def doughnut(Z, big, small):
    return np.c_[circle(Z[:, 0]) * (big + small * np.cos(Z[:, [1]])), small * np.sin(Z[:, 1])]


def cycle_genes(rng, angle, genes=50):
    return np.exp(2 * (np.cos(angle[:, None] - 2 * np.pi * rng.random(genes)) - 1))


OPEN = {
    "S-curve": on(uniform(1500), lambda r, Z: noisy(r, s_curve(Z[:, 0], 2 * Z[:, 1]), 0.05)),
    "S-curve, 300 points": on(uniform(300), lambda r, Z: s_curve(Z[:, 0], 3 * Z[:, 1])),
    "roll, 600 points": lambda r: make_swiss_roll(600, random_state=seed(r)),
    "roll": lambda r: make_swiss_roll(2000, random_state=seed(r)),
    "roll, noise 0.6": lambda r: make_swiss_roll(3000, noise=0.6, random_state=seed(r)),
    "roll strip": lambda r: make_swiss_roll(2000, height=3, noise=0.1, random_state=seed(r)),
    "tall roll": lambda r: make_swiss_roll(3000, height=100, noise=0.1, random_state=seed(r)),
    "roll in 500 noisy columns": on(
        uniform(2000), lambda r, Z: noisy(r, rolled(80 * Z[:, 0], 25 * Z[:, 1]), 0.5, 500)
    ),
    "roll, outliers between layers": lambda r: with_outliers(
        r, *make_swiss_roll(2000, noise=0.1, random_state=seed(r)), 0.03, 1
    ),
    "roll, outliers around": lambda r: with_outliers(
        r, *make_swiss_roll(2000, noise=0.1, random_state=seed(r)), 0.05, 2
    ),
    "genes, outliers": lambda r: with_outliers(
        r, *make_gene_sets(2000, noise=0.1, random_state=seed(r)), 0.04, 1
    ),
    "roll, grid": on(grid(70, 20), lambda r, Z: rolled(60 * Z[:, 0], 20 * Z[:, 1])),
    "roll, uneven grid": on(grid(120, 12), lambda r, Z: rolled(60 * Z[:, 0], 25 * Z[:, 1])),
    "genes, grid of 3": on(grid(12, 11, 10), lambda r, Z: tuning(r, Z, 0.25)),
    "skewed roll": on(
        lambda r: r.beta(2, 5, (2000, 2)),
        lambda r, Z: noisy(r, rolled(90 * Z[:, 0], 30 * Z[:, 1]), 0.1),
    ),
    "exponential": on(
        lambda r: r.exponential(size=(2000, 2)), lambda r, Z: noisy(r, waves(r, Z * [1, 0.6]), 0.02)
    ),
    "log-normal": on(
        lambda r: r.lognormal(0, 0.6, (2000, 2)), lambda r, Z: noisy(r, waves(r, Z), 0.02)
    ),
    "Laplace": on(lambda r: r.laplace(size=(2000, 2)), lambda r, Z: noisy(r, waves(r, Z, 1), 0.02)),
    "Laplace roll": on(
        lambda r: r.laplace(size=(3000, 2)), lambda r, Z: rolled(2 * Z[:, 0], Z[:, 1], 0.8)
    ),
    "Student": on(lambda r: r.standard_t(3, (2500, 2)), lambda r, Z: waves(r, Z * [1, 0.7], 0.6)),
    "Student genes": on(
        lambda r: r.standard_t(5, (2000, 2)), lambda r, Z: noisy(r, tuning(r, Z, 0.1), 0.03)
    ),
    "two peaks": on(
        lambda r: np.c_[two_peaks(r, 2000, 2.5), 6 * r.random(2000)],
        lambda r, Z: noisy(r, waves(r, Z, 0.8), 0.05),
    ),
    "two peaks twice": on(
        lambda r: np.c_[two_peaks(r, 2000, 2), two_peaks(r, 2000, 2.8)],
        lambda r, Z: noisy(r, tuning(r, Z), 0.05),
    ),
    "unequal Gaussians": on(
        lambda r: r.standard_normal((2000, 2)), lambda r, Z: waves(r, Z * [2, 1], 0.8)
    ),
    "one Gaussian": on(
        lambda r: np.c_[r.standard_normal(2000), r.random(2000)],
        lambda r, Z: waves(r, Z * [1, 3.5]),
    ),
    "three mixed": on(
        lambda r: np.c_[r.random(3000), r.beta(2, 5, 3000), r.laplace(size=3000)],
        lambda r, Z: noisy(r, waves(r, Z * [5, 5, 0.5], 1), 0.03),
    ),
    "slab": on(
        uniform(3000, 3),
        lambda r, Z: noisy(r, np.c_[rolled(50 * Z[:, 0], 20 * Z[:, 1], 1), 8 * Z[:, 2]], 0.1),
    ),
    "genes, 4 factors": lambda r: make_gene_sets(
        3000, n_factors=4, noise=0.05, random_state=seed(r)
    ),
    "genes, 5 factors": lambda r: make_gene_sets(4000, n_factors=5, random_state=seed(r)),
    "genes, noise 0.4": lambda r: make_gene_sets(1500, noise=0.4, random_state=seed(r)),
    "genes, skewed and noisy": lambda r: make_gene_sets(
        2000, noise=0.15, skewed=True, random_state=seed(r)
    ),
    "genes, 3 skewed": lambda r: make_gene_sets(
        3000, n_factors=3, skewed=True, random_state=seed(r)
    ),
    "shapes-xy, small square": lambda r: make_shapes_xy(1500, side=0.2, random_state=seed(r)),
    "shapes-xc, thin": lambda r: make_shapes_xc(1600, side=0.25, travel=1, random_state=seed(r)),
    "shapes-xc": lambda r: make_shapes_xc(1600, random_state=seed(r)),
    "flat": on(uniform(1000), lambda r, Z: noisy(r, Z * [3, 1], 0.01, 10)),
    "pseudotime": lambda r: make_gene_sets(1000, n_factors=1, noise=0.2, random_state=seed(r)),
    "pseudotime, 100 cells": lambda r: make_gene_sets(
        100, n_factors=1, noise=0.1, random_state=seed(r)
    ),
    "helix": on(uniform(1500, 1), lambda r, Z: noisy(r, np.c_[circle(18 * Z[:, 0]), 3 * Z], 0.05)),
    "spiral": on(uniform(2000, 1), lambda r, Z: rolled(Z[:, 0], 0 * Z[:, 0], 2)),
    "nearly closed arc": on(uniform(800, 1), lambda r, Z: noisy(r, circle(5.6 * Z[:, 0]), 0.03)),
}

LOOPS = {  # name: (case, number of loops)
    "ring": (on(angles(800, 1), lambda r, Z: noisy(r, circle(Z[:, 0]), 0.1, 5)), 1),
    "ring, 60 points": (on(angles(60, 1), lambda r, Z: noisy(r, cycle_genes(r, Z[:, 0]), 0.02)), 1),
    "uneven ring": (
        on(lambda r: r.vonmises(0, 1, (1000, 1)), lambda r, Z: noisy(r, circle(Z[:, 0]), 0.05)),
        1,
    ),
    "trefoil": (on(angles(1500, 1), lambda r, Z: noisy(r, doughnut(Z * [2, 3], 2, 1), 0.08)), 1),
    "cell cycle": (on(angles(1000, 1), lambda r, Z: noisy(r, cycle_genes(r, Z[:, 0]), 0.3)), 1),
    "cylinder": (
        on(angles(2000, 1, 1), lambda r, Z: noisy(r, np.c_[circle(Z[:, 0]), 3 * Z[:, 1]], 0.08)),
        1,
    ),
    "band": (
        on(angles(2000, 1, 1), lambda r, Z: noisy(r, np.c_[circle(Z[:, 0]), 0.5 * Z[:, 1]], 0.02)),
        1,
    ),
    "pipe": (
        on(angles(2000, 1, 1), lambda r, Z: noisy(r, np.c_[circle(Z[:, 0]), 20 * Z[:, 1]], 0.05)),
        1,
    ),
    "cycle and program": (
        on(
            angles(2000, 1, 1),
            lambda r, Z: noisy(r, np.c_[cycle_genes(r, Z[:, 0]), tuning(r, Z[:, 1:])], 0.2),
        ),
        1,
    ),
    "cycle and two programs": (
        on(
            angles(3000, 1, 2),
            lambda r, Z: noisy(r, np.c_[cycle_genes(r, Z[:, 0]), tuning(r, Z[:, 1:], 0.25)], 0.05),
        ),
        1,
    ),
    "flat torus": (
        on(angles(2000, 2), lambda r, Z: noisy(r, np.c_[circle(Z[:, 0]), circle(Z[:, 1])], 0.1)),
        2,
    ),
    "thin flat torus": (
        on(
            angles(2500, 2),
            lambda r, Z: noisy(r, np.c_[circle(Z[:, 0], 4), circle(Z[:, 1])], 0.05, 20),
        ),
        2,
    ),
    "doughnut": (on(angles(2500, 2), lambda r, Z: noisy(r, doughnut(Z, 2, 1), 0.05)), 2),
    "thin doughnut": (on(angles(2000, 2), lambda r, Z: noisy(r, doughnut(Z, 3, 0.6), 0.05)), 2),
    "torus, grid": (
        on(
            lambda r: grid(36, 24)(r) * [35 / 36, 23 / 24] * 2 * np.pi,
            lambda r, Z: np.c_[circle(Z[:, 0]), circle(Z[:, 1])],
        ),
        2,
    ),
}


def sphere(rng, n, lowest):
    height = rng.uniform(lowest, 1, n)
    return np.c_[circle(2 * np.pi * rng.random(n)) * np.sqrt(1 - height**2)[:, None], height]


def graph_of(rng, height):
    x, y = rng.uniform(-1, 1, (2, 2000))
    return np.c_[x, y, height(x, y)]


def branches(rng, lengths, sigma):
    arm = rng.choice(len(lengths), 1500, p=np.array(lengths) / sum(lengths))
    return noisy(rng, np.diag(lengths)[arm] * rng.random((1500, 1)), sigma, 20)


def within(rng, keep):
    Z = rng.random((8000, 2))
    Z = Z[keep(*Z.T)][:2000]
    return rolled(40 * Z[:, 0], 25 * Z[:, 1], 1)


def copula(rng, correlation):
    return stats.norm.cdf(
        rng.multivariate_normal([0, 0], [[1, correlation], [correlation, 1]], 2000)
    )


def globe_patch(rng):
    longitude, latitude = rng.uniform(-1, 1, (2, 2000))
    return np.c_[circle(1.3 * longitude) * np.cos(latitude)[:, None], np.sin(latitude)]


UNANSWERABLE = {  # name: (function of a generator that gives X, the number of factors asked for)
    "noise": (lambda r: r.standard_normal((1000, 30)), 2),
    "uniform noise": (lambda r: r.random((1500, 5)), 2),
    "noise, one factor": (lambda r: r.standard_normal((500, 3)), 1),
    "sphere": (lambda r: sphere(r, 2000, -1), 2),
    "hemisphere": (lambda r: sphere(r, 2000, 0), 2),
    "patch of a globe": (globe_patch, 2),
    "bowl": (lambda r: graph_of(r, lambda x, y: x**2 + y**2), 2),
    "saddle": (lambda r: graph_of(r, lambda x, y: x**2 - y**2), 2),
    "bump": (lambda r: graph_of(r, lambda x, y: np.exp(-4 * (x**2 + y**2))), 2),
    "fork": (lambda r: branches(r, [1, 1, 1], 0.02), 1),
    "twig": (lambda r: branches(r, [1, 1, 0.35], 0.02), 1),
    "noisy fork": (lambda r: branches(r, [1, 1, 1], 0.07), 1),
    "noisy twig": (lambda r: branches(r, [1, 1, 0.4], 0.05), 1),
    "fork, two factors": (lambda r: branches(r, [1, 1, 1], 0.03), 2),
    "cross": (
        lambda r: noisy(r, np.eye(2)[r.integers(2, size=1500)] * r.uniform(-1, 1, (1500, 1)), 0.03),
        2,
    ),
    "triangle": (lambda r: within(r, lambda u, v: v < u), 2),
    "disc": (lambda r: within(r, lambda u, v: np.hypot(u - 0.5, v - 0.5) < 0.5), 2),
    "L-shape": (lambda r: within(r, lambda u, v: (u < 0.6) | (v < 0.6)), 2),
    "hole": (lambda r: within(r, lambda u, v: np.hypot(u - 0.5, v - 0.5) > 0.22), 2),
    "trapezoid": (lambda r: within(r, lambda u, v: v < 0.5 + 0.5 * u), 2),
    "parallelogram": (lambda r: within(r, lambda u, v: abs(v - 0.25 - 0.5 * u) < 0.25), 2),
    "banana": (lambda r: within(r, lambda u, v: abs(v - 0.25 - 2 * (u - 0.5) ** 2) < 0.25), 2),
    "correlated": (lambda r: noisy(r, tuning(r, copula(r, 0.5)), 0.05), 2),
    "strongly correlated": (lambda r: noisy(r, tuning(r, copula(r, 0.8)), 0.05), 2),
    "equal Gaussians": (lambda r: waves(r, r.standard_normal((2000, 2)), 1), 2),
    "equal Gaussians, 300 points": (lambda r: noisy(r, r.standard_normal((300, 2)), 0.01, 5), 2),
    "equal Gaussians, rolled": (lambda r: rolled(*r.standard_normal((2, 2000)), 0.7), 2),
    "two Gaussians of three": (
        lambda r: waves(r, np.c_[r.standard_normal((3000, 2)), 4 * r.random(3000)], 0.7),
        3,
    ),
    "three factors as two": (
        lambda r: make_gene_sets(2000, n_factors=3, random_state=seed(r))[0],
        2,
    ),
    "slab as two": (lambda r: r.random((2000, 3)) * [4, 2, 1], 2),
    "roll as one": (lambda r: make_swiss_roll(2000, random_state=seed(r))[0], 1),
    "roll as three": (lambda r: make_swiss_roll(2000, noise=0.1, random_state=seed(r))[0], 3),
    "two factors as three": (lambda r: make_gene_sets(2000, noise=0.1, random_state=seed(r))[0], 3),
    "noisy plane as three": (lambda r: noisy(r, r.random((2000, 2)), 0.02, 3), 3),
    "curve as two": (
        lambda r: make_gene_sets(1000, n_factors=1, noise=0.1, random_state=seed(r))[0],
        2,
    ),
    "ring as two": (lambda r: noisy(r, circle(2 * np.pi * r.random(1000)), 0.05, 3), 2),
}
