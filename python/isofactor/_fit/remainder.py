"""Further factors from what a settled fit leaves: those too faint for neighbours to see, and spare
ones that only make up the number that was asked for."""

from dataclasses import replace

import numpy as np

from .._mapping.additive import Additive
from .._mapping.interpolator import Interpolator
from .._mapping.kinds import Kinds
from .._mapping.subspace_map import Subspace
from .._statistics.independence import strongest_tie
from .._statistics.neighbors import even_places, nearest
from .._statistics.ranks import ranks
from .._util.checks import MOST_COMPONENTS
from .._util.types import Floats
from .._verdict.reasons import Reason
from .answer import Answer
from .candidate import INTERPOLATED
from .problem import Problem
from .proposers.parts import MOST_TIE, Part, candidate_of, joined
from .proposers.signal import FEW_AXES, KNOTS, Signal, floor
from .proposers.sources import Sources
from .proposers.subspaces import FEWEST_ROWS, LEAST_EXPLAINED
from .space import LEADING

# The rounds in which the factors and their splines are fitted to each other.
_ROUNDS = 3
# Below this share of the strongest axis's variance, the splines' own error hides any factor.
_FAINTEST = 1e-5
# A remainder with a higher kurtosis is the model's error at a few rows, such as the corners.
_KURTOSIS = 20


def completed(problem: Problem, answer: Answer) -> Answer:
    options, frame, found = problem.options, answer.frame, answer.candidate
    told, d = None if options.counts_factors else frame.prepared.d, len(found.kinds)
    may_peel = problem.is_free and len(frame.order) >= FEWEST_ROWS and found.subspaces is None
    if d == told or (told is None and not (may_peel and answer.evidence.is_settled)):
        return answer
    problem.beside.progress("looking for fainter factors")
    signal = Signal.of(frame, most=FEW_AXES)
    if found.subspaces is None:
        factors, whole = found.at(signal.ids, frame), np.eye(signal.scores.shape[1])
        known = Interpolator.over(signal.scores, factors, found.kinds, INTERPOLATED)
        parts = [Part(Subspace(whole, whole, known), signal.scores, factors, answer.extents)]
    else:
        onto = found.subspaces.projection
        scores = onto.apply(frame.prepared.samples, problem.backend.threads, signal.ids)[0].values
        signal = replace(signal, projection=onto, scores=scores)
        order = np.argsort(found.subspaces.order)
        parts = _parts_of(found.subspaces.subspaces, signal, problem, answer.extents[order])
    while may_peel and len(joined(parts)[1]) < (told or MOST_COMPONENTS):
        if (part := _peeled(problem, signal, *joined(parts))) is None:
            break
        parts.append(part)
        may_peel = not part.subspace.stronger.steps  # type: ignore[union-attr]
    n_peeled = len(joined(parts)[1]) - d
    n_spare = 0 if told is None else told - d - n_peeled
    if n_peeled + n_spare == 0:
        return answer
    for _ in range(n_spare):
        parts.append(_spare(signal, *joined(parts)))
    # What is added stands last, however long it seems.
    further = answer.extents.min() / np.arange(2, n_peeled + n_spare + 2)
    extents = np.hstack([part.extents for part in parts])
    extents[d:] = further
    origin = found.origin._replace(method="peeling", n_neighbors=None) if n_peeled else found.origin
    evidence = answer.evidence.reordered(np.argsort(-answer.extents, kind="stable"))
    for part in parts[len(parts) - n_peeled - n_spare : len(parts) - n_spare]:
        evidence = evidence.with_a_factor(part.explained**0.5, Reason.PEELED)
    for _ in range(n_spare):
        evidence = evidence.with_a_factor(0, Reason.SPARE)
    candidate = candidate_of(parts, extents, signal.projection, frame, origin)
    return replace(answer, candidate=candidate, extents=-np.sort(-extents), evidence=evidence)


def _parts_of(
    subspaces: list[Subspace], signal: Signal, problem: Problem, extents: Floats
) -> list[Part]:
    none, parts = np.empty((len(signal.ids), 0)), []
    for own in subspaces:
        factors = own.place(signal.scores, none, problem.backend.threads)[0]
        parts.append(Part(own, signal.scores, factors, extents[: len(own.kinds)]))
        extents = extents[len(own.kinds) :]
    return parts


def _spare(signal: Signal, factors: Floats, kinds: Kinds) -> Part:
    stronger, left = Additive.fit(factors, kinds, signal.scores, KNOTS)
    axis = np.linalg.eigh(left.T @ left)[1][:, -1:]
    return Part(Subspace(axis, axis.T, None, stronger), left @ axis, left @ axis, np.zeros(1))


def _peeled(problem: Problem, signal: Signal, factors: Floats, kinds: Kinds) -> Part | None:
    """One more factor, or None if what these leave is noise or a function of them.

    An embedding can bend by more than a faint factor's size. Those errors lie along the surface, so
    they go once it and the factors are fitted to each other (Hastie and Stuetzle 1989).
    """
    if signal.scores.shape[1] <= len(kinds):
        return None
    plain, plain_left = Additive.fit(factors, kinds, signal.scores, KNOTS)
    sharp, nearer = plain, factors
    for _ in range(_ROUNDS):
        nearer = sharp.improved(nearer, signal.scores)
        sharp = Additive.fit(nearer, kinds, signal.scores, KNOTS)[0]
    sharp = replace(sharp, steps=_ROUNDS - 1)
    sharp_left = sharp.remainder(signal.scores, factors)
    is_off_the_surface = sharp_left.var() > plain_left.var() / LEADING
    stronger, left = (plain, plain_left) if is_off_the_surface else (sharp, sharp_left)
    return _within(problem, stronger, left, signal, factors)


def _within(
    problem: Problem, stronger: Additive, left: Floats, signal: Signal, factors: Floats
) -> Part | None:
    kinds, (variances, axes) = stronger.kinds, np.linalg.eigh(left.T @ left / len(left))
    axes = axes[:, variances > floor(signal.noise, variances[-1])][:, : -LEADING - 1 : -1]
    if variances[-1] < _FAINTEST * signal.spreads[0] ** 2 or axes.shape[1] == 0:
        return None
    rest = replace(signal, scores=left @ axes)
    alike = rest.scores[nearest(even_places(ranks(factors), kinds), 1)[:, 0]]
    if (rest.scores * alike).sum() > (rest.scores**2).sum() / 2:  # It follows the factors.
        return None
    sources = Sources.of(rest, problem.options.seed, problem.backend.threads)
    if not sources.groups:
        return None
    part = Part.of(problem, rest, sources.unmixing[:, sources.groups[0]])
    squares = np.square(part.points).sum(axis=1)
    both = ranks(np.hstack([factors, part.factors])), Kinds.joined([kinds, part.kinds])
    if (
        part.strength < rest.spreads @ rest.spreads / 2
        or part.explained < LEAST_EXPLAINED
        or np.square(squares).mean() > _KURTOSIS * squares.mean() ** 2
        or strongest_tie(*both) > MOST_TIE
    ):
        return None
    own = part.subspace
    own = replace(own, into=axes @ own.into, back=own.back @ axes.T, stronger=stronger)
    clear = 1 - max(signal.noise, np.median(variances)) / variances[-1]
    return replace(part, subspace=own, explained=part.explained * clear)
