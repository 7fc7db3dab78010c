"""Factors that act on separate subspaces are fitted one by one. A linear mixture is all lines."""

from collections.abc import Iterator
from dataclasses import replace
from functools import partial
from itertools import compress, islice

import numpy as np
from scipy.linalg import block_diag

from ..._mapping.kinds import ANGLE, Kinds
from ..._numerics.projection import Projection
from ..._util.checks import MOST_COMPONENTS
from ..._util.types import Ints
from ..._views.images import Edges, Outlined, Transport
from ..candidate import Candidate, Origin, Task
from ..classes import clumps, sheets
from ..frame import Frame, Viewing
from ..pool import Pool
from ..problem import Problem
from ..space import LEADING
from .parts import Part, candidate_of, joined
from .readings import HOLLOW, roundest_plane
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
_AXES_PER_FACTOR = 8
# A group as strong as a factor is its echo only if it follows so many times more closely.
_CLOSELY = 10
# Views of images in which many factors can part, by the view whose presence says that they apply.
_OF_IMAGES = {Transport.name: Transport.name, Edges.name: Outlined.name}


def first(pool: Pool) -> Iterator[Task]:
    """Where neighbours see little: among many factors, and across gaps."""
    may_be_several = pool.count > 1 or pool.problem.options.counts_factors
    if _may_be_many(pool) or (may_be_several and pool.sample.graph.nearest(8).pieces().any()):
        yield from split(pool)


def split(pool: Pool) -> Iterator[Task]:
    # Among rows that were projected elsewhere, only a map that keeps them can tell the outliers.
    problem, is_wide = pool.problem, _may_be_many(pool)
    is_wanted = problem.is_free and (problem.off_axes is None or is_wide)
    if not is_wanted or len(pool.frame.order) < FEWEST_ROWS:
        return
    names = {own.viewing.name for own in pool.spaces if is_wide}
    others = [Viewing(own) for name, own in _OF_IMAGES.items() if name in names]
    for viewing in dict.fromkeys([pool.frame.viewing, *others]):
        origin = Origin(viewing, "subspaces")
        yield Task(origin, (0, 0), partial(_split, problem, is_wide, origin))


def _may_be_many(pool: Pool) -> bool:
    return pool.count >= _MANY or (pool.problem.options.counts_factors and pool.sample.is_sparse)


def _split(problem: Problem, is_wide: bool, origin: Origin) -> Iterator[Candidate]:
    frame, options = problem.frame(origin.viewing), problem.options
    most = MOST_COMPONENTS if options.counts_factors else frame.prepared.d
    if frame.views.find(Outlined):
        parts, projection = _of_colours_and_outlines(problem, frame, most)
        accounts = [parts]
    else:
        signal = Signal.of(frame, most=_AXES_PER_FACTOR * most if is_wide else FEW_AXES)
        parts, projection = _parts(problem, signal, most, options.n_angles), signal.projection
        accounts = [parts]
        if parts and not options.counts_factors and len(joined(parts)[1]) == most - 1:
            *others, widest = sorted(parts, key=lambda own: own.points.shape[1])
            accounts.append([*others, widest.peeled(signal)] * (widest.points.shape[1] > _MANY))
        if len(frame.prepared.pieces) > 1 and not (parts and all(own.is_whole for own in parts)):
            # Each class may have a subspace of its own.
            whole = Part.line(signal, np.diag(1 / signal.spreads))
            accounts.append(whole.in_classes(problem, signal, most, options.n_angles, clumps))
    for parts in filter(None, accounts):
        kinds = joined(parts)[1]
        # A single curve has no other parts to bear it out.
        if len(kinds) >= max(options.n_angles or 0, 1 if kinds.categorical.any() else 2):
            is_linear = all(part.subspace.interpolator is None for part in parts)
            own = origin._replace(method="ica") if is_linear else origin
            yield candidate_of(parts, np.hstack([p.extents for p in parts]), projection, frame, own)


def _parts(
    problem: Problem,
    signal: Signal,
    most: int,
    n_angles: int | None,
    least: float = LEAST_EXPLAINED,
) -> list[Part]:
    """None unless each explains so much of its own subspace."""
    sources = Sources.of(signal, problem.options.seed, problem.backend.threads)
    groups, parts = list(sources.groups), list[Part]()
    if len(sources.gaussian) == 1 and most == len(groups) + 1:  # The others fix its direction.
        sizes = np.linalg.norm(sources.unmixing.T * signal.spreads**2, axis=1)
        groups += [sources.gaussian] * bool(sizes[sources.gaussian[0]] > _FAINT * sizes.max())
    if len(groups) == 1 < len(groups[0]):  # Only classes can part it.
        whole = Part.line(signal, sources.unmixing[:, groups[0]])
        return whole.in_classes(problem, signal, most, n_angles, sheets)
    narrow = list[Part]()  # These have one factor so far, and leave some of their signal.
    while len(groups) + len(parts + narrow) > 1 and (narrow or groups):
        if (room := most - sum(len(own.kinds) for own in parts + narrow)) == 0:
            break
        # The next factor goes where most is left to explain.
        narrow.sort(key=lambda own: -own.explained)
        if groups and not (narrow and narrow[-1].left > sources.strengths[groups[0]].sum()):
            part, groups = _with_its_echoes(problem, signal, sources, groups)
            (parts if part.is_whole else narrow).append(part)
            continue
        part, room = narrow.pop(), room + 1
        lacking = n_angles and max(n_angles - sum(p.kinds.n_angles for p in parts + narrow), 0)
        parts.append(part.widened(problem, signal, room, lacking))
        if parts[-1].explained < least:
            return []
    parts += narrow
    return parts if all(own.explained >= least for own in parts) else []


def _with_its_echoes(
    problem: Problem, signal: Signal, sources: Sources, groups: list[Ints]
) -> tuple[Part, list[Ints]]:
    """The first group's factor, and the groups that do not just follow it, in value or in size."""
    group, *others = groups
    part = Part.of(problem, signal, sources.unmixing[:, group])
    following = sources.following(part.factors, part.kinds)
    strengths = sources.strengths / sources.strengths[group].sum()
    least = (max(1, _CLOSELY * strengths[own].sum() ** 2) for own in others)
    is_echo = [following[own].mean() > limit for own, limit in zip(others, least, strict=True)]
    if any(is_echo):
        both = np.hstack([group, *compress(others, is_echo)])
        part = Part.of(problem, signal, sources.unmixing[:, both])
    return part, list(compress(others, np.logical_not(is_echo)))


def _of_colours_and_outlines(
    problem: Problem, frame: Frame, most: int
) -> tuple[list[Part], Projection]:
    """Hues are rings among the pixels. The outlines, which ignore them, are split in turn."""
    width, n_angles = int(np.prod(frame.views.input_shape)), problem.options.n_angles
    colours = Signal.of(frame, most=LEADING, columns=slice(width))
    rings = list(islice(_rings(colours), most - 1 if n_angles is None else min(n_angles, most - 1)))
    most, n_angles = most - len(rings), n_angles and n_angles - len(rings)
    axes = min(_AXES_PER_FACTOR * most, FEW_AXES)
    outlines = Signal.of(frame, most=axes, columns=slice(width, None))
    # Outlines flicker with the contrast, so no part explains them fully.
    rest = rings and _parts(problem, outlines, most, n_angles, least=0)
    both = [colours.projection, outlines.projection]
    places = np.split(np.eye(sum(own.axes.shape[1] for own in both)), [both[0].axes.shape[1]])
    parts = [
        replace(part, subspace=replace(own, into=place.T @ own.into, back=own.back @ place))
        for place, each in zip(places, (rings if rest else [], rest), strict=True)
        for part, own in ((part, part.subspace) for part in each)
    ]
    centre, axes = np.hstack([own.centre for own in both]), block_diag(*(own.axes for own in both))
    return parts, Projection(centre, axes)


def _rings(signal: Signal) -> Iterator[Part]:
    """Hollow planes, roundest first. ICA misses a ring whose size follows other factors."""
    unmixing = np.diag(1 / signal.spreads)
    while unmixing.shape[1] >= 2:
        ring, spread = roundest_plane(white := signal.scores @ unmixing)
        if spread > HOLLOW:
            return
        turn = np.linalg.qr(white.T @ np.c_[ring.real, ring.imag], "complete")[0]
        plane, unmixing = np.hsplit(unmixing @ turn, [2])
        rows = np.arange(len(ring))
        yield Part.line(signal, plane).giving(signal, rows, np.angle(ring)[:, None], Kinds([ANGLE]))
