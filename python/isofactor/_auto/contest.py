"""Scores candidate factors of one graph against each other."""

from dataclasses import dataclass, replace

import numpy as np
from scipy.optimize import linear_sum_assignment

from .._graph.neighbor_graph import NeighborGraph
from .._numerics.unmixing import rotation, whiten
from .._util.types import Bools, Floats, Ints
from .statistics.ranks import ranks
from .statistics.scoring import close_steps, score

# A loop is entered only once it is known to close, and the score hardly feels one cut in a curve.
_CLOSED_CURVE_BONUS = 0.2
# A rival this far behind, in nats, has 1/e of the winner's weight in the blend.
_BLEND_SCALE = 0.12
_SAME_FACTOR = 0.8
_NEAR_TIE = 0.5
_FOLD_PENALTY = 1.0  # Enough to put a near tie out of the blend.


@dataclass(frozen=True, eq=False)
class Candidate:
    method: str
    n_neighbors: int | None
    variant: str
    factors: Floats
    periodic: Bools
    ranks: Floats
    score: float
    folds: bool = False  # Known to, and penalised for it.

    def match(self, other: "Candidate") -> tuple[Ints, Floats]:
        """The other's open factor that goes with each of these, and their rank correlations."""
        own, theirs = self.ranks[:, ~self.periodic] - 0.5, other.ranks[:, ~other.periodic] - 0.5
        correlations = own.T @ theirs / (own[:, :1] ** 2).sum()
        rows, columns = linear_sum_assignment(np.abs(correlations), maximize=True)
        return np.flatnonzero(~other.periodic)[columns], correlations[rows, columns]


class Contest:
    def __init__(self, graph: NeighborGraph, d: int, ica: str, seed: int) -> None:
        self.graph, self.d, self.ica, self.seed = graph, d, ica, seed
        self.entries: list[Candidate] = []  # Best first.

    @property
    def winner(self) -> Candidate:
        return self.entries[0]

    def unmix(self, method: str, k: int | None, variant: str, embedding: Floats) -> None:
        """Enters an embedding, after ICA."""
        white = whiten(embedding)
        steps = close_steps(white, self.graph.indices)
        turn = rotation(white, self.ica, self.seed, self.graph.threads, steps.T @ steps)
        self.enter(method, k, variant, white @ turn, np.zeros(self.d, bool))

    def enter(
        self, method: str, k: int | None, variant: str, factors: Floats, periodic: Bools
    ) -> None:
        R = ranks(factors)
        total = score(R, periodic, self.graph.indices) - _CLOSED_CURVE_BONUS * (
            self.d == 1 and periodic[0]
        )
        self._add(Candidate(method, k, variant, factors, periodic, R, float(total)))

    def _add(self, entry: Candidate) -> None:
        self.entries.append(entry)
        self.entries.sort(key=lambda each: each.score)

    def rivals(self) -> list[Candidate]:
        """The others with as many loops as the winner."""
        return [e for e in self.entries[1:] if e.periodic.sum() == self.winner.periodic.sum()]

    def near_ties(self) -> list[Candidate]:
        """The winner and its close rivals, but for those that are known to fold."""
        limit = self.winner.score + _NEAR_TIE
        return [e for e in (self.winner, *self.rivals()) if e.score < limit and not e.folds]

    def penalise_fold(self, entry: Candidate) -> None:
        self.entries.remove(entry)
        self._add(replace(entry, score=entry.score + _FOLD_PENALTY, folds=True))

    def blend(self) -> Floats:
        """The winner's factors, with their ranks averaged with those of close rivals that agree.

        The score cannot order near ties, and different methods err in different places.
        """
        winner = self.winner
        if winner.periodic.all():
            return winner.factors
        total = winner.ranks[:, ~winner.periodic] - 0.5
        for rival in self.rivals():
            columns, correlations = winner.match(rival)
            if np.abs(correlations).min() > _SAME_FACTOR:
                weight = np.exp((winner.score - rival.score) / _BLEND_SCALE)
                total += weight * np.sign(correlations) * (rival.ranks[:, columns] - 0.5)
        values = np.sort(winner.factors[:, ~winner.periodic], axis=0)
        blended = winner.factors.copy()
        blended[:, ~winner.periodic] = np.take_along_axis(
            values, total.argsort(axis=0).argsort(axis=0), axis=0
        )
        return blended

    def agreement(self) -> float | None:
        """How well the worst open factor is confirmed by the closest embedding of another kind."""
        winner = self.winner
        others = [
            e
            for e in self.rivals()
            if (e.method, e.n_neighbors) != (winner.method, winner.n_neighbors)
        ]
        if not others or winner.periodic.all():
            return None
        return max(float(np.abs(winner.match(other)[1]).min()) for other in others)
