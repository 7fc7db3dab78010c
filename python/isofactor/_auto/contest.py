"""Scores candidate factors of one graph against each other."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, replace
from functools import partial
from typing import Generic, NamedTuple, TypeVar

import numpy as np
from scipy.optimize import linear_sum_assignment

from .._graph.neighbor_graph import NeighborGraph
from .._mapping.kinds import Kinds
from .._numerics.unmixing import rotation, whiten
from .._util import _core
from .._util.tasks import in_order
from .._util.types import Floats, Ints
from . import settings
from .request import Request
from .sampling import side_by_side
from .statistics.ranks import ranks
from .statistics.scoring import gradient_products, score

_Found = TypeVar("_Found")


@dataclass(frozen=True, eq=False)
class Candidate:
    method: str
    n_neighbors: int | None
    variant: str
    factors: Floats
    kinds: Kinds
    ranks: Floats
    score: float
    folds: bool = False  # Known to, and penalised for it.

    def match(self, other: "Candidate") -> tuple[Ints, Floats]:
        """The other's open factor that goes with each of these, and their rank correlations."""
        own, theirs = self.ranks[:, self.kinds.open] - 0.5, other.ranks[:, other.kinds.open] - 0.5
        lengths = np.sqrt(np.outer((own**2).sum(axis=0), (theirs**2).sum(axis=0)))
        correlations = own.T @ theirs / np.maximum(lengths, 1e-300)
        rows, columns = linear_sum_assignment(np.abs(correlations), maximize=True)
        return other.kinds.open[columns], correlations[rows, columns]


@dataclass(frozen=True)
class Entry(Generic[_Found]):
    """The work of one method at one k, which depends on no other's."""

    method: str
    n_neighbors: int | None
    find: Callable[[], _Found]


class Failure(NamedTuple):
    method: str
    n_neighbors: int | None
    error: _core.ConvergenceError


class Contest:
    def __init__(self, graph: NeighborGraph, request: Request) -> None:
        self.graph, self.request = graph, request
        self.candidates: list[Candidate] = []  # Best first.
        self.failures: list[Failure] = []
        self.for_entries, self._at_once = side_by_side(graph)

    @property
    def winner(self) -> Candidate:
        return self.candidates[0]

    def unmixed(self, method: str, k: int | None, variant: str, embedding: Floats) -> Candidate:
        """An embedding after ICA. Like `scored`, it changes nothing, so any thread may call it."""
        white, request = whiten(embedding), self.request
        gradients = gradient_products(white, self.graph.indices)
        turn = rotation(white, request.ica, request.seed, self.for_entries.threads, gradients)
        return self.scored(method, k, variant, white @ turn)

    def scored(
        self, method: str, k: int | None, variant: str, factors: Floats, n_angles: int = 0
    ) -> Candidate:
        """The angles come first among the factors."""
        R, kinds = ranks(factors), Kinds.leading_angles(n_angles, self.request.d)
        bonus = settings.CLOSED_CURVE_BONUS * (self.request.d == n_angles == 1)
        total = score(R, kinds, self.graph.indices) - bonus
        return Candidate(method, k, variant, factors, kinds, R, float(total))

    def enter(
        self, method: str, k: int | None, variant: str, factors: Floats, n_angles: int = 0
    ) -> None:
        self.add(self.scored(method, k, variant, factors, n_angles))

    def run(self, entries: Sequence[Entry[_Found]]) -> Iterator[_Found]:
        """What each entry finds, in order. Later ones are at work while a result is used."""

        def attempt(entry: Entry[_Found]) -> _Found | _core.ConvergenceError:
            try:
                return entry.find()
            except _core.ConvergenceError as error:
                return error

        tasks = [partial(attempt, entry) for entry in entries]
        results = in_order(tasks, self._at_once, dearest_last=True)
        for entry in entries:
            method, k = entry.method, entry.n_neighbors
            self.request.progress(method if k is None else f"{method}, k={k}")
            if isinstance(found := next(results), _core.ConvergenceError):
                self.failures.append(Failure(method, k, found))
            else:
                yield found
        next(results, None)  # Lets the threads end.

    def add(self, candidate: Candidate) -> None:
        self.candidates.append(candidate)
        self.candidates.sort(key=lambda each: (not self.admits(each), each.score))

    def admits(self, candidate: Candidate) -> bool:
        """Others stay as starts for later ones, and as a last resort."""
        return self.request.n_angles in (None, candidate.kinds.n_angles)

    def rivals(self) -> list[Candidate]:
        """The others with as many loops as the winner."""
        return [each for each in self.candidates[1:] if each.kinds == self.winner.kinds]

    def near_ties(self) -> list[Candidate]:
        """The winner and its close rivals, but for those that are known to fold."""
        limit = self.winner.score + settings.NEAR_TIE
        return [c for c in (self.winner, *self.rivals()) if c.score < limit and not c.folds]

    def penalise_fold(self, candidate: Candidate) -> None:
        self.candidates.remove(candidate)
        self.add(replace(candidate, score=candidate.score + settings.FOLD_PENALTY, folds=True))

    def blend(self) -> Floats:
        """The winner's factors, with their ranks averaged with those of close rivals that agree.

        The score cannot order near ties, and different methods err in different places.
        """
        winner, open_ = self.winner, self.winner.kinds.open
        if len(open_) == 0:
            return winner.factors
        total = winner.ranks[:, open_] - 0.5
        for rival in self.rivals():
            columns, correlations = winner.match(rival)
            if np.abs(correlations).min() > settings.SAME_FACTOR:
                weight = np.exp((winner.score - rival.score) / settings.BLEND_SCALE)
                total += weight * np.sign(correlations) * (rival.ranks[:, columns] - 0.5)
        values, blended = np.sort(winner.factors[:, open_], axis=0), winner.factors.copy()
        blended[:, open_] = np.take_along_axis(values, total.argsort(axis=0).argsort(axis=0), 0)
        return blended

    def agreement(self) -> float | None:
        """How well the worst open factor is confirmed by the closest embedding of another kind."""
        winner = self.winner
        own = (winner.method, winner.n_neighbors)
        others = [each for each in self.rivals() if (each.method, each.n_neighbors) != own]
        if not others or len(winner.kinds.open) == 0:
            return None
        return max(float(np.abs(winner.match(other)[1]).min()) for other in others)
