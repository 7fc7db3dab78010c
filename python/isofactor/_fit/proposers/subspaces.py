"""Factors that act on separate subspaces are fitted one by one. A linear mixture is all lines."""

from collections.abc import Iterator
from functools import partial

import numpy as np

from ..._util.checks import MOST_COMPONENTS
from ..candidate import Candidate, Origin, Task
from ..frame import Frame
from ..pool import Pool
from ..problem import Problem
from .parts import Part, candidate_of, joined
from .signal import FEW_AXES, Signal
from .sources import Sources

# With fewer rows every source passes for Gaussian.
FEWEST_ROWS = 200
# From this many factors neighbours see little, so the split comes first.
_MANY = 4
# The explained share hardly sees a split, so it has a test of its own: this much of every part.
LEAST_EXPLAINED = 0.8
# A Gaussian source is noise below this share of the strongest one's spread.
_FAINT = 0.1


def if_many(pool: Pool) -> Iterator[Task]:
    if _may_be_many(pool):
        yield from split(pool)


def split(pool: Pool) -> Iterator[Task]:
    # Among rows that were projected elsewhere, only a map that keeps them can tell the outliers.
    frame, is_wanted = pool.frame, pool.problem.off_axes is None or _may_be_many(pool)
    if is_wanted and pool.problem.is_free and len(frame.order) >= FEWEST_ROWS:
        origin = Origin(frame.viewing, "subspaces")
        run = partial(_split, pool.problem, frame, _may_be_many(pool), origin)
        yield Task(origin, (len(frame.order), 0), run)


def _may_be_many(pool: Pool) -> bool:
    return pool.count >= _MANY or (pool.problem.options.counts_factors and pool.sample.is_sparse)


def _split(problem: Problem, frame: Frame, is_wide: bool, origin: Origin) -> Iterator[Candidate]:
    options = problem.options
    signal = Signal.of(frame) if is_wide else Signal.of(frame, most=FEW_AXES)
    sources = Sources.of(signal, options.seed, problem.backend.threads)
    most = MOST_COMPONENTS if options.counts_factors else frame.prepared.d
    groups, parts = list(sources.groups), list[Part]()
    if len(sources.gaussian) == 1 and most == len(groups) + 1:  # The others fix its direction.
        sizes = np.linalg.norm(sources.unmixing.T * signal.spreads**2, axis=1)
        groups += [sources.gaussian] * bool(sizes[sources.gaussian[0]] > _FAINT * sizes.max())
    while (
        len(groups) + len(parts) > 1
        and groups
        and (room := most - sum(len(p.kinds) for p in parts))
    ):
        group = groups.pop(0)
        part = Part.of(problem, signal, sources.unmixing[:, group])
        # A weak group that follows this factor, in value or in size, is no factor of its own.
        following = sources.following(part.factors, part.kinds)
        if echoes := [own for own in groups if following[own].mean() > 1]:
            groups = [own for own in groups if following[own].mean() <= 1]
            part = Part.of(problem, signal, sources.unmixing[:, np.hstack([group, *echoes])])
        parts.append(part := part.widened(problem, signal, min(room, _MANY - 1)))
        if part.explained < LEAST_EXPLAINED:
            return
    if len(groups) + len(parts) > 1 and len(joined(parts)[1]) >= (options.n_angles or 0):
        is_linear = all(part.subspace.interpolator is None for part in parts)
        origin = origin._replace(method="ica") if is_linear else origin
        yield candidate_of(parts, np.hstack([own.extents for own in parts]), signal, frame, origin)
