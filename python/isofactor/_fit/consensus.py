"""The weighted mean of the candidates that agree with the most central one."""

from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np
from scipy.optimize import linear_sum_assignment
from scipy.special import softmax

from .._mapping.kinds import Kinds
from .._statistics.ranks import coded, correlations, ranks
from .._util.types import Bools, Floats, Ints
from .candidate import Candidate
from .frame import Frame
from .score import sharpness, total

# Only so many of the best have a say, which spares the others' comparison.
_VOTERS, _WITNESSES = 24, 4
# A factor's say in the mean is its weight times this power of its correlation with the centre's.
_POWER = 4
# Subspaces have the better map, so they are the centre if they come this close to being so.
_CLOSE = 0.003


@dataclass(frozen=True, eq=False)
class Entry:
    """A candidate on the pool's rows."""

    candidate: Candidate
    ranks: Floats
    code: Floats
    terms: dict[str, float]

    @cached_property
    def score(self) -> float:
        return total(self.terms)

    def matched(self, other: "Entry") -> tuple[Ints, Floats, Bools]:
        """The other's factor for each of these, their correlation, and whether it is mirrored."""
        found, is_mirrored = correlations(self.code, other.code)
        found *= self.candidate.kinds.periodic[:, None] == other.candidate.kinds.periodic
        own, theirs = linear_sum_assignment(np.abs(found), maximize=True)
        return theirs, found[own, theirs], is_mirrored[own, theirs]


class Consensus:
    def __init__(self, entries: list[Entry]) -> None:
        """The entries have the same kinds of factor, in any order, and come best first."""
        self.entries, self._voters = entries, entries[:_VOTERS]
        scores = np.array([own.score for own in self._voters])
        scores *= max(sharpness(own.terms) for own in self._voters[: _VOTERS // 3])
        # The others all share the bends of the data's own metric, so they count as one.
        if entries[0].candidate.has_metric_of_steps:
            scores[1:] -= np.log(len(scores) - 1 or 1)
        self._weights = softmax(scores)
        matches = [[a.matched(b) for b in self._voters] for a in self._voters[: _VOTERS // 3]]
        likeness = np.abs([[found for _, found, _ in row] for row in matches])
        centrality = likeness.mean(axis=2) @ self._weights
        centrality += [
            _CLOSE * (own.candidate.subspaces is not None) for own in self._voters[: len(matches)]
        ]
        central = int(centrality.argmax())
        self.centre, self._matches = self._voters[central], matches[central]
        self.agreement: Floats = self._weights @ likeness[central]

    def recurrence(self, factors: Floats) -> Floats:
        """Each factor's best correlation with one that a method has found by itself."""
        code = coded(ranks(factors), self.centre.candidate.kinds)
        found = [own.code for own in self.entries if own.candidate.start is None]
        return np.abs(correlations(code, np.hstack(found or [code]))[0]).max(axis=1)

    def witnesses(self) -> list[tuple[Candidate, Ints]]:
        """The best few as a method found them, each with its columns in the centre's order.

        Only they show whether the cloud is round: the coupling squares any, and so does a mean.
        """
        pairs = zip(self._voters[:_WITNESSES], self._matches, strict=False)
        return [(own.candidate.start or own.candidate, order) for own, (order, _, _) in pairs]

    def at(self, ids: Ints, frame: Frame) -> Candidate:
        """On the centre's scale. Subspaces have a map of their own, which no mean could keep."""
        centre = self.centre.candidate
        if len(self._voters) == 1 or centre.subspaces is not None:
            return centre
        # Placing rows is linear, so candidates of the same rows are summed before it.
        sums: dict[bytes, Floats] = {}
        for voter, weight, match in zip(self._voters, self._weights, self._matches, strict=True):
            (order, found, is_mirrored), own = match, voter.candidate
            code, rows = own.code[:, order], own.ids.astype(np.int32).tobytes()
            say = weight * np.abs(found) ** _POWER * np.exp(-1j * np.angle(found))
            sums[rows] = sums.get(rows, 0) + say * np.where(is_mirrored, code.conj(), code)
        placed = [
            _placed(np.frombuffer(rows, np.int32), summed, centre, ids, frame)
            for rows, summed in sums.items()
        ]
        return replace(centre, ids=ids, factors=_on_the_scale_of(centre, np.sum(placed, axis=0)))


def _placed(rows: Ints, code: Floats, centre: Candidate, ids: Ints, frame: Frame) -> Floats:
    parts = np.ascontiguousarray(code).view(np.float64)
    flat = Candidate(rows, parts, Kinds.all_open(parts.shape[1]), centre.origin)
    return flat.at(ids, frame).view(np.complex128)


def _on_the_scale_of(centre: Candidate, mean: Floats) -> Floats:
    """Each mean's order, with the values that the centre has at those ranks."""
    turns = np.where(centre.kinds.periodic, np.angle(mean) % (2 * np.pi), mean.real)
    places = np.linspace(0, len(centre.ids) - 1, len(mean))[turns.argsort(axis=0).argsort(axis=0)]
    known, ascending = np.arange(len(centre.ids)), np.sort(centre.factors, axis=0)
    values = [np.interp(at, known, own) for at, own in zip(places.T, ascending.T, strict=True)]
    return np.column_stack(values)
