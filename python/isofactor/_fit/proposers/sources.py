"""Linear sources, grouped into independent subspaces (Cardoso 1998).

After ICA the sources of one subspace stay dependent, and those of different subspaces do not. So
the number of groups comes from the data.
"""

from dataclasses import dataclass

import numpy as np
from scipy.cluster.hierarchy import fcluster, linkage
from scipy.spatial.distance import squareform

from ..._mapping.additive import Additive
from ..._mapping.kinds import Kinds
from ..._numerics.fixed_point import entropies, fixed_point
from ..._numerics.unmixing import MOST_SOURCES_BY_PAIRS, rotation
from ..._statistics.independence import DEGREE, ties
from ..._statistics.ranks import ranks
from ..._util.types import Floats, Ints
from .signal import KNOTS, Signal

# Of each of ICA's two passes over many axes. Sources within a subspace never settle.
_STEPS = 40
# Noise, in standard deviations, without which a trace of another source orders a level's rows.
_DITHER = 0.2
# The mean tie that joins two groups, and the share of a source that makes it follow a factor.
_TIE, _ECHO = 0.03, 0.1
# A lone source is noise below this negentropy times rows. ICA finds more among more of them.
_GAUSSIAN, _GAUSSIAN_PER_SOURCE = 6, 1.5


@dataclass(frozen=True)
class Sources:
    unmixing: Floats  # From the signal's scores.
    values: Floats  # White.
    strengths: Floats  # The variance that each has in the data.
    functions: Floats
    groups: list[Ints]  # Strongest first, and without those that are noise.
    gaussian: Ints  # The lone sources that were taken for noise.

    @classmethod
    def of(cls, signal: Signal, seed: int, threads: int) -> "Sources":
        spreads = signal.spreads
        turn = _rotation(white := signal.scores / spreads, seed, threads)
        values, strengths = white @ turn, spreads**2 @ turn**2
        functions = _functions(values, Kinds.all_open(len(turn)), stream=2)
        groups = _linked(ties(functions, functions) + _triple_ties(values), _least_tie(len(values)))
        lone = np.array([group[0] for group in groups if len(group) == 1], int)
        negentropies = -len(white) * entropies(white, turn, threads)[lone]
        noise = lone[negentropies < _GAUSSIAN + _GAUSSIAN_PER_SOURCE * len(lone)]
        groups = sorted((g for g in groups if g[0] not in noise), key=lambda g: -strengths[g].sum())
        return cls(turn / spreads[:, None], values, strengths, functions, groups, noise)

    def following(self, factors: Floats, kinds: Kinds) -> Floats:
        """Above 1 for each source that depends on a factor. Splines see wiggles that ties miss."""
        n = len(factors)
        tie = ties(_functions(factors, kinds, stream=1), self.functions).max(axis=0)
        explained = 1 - Additive.fit(factors, kinds, self.values, KNOTS)[1].var(axis=0)
        return np.maximum(tie / _least_tie(n), explained / (_ECHO + 2 * KNOTS * len(kinds) / n))


def _rotation(white: Floats, seed: int, threads: int) -> Floats:
    if white.shape[1] <= MOST_SOURCES_BY_PAIRS:
        return rotation(white, "entropy", seed, threads)
    turn: Floats = np.eye(white.shape[1])
    for coarse in (True, False):
        turn = fixed_point(white, turn, threads, coarse=coarse, most_steps=_STEPS)
    return turn


def _functions(columns: Floats, kinds: Kinds, stream: int) -> Floats:
    """Two sets that are compared need different streams of dither."""
    dither = np.random.default_rng(stream).standard_normal(columns.shape) * ~kinds.periodic
    R = ranks(columns + _DITHER * dither * columns.std(axis=0))
    each = (kind.modes(own, DEGREE) for kind, own in zip(kinds, R.T, strict=True))
    return np.hstack(list(each), dtype=np.float32)


def _least_tie(n: int) -> float:
    """By chance, n times a tie is chi-squared. This adds four of its standard deviations."""
    return float(_TIE + 4 * np.sqrt(2) * DEGREE / n)


def _triple_ties(white: Floats) -> Floats:
    """Four levels unmix into two bits and their product, of which any two are independent."""
    bits = np.flatnonzero((white**4).mean(axis=0) < 2)
    found, own = np.zeros((white.shape[1],) * 2), white[:, bits]
    for at, third in enumerate(own.T):
        squared = ((own.T * third) @ own / len(own)) ** 2
        squared[at] = squared[:, at] = 0
        found[np.ix_(bits, bits)] += np.where(squared > 2 * _ECHO, squared, 0)
    return found


def _linked(tie: Floats, least: float) -> list[Ints]:
    """Average linkage, since one chance tie must not join two groups."""
    if len(tie) == 1:
        return [np.arange(1)]
    tree = linkage(squareform(tie.max() - tie, checks=False), "average")
    labels = fcluster(tree, tie.max() - least, "distance")
    return [np.flatnonzero(labels == label) for label in np.unique(labels)]
