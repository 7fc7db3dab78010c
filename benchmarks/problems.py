"""Random problems of known answer, on which the verdict is calibrated.

A problem is some factors, a map from them to columns, and a blemish. Many are meant to be too hard:
a limit can only be set between right fits and wrong ones.
"""

from typing import NamedTuple

import numpy as np
from scipy import stats
from scipy.optimize import linear_sum_assignment

from development_cases import circle, noisy, rolled, tuning, two_peaks, waves
from isofactor.metrics import mcc


class Problem(NamedTuple):
    name: str
    X: np.ndarray
    Z: np.ndarray
    n_angles: int = 0  # The leading columns of Z.
    # "fair" if a right fit deserves trust; "void" if no fit does; "odd" if either verdict will do.
    standing: str = "fair"

    def scores(self, model):
        """Of each found factor, against the true one that it is matched with."""
        table = [
            [
                mcc(found[:, None], true[:, None], "spearman", periodic=[j < self.n_angles])
                for j, true in enumerate(self.Z.T)
            ]
            for found in model.embedding_.T
        ]
        scores = np.zeros(len(table))
        rows, columns = linear_sum_assignment(table, maximize=True)
        scores[rows] = np.array(table)[rows, columns]
        return scores


LAWS = {
    "uniform": lambda rng, n: rng.random(n),
    "beta": lambda rng, n: rng.beta(rng.uniform(1, 2.5), 6, n),
    "two peaks": lambda rng, n: two_peaks(rng, n, rng.uniform(1.5, 2.5)),
    "Student": lambda rng, n: rng.standard_t(rng.uniform(3, 6), n),
    "bell": lambda rng, n: rng.random((rng.integers(2, 5), n)).sum(axis=0),
}


def standard(rng, Z):
    return stats.zscore(Z) * rng.uniform(0.6, 1.4, Z.shape[1])


def helices(rng, Z):
    return np.hstack([rng.uniform(0.1, 0.7) * Z, waves(rng, Z, rng.uniform(1, 3))])


def network(rng, Z, gain, depth):
    for width in rng.integers(12, 80, depth):
        Z = np.tanh(
            gain * Z @ rng.normal(0, Z.shape[1] ** -0.5, (Z.shape[1], width))
            + rng.uniform(-0.8, 0.8, width)
        )
    return Z


MAPS = {
    "helices": helices,
    "tuning": lambda rng, Z: tuning(rng, Z, rng.uniform(0.12, 0.25), 25),
    "linear": lambda rng, Z: Z @ rng.normal(size=(Z.shape[1], Z.shape[1] + rng.integers(12))),
    "roll": lambda rng, Z: np.c_[rolled(4 * Z[:, 0], Z[:, 1], rng.uniform(0.7, 2)), Z[:, 2:]],
    "mild network": lambda rng, Z: network(rng, Z, rng.uniform(0.4, 1), 1),
    "strong network": lambda rng, Z: network(rng, Z, rng.uniform(1.1, 2), rng.integers(2, 4)),
}


def white(rng, X, level):
    return X + level * X.var(axis=0).mean() ** 0.5 * rng.standard_normal(X.shape)


BLEMISHES = {
    "clean": lambda rng, X: X,
    "noise": lambda rng, X: white(rng, X, rng.uniform(0.05, 0.6)),
    "heavy noise": lambda rng, X: white(rng, X, rng.uniform(0.6, 2)),
    "uneven noise": lambda rng, X: white(
        rng, X, rng.random() * stats.rankdata(X[:, :1], axis=0) / len(X)
    ),
    "counts": lambda rng, X: rng.poisson(10 ** rng.uniform(0, 2) * (X - X.min()) / np.ptp(X)),
    "gain": lambda rng, X: X * rng.lognormal(0, rng.uniform(0.03, 0.4), (len(X), 1)),
    "units": lambda rng, X: X * 10 ** rng.uniform(0, rng.uniform(0.5, 3), X.shape[1]),
    "idle columns": lambda rng, X: np.c_[
        X,
        X.std(axis=0).mean() * rng.normal(0, rng.uniform(0.3, 1.2), (len(X), rng.integers(2, 60))),
    ],
    "batches": lambda rng, X: (
        X
        + white(rng, X, rng.uniform(0.1, 1))[:3][labels := rng.integers(3, size=len(X))]
        - X[:3][labels]
    ),
}


def pick(rng, table, *names):
    name = rng.choice(names or list(table))
    return str(name), table[name]


def sheet(rng, n, maps=(), blemishes=("clean",), sizes=(2, 4), laws=()):
    (law, draw), (bend, embed) = pick(rng, LAWS, *laws), pick(rng, MAPS, *maps)
    blemish, spoil = pick(rng, BLEMISHES, *blemishes)
    Z = standard(rng, np.column_stack([draw(rng, n) for _ in range(rng.integers(*sizes))]))
    return Problem(f"{law}, {bend}, {blemish}", spoil(rng, embed(rng, Z)), Z)


def loops(rng, n):
    count, (blemish, spoil) = rng.integers(1, 3), pick(rng, BLEMISHES, "clean", "noise", "noise")
    angles = rng.vonmises(0, rng.choice([0, 0, 1.5]), (n, count))
    lines = rng.uniform(-1.5, 1.5, (n, rng.integers(4 - count)))
    rings = [circle(own, rng.uniform(0.5, 1.5)) for own in angles.T]
    X = np.hstack([*rings, *([helices(rng, lines)] if lines.size else [])])
    return Problem(
        f"loops, {blemish}", spoil(rng, noisy(rng, X, 0, 40)), np.c_[angles, lines], count
    )


def entangled(rng, n):
    Z, strength, kind = rng.uniform(-1.7, 1.7, (n, 2)), rng.uniform(0.25, 0.9), rng.integers(3)
    if kind == 0:
        Z[:, 1] += strength * Z[:, 0]
    elif kind == 1:
        Z[:, 1] *= 1 + strength * Z[:, 0] / 2
    else:
        Z = 3.4 * stats.norm.cdf(
            rng.multivariate_normal([0, 0], strength + (1 - strength) * np.eye(2), n)
        )
    return Problem(f"dependent {kind}", helices(rng, Z), Z, standing="odd")


def branching(rng, n):
    age, across = 2 * rng.random(n), rng.random((n, rng.integers(2)))
    arms = np.eye(3)[rng.integers(rng.integers(2, 4), size=n)] * np.maximum(age - 1, 0)[:, None]
    X = noisy(rng, np.c_[np.minimum(age, 1), arms, across], 0.02, 12)
    return Problem("branches", X, np.c_[age, across], standing="odd")


def folded(rng, n):
    """The first factor goes out and comes back; only a faint column tells the two ways apart."""
    Z, gap = rng.uniform(-1.7, 1.7, (n, rng.integers(1, 3))), 10 ** rng.uniform(-1.3, -0.4)
    X = np.c_[helices(rng, np.c_[2 * np.abs(Z[:, 0]), Z[:, 1:]]), gap * np.tanh(4 * Z[:, 0])]
    return Problem("folded", noisy(rng, X, 0, 30), Z)


def round_cloud(rng, n):
    """It looks the same at every angle."""
    Z, kind = rng.standard_normal((n, 2)), rng.integers(3)
    radii = np.linalg.norm(Z, axis=1, keepdims=True)
    Z *= (1, 2 * np.sqrt(rng.random((n, 1))) / radii, rng.lognormal(0, 0.3, (n, 1)))[kind]
    return Problem(f"round {kind}", helices(rng, Z), Z, standing="void")


def shapeless(rng, n):
    X = rng.standard_normal((n, rng.choice([3, 3, 8, 60])))
    if is_sphere := X.shape[1] == 3 and rng.random() < 0.5:
        X /= np.linalg.norm(X, axis=1, keepdims=True)
    return Problem("sphere" if is_sphere else "noise", X, rng.random((n, 2)), standing="void")


def lopsided(rng, n):
    """One factor is far shorter than the others, or has a few levels; or some rows are wild."""
    Z, kind = rng.uniform(-2, 2, (n, rng.integers(2, 4))), rng.choice(["short", "levels", "wild"])
    if kind == "short":
        Z[:, 0] *= 10 ** rng.uniform(-1.3, -0.5)
    elif kind == "levels":
        Z[:, 0] = np.round(Z[:, 0] * (fineness := rng.uniform(1.2, 4))) / fineness
    X, is_wild = helices(rng, Z), (rng.random((n, 1)) < 0.03) & (kind == "wild")
    return Problem(str(kind), white(rng, X, is_wild * 10 ** rng.uniform(0, 1.5)), Z)


ISOMETRIC = ("helices", "helices", "tuning", "roll")
KINDS = (
    lambda rng, n: sheet(rng, n, ISOMETRIC),
    lambda rng, n: sheet(rng, n, ISOMETRIC[:3], BLEMISHES, laws=["uniform"]),
    lambda rng, n: sheet(rng, n, ["mild network"], laws=["uniform", "uniform", "beta"]),
    loops,
    lambda rng, n: sheet(rng, n, ["helices", "tuning"], ["clean", "noise"], (1, 2)),
    lambda rng, n: sheet(rng, n, ["strong network"], laws=["uniform"]),
    lambda rng, n: sheet(rng, n, ISOMETRIC, BLEMISHES),
    entangled,
    lambda rng, n: sheet(rng, n, ["linear", "helices"], ["clean", "noise"], (2, 8)),
    lambda rng, n: sheet(rng, n, ISOMETRIC[:3], ["noise", "heavy noise", "counts"]),
    folded,
    lopsided,
    lambda rng, n: sheet(rng, n, ["helices"], laws=["bell", "Student"]),
    lambda rng, n: (round_cloud, round_cloud, shapeless, branching)[rng.integers(4)](rng, n),
)


def draw(seed):
    """Consecutive seeds take the kinds in turn."""
    rng = np.random.default_rng([17, seed])
    problem = KINDS[seed % len(KINDS)](rng, int(rng.integers(400, 2500)))
    X = problem.X if problem.X.dtype.kind == "i" else white(rng, problem.X, 0.01)
    return problem._replace(X=X)
