"""Independent subspace analysis: ICA, and then groups of the sources that still depend on each
other (Cardoso 1998). The number of groups comes from the data.
"""

from dataclasses import dataclass

import numpy as np
from scipy.cluster.hierarchy import fcluster, linkage
from scipy.spatial.distance import squareform

from ..._mapping.kinds import Kinds
from ..._numerics.fixed_point import entropies, fixed_point
from ..._numerics.unmixing import MOST_SOURCES_BY_PAIRS, rotation
from ..._util.types import Floats, Ints
from .. import settings
from ..statistics.ties import dithered, has_levels, least_tie, stacked_modes, ties, triple_ties
from .signal import Signal, unexplained


@dataclass(frozen=True)
class Sources:
    unmixing: Floats  # From the signal's scores.
    values: Floats  # White.
    modes: Floats
    strengths: Floats  # Each source's variance in the data.
    groups: list[Ints]  # Strongest first, and without those that are noise.
    gaussian: Ints  # The lone sources that were taken for noise because they are Gaussian.

    @classmethod
    def of(cls, signal: Signal, seed: int, threads: int) -> "Sources":
        turn = _rotation(signal.scores / signal.spreads, seed, threads)
        return cls._turned(signal, turn, threads)

    def unmixed_again(self, signal: Signal, chosen: Ints, seed: int, threads: int) -> "Sources":
        """These sources from a random start, since ICA can stop with two subspaces entangled."""
        start = np.linalg.qr(np.random.default_rng(seed).normal(size=(len(chosen),) * 2))[0]
        turn = self.unmixing * signal.spreads[:, None]
        turn[:, chosen] = (
            turn[:, chosen] @ start @ _rotation(self.values[:, chosen] @ start, seed, threads)
        )
        return self._turned(signal, turn, threads)

    @classmethod
    def _turned(cls, signal: Signal, turn: Floats, threads: int) -> "Sources":
        spreads = signal.spreads
        white = signal.scores / spreads
        values, unmixing, strengths = white @ turn, turn / spreads[:, None], spreads**2 @ turn**2
        modes = stacked_modes(values, stream=2)
        groups = _groups(values, modes)

        lone = np.array([group[0] for group in groups if len(group) == 1], int)
        negentropies = -len(white) * entropies(white, turn, threads)[lone]
        by_chance = settings.GAUSSIAN + settings.GAUSSIAN_PER_SOURCE * len(lone)
        gaussian = noise = lone[negentropies < by_chance]
        if len(lone) < len(groups):
            spiky = (values[:, lone] ** 4).mean(axis=0) > settings.SPIKY
            # From the unmixing, since chance correlations with strong sources swell the strengths.
            level = np.log((unmixing[:, lone] ** 2).sum(axis=0))
            matched = (np.abs(level - level[:, None]) < np.log(settings.ALIKE)).sum(axis=1) > 1
            faint = strengths[lone] < settings.FAINT * strengths.sum()
            noise = np.union1d(noise, lone[faint & (spiky | matched)])
        groups = sorted((g for g in groups if g[0] not in noise), key=lambda g: -strengths[g].sum())
        return cls(unmixing, values, modes, strengths, groups, gaussian)

    def gaussian_variances(self, signal: Signal) -> Floats:
        """Along the principal axes of their span, since ICA turns them arbitrarily."""
        mixing = self.unmixing[:, self.gaussian].T * signal.spreads**2
        return np.linalg.eigvalsh(mixing @ mixing.T)

    def has_one_strong_gaussian(self, signal: Signal) -> bool:
        """Noise has many like directions, so that one is more likely a factor."""
        others = self.strengths[np.hstack(self.groups)].sum()
        return bool((self.gaussian_variances(signal) > settings.FAINT * others).sum() == 1)

    def following(self, factors: Floats, kinds: Kinds) -> Floats:
        """Above 1 for each source that depends on a factor. Splines see wiggles that modes miss."""
        n = len(factors)
        tie = ties(stacked_modes(factors, kinds), self.modes).max(axis=0)
        blurred = dithered(factors, has_levels(factors) & ~kinds.periodic, stream=1)
        explained = 1 - unexplained(blurred, kinds, self.values).var(axis=0)
        least = settings.ECHO + 2 * settings.KNOTS * len(kinds) / n
        return np.maximum(tie / least_tie(n), explained / least)

    def has_a_group_beyond(self, factors: Floats, kinds: Kinds) -> bool:
        following = self.following(factors, kinds)
        return any(following[group].mean() <= 1 for group in self.groups)


def _rotation(white: Floats, seed: int, threads: int) -> Floats:
    if white.shape[1] <= MOST_SOURCES_BY_PAIRS:
        return rotation(white, "entropy", seed, threads)
    turn: Floats = np.eye(white.shape[1])
    for coarse in (True, False):
        turn = fixed_point(white, turn, threads, coarse=coarse, most_steps=settings.SOURCE_STEPS)
    return turn


def _groups(values: Floats, modes: Floats) -> list[Ints]:
    tie, least = ties(modes, modes), least_tie(len(values))
    groups = _linked(tie, least)
    small = np.array([source for group in groups if len(group) <= 2 for source in group], int)
    if not 3 <= len(small) <= settings.MOST_IN_TRIPLES:
        return groups
    tie[np.ix_(small, small)] += triple_ties(values[:, small])
    return _linked(tie, least)


def _linked(tie: Floats, least: float) -> list[Ints]:
    """Average linkage, since one chance tie must not join two groups."""
    if len(tie) == 1:
        return [np.arange(1)]
    tree = linkage(squareform(tie.max() - tie, checks=False), "average")
    labels = fcluster(tree, tie.max() - least, "distance")
    return [np.flatnonzero(labels == label) for label in np.unique(labels)]
