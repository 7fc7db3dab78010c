"""Fills the pool tier by tier, until a fit is settled or nothing is left to try."""

from collections.abc import Callable, Iterable
from dataclasses import replace

from .answer import Answer, answer_of
from .candidate import Task
from .grouping import has_levels
from .pool import Pool, Scope
from .problem import Problem
from .proposers import coarse, coupling, graph, loops, subspaces, time

Proposer = Callable[[Pool], Iterable[Task]]
Tier = tuple[Callable[[Pool], Scope], tuple[Proposer, ...]]

_GROWTH = 4
# An earlier tier's answer that is not trusted stands only if its confidence is so much higher.
_SURER = 0.15


def _same(pool: Pool) -> Scope:
    return pool.scope


def _denser(pool: Pool) -> Scope:
    """More rows part the turns of a tight roll. Where noise picks the neighbours, they do not."""
    is_in_vain = pool.sample.is_diffuse(pool.count) or pool.leads_by_steps
    is_worth_it = pool.problem.options.chooses and not is_in_vain
    return Scope(pool.scope.size * _GROWTH) if is_worth_it else pool.scope


def _fewer(pool: Pool) -> Iterable[Task]:
    """A single factor would string the levels of another end to end."""
    return () if has_levels(pool.frame, pool.problem.backend) else graph.fewer(pool)


def _all_views(pool: Pool) -> Scope:
    is_worth_it = pool.problem.is_free or len(pool.problem.viewings) > 1
    return pool.scope._replace(all_views=is_worth_it)


# The theorem's own fit, in the first view. Clean data stop at the first tier that suits them.
EXACT: tuple[Tier, ...] = (
    (_same, (subspaces.first,)),
    (_same, (graph.quick, loops.of_a_curve, loops.declared, graph.straightened)),
    (_same, (loops.closed, subspaces.split, time.by_steps)),
    (_same, (_fewer,)),
)
TIERS: tuple[Tier, ...] = (
    *EXACT,
    (_same, (graph.further, graph.straightened)),
    (_denser, (graph.quick, graph.further, _fewer)),
    (_denser, (graph.quick, _fewer)),
    # Cheap proposers in every view, the theorem's fit in the best of them, and then the coupling.
    (
        _all_views,
        (coarse.counts, coarse.embeddings, graph.quick, loops.closed, subspaces.split),
    ),
    (_same, (coupling.coupled,)),
)


def select(problem: Problem, tiers: tuple[Tier, ...] = TIERS) -> Answer:
    pool, last, kept = Pool(problem), None, list[Answer]()
    for number, (scope, proposers) in enumerate(tiers, 1):
        problem.beside.progress((number, len(tiers)))
        pool.focus(scope(pool))
        for propose in proposers:
            pool.add(propose(pool))
        if pool.leader is None or (last and last.rivals.entries == pool.entries):
            continue
        last = answer_of(pool)
        if pool.leader.candidate.is_proven or (last.evidence.is_settled and not last.hides_much):
            return last
        if not last.hides_much:
            kept.append(last)
    if last is None:
        raise next(iter(pool.failures.values()))
    # The few rows on which views are compared can blur what an earlier tier saw sharply.
    surest = max(
        [last, *kept],
        key=lambda own: (
            own.evidence.confidence.mean() - (0 if own is last or own.is_trusted else _SURER)
        ),
    )
    return replace(surest, rivals=last.rivals)
