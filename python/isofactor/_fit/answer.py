"""A consensus on all the rows of a sample, and the evidence on it."""

from dataclasses import dataclass, replace
from typing import Any, NamedTuple

import numpy as np

from .._statistics.arc_length import by_arc_length
from .._statistics.neighbors import nearest
from .._util import _core
from .._util.types import Floats, Ints
from .._verdict.confidence import Evidence
from .._verdict.measures import measure
from .candidate import Candidate
from .consensus import Entry
from .frame import Frame, Viewing
from .pool import Pool
from .space import CELLS, PROBE, Space

# A fit is not settled if neighbours explain so much more of the standardised columns than it does.
_HIDDEN = 0.1
# The residual counts up to so many times what is left between rows of like factors.
_WINDING = 3


class Rivals(NamedTuple):
    ids: Ints  # The rows of the entries and of the spaces.
    entries: list[Entry]  # Best first.
    spaces: list[Space]


@dataclass(frozen=True)
class Answer:
    frame: Frame  # In which other rows are placed.
    candidate: Candidate  # The consensus.
    extents: Floats  # Each factor's standard deviation, in the data's units.
    evidence: Evidence
    tried: list[dict[str, Any]]
    view_reason: str
    hides_much: bool  # That another view would show.
    rivals: Rivals  # Known values weigh them again.

    @property
    def is_trusted(self) -> bool:
        return self.evidence.is_trusted and not self.hides_much


def answer_of(pool: Pool) -> Answer:
    """With the leader's number of factors, unless those are in doubt and fewer are settled."""
    found = judged(pool, pool.count)
    if found.evidence.is_trusted or pool.scope.all_views:
        return found
    counts = sorted({len(own.candidate.kinds) for own in pool.entries}, reverse=True)
    fewer = (judged(pool, d) for d in counts if d < pool.count)
    return next((own for own in fewer if own.evidence.is_settled), found)


def judged(pool: Pool, d: int) -> Answer:
    problem, consensus = pool.problem, pool.consensus(d)
    viewing, reason = pool.view_of(consensus.centre)
    frame = problem.frame(viewing)
    sample = frame.sample(pool.scope.size)
    found = consensus.at(sample.ids, frame)
    factors, kinds, is_split = found.at(sample.ids, frame), found.kinds, found.subspaces is not None
    lengths, extents = by_arc_length(factors, kinds, sample.graph)
    if is_split:  # Its map has put the longest first already.
        extents = -np.sort(-extents)
    elif problem.options.chooses and not found.is_to_scale:
        found = replace(found, ids=sample.ids, factors=lengths)

    places = None if problem.line is None else problem.line.places[sample.ids]
    clouds = [
        own.at(sample.ids, problem.frame(own.origin.viewing))[:, order]
        for own, order in consensus.witnesses()
    ]
    values = measure(sample.graph, factors, kinds, places, is_split, clouds)
    if found.has_metric_of_steps:  # By that metric, right angles are independent steps.
        tied = pool.score.step_dependence(pool.in_time(found, frame), kinds)
        values["obliquity"] = np.full(d, tied**0.5 / 2)
    agreements = consensus.agreement, consensus.recurrence(found.at(pool.ids, frame))
    for name, own in zip(("disagreement", "novelty"), agreements, strict=True):
        values[name] = np.sqrt(np.clip(own, 0.1, 1) ** -2 - 1)
    # Smooth functions cannot follow a curve that winds much, however well it was found.
    between = _WINDING * np.hypot(values["blur"], values["leftover"]).max()
    values["residual"] = np.full(d, min(np.exp(-consensus.centre.terms["additivity"] / 2), between))
    evidence, tried = Evidence.of(values, len(sample.ids)), pool.tried(consensus.centre)
    hides, rivals = _hides(pool, found), Rivals(pool.ids, [*pool.entries], pool.spaces)
    return Answer(frame, found, extents, evidence, tried, reason, hides, rivals)


def _hides(pool: Pool, candidate: Candidate) -> bool:
    """One loud column can be fitted perfectly."""
    problem, ids = pool.problem, pool.ids[: PROBE // 2]
    if pool.scope.all_views or not problem.options.chooses_view or len(candidate.kinds) > 3:
        return False
    viewing = Viewing("standardize", problem.home.viewing.is_smoothed)
    space = Space.of(problem, viewing, ids, CELLS // 10)
    places = candidate.kinds.euclidean(candidate.at(ids, problem.home))
    lists = nearest(places, space.neighbors.shape[1]), space.neighbors
    by_factors, by_data = (_core.mean_squared_steps(space.leading, own).sum() for own in lists)
    return bool(by_factors - by_data > 2 * _HIDDEN)
