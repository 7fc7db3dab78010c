"""Factors that act on separate subspaces are fitted one by one. A linear mixture is all lines."""

from collections.abc import Iterator
from dataclasses import replace
from functools import partial
from itertools import islice

import numpy as np
from scipy.linalg import block_diag

from ..._mapping.kinds import ANGLE, Kinds
from ..._numerics.projection import Projection
from ..._util.checks import MOST_COMPONENTS
from ..._views.images import Edges, Outlined, Transport
from ..candidate import Candidate, Origin, Task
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
# Views of images in which many factors can part, by the view whose presence says that they apply.
_OF_IMAGES = {Transport.name: Transport.name, Edges.name: Outlined.name}


def first(pool: Pool) -> Iterator[Task]:
    """Where neighbours see little: among many factors, and across gaps."""
    if _may_be_many(pool) or len(pool.frame.prepared.pieces) > 1:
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
    else:
        signal = Signal.of(frame, most=_AXES_PER_FACTOR * most if is_wide else FEW_AXES)
        parts, projection = _parts(problem, signal, most, options.n_angles), signal.projection
    if parts and len(joined(parts)[1]) >= (options.n_angles or 0):
        is_linear = all(part.subspace.interpolator is None for part in parts)
        origin = origin._replace(method="ica") if is_linear else origin
        extents = np.hstack([own.extents for own in parts])
        yield candidate_of(parts, extents, projection, frame, origin)


def _parts(problem: Problem, signal: Signal, most: int, n_angles: int | None) -> list[Part]:
    """None unless each explains its own subspace."""
    sources = Sources.of(signal, problem.options.seed, problem.backend.threads)
    groups, parts = list(sources.groups), list[Part]()
    if len(sources.gaussian) == 1 and most == len(groups) + 1:  # The others fix its direction.
        sizes = np.linalg.norm(sources.unmixing.T * signal.spreads**2, axis=1)
        groups += [sources.gaussian] * bool(sizes[sources.gaussian[0]] > _FAINT * sizes.max())
    if len(groups) == 1 < len(groups[0]):  # Only classes can part it.
        whole = Part.line(signal, sources.unmixing[:, groups[0]])
        part = whole.in_classes(problem, signal, min(most, _MANY - 1), n_angles)
        return [part] if part else []
    while len(groups) + len(parts) > 1 and groups and most:
        group = groups.pop(0)
        part = Part.of(problem, signal, sources.unmixing[:, group])
        # A weak group that follows this factor, in value or in size, is no factor of its own.
        following = sources.following(part.factors, part.kinds)
        if echoes := [own for own in groups if following[own].mean() > 1]:
            groups = [own for own in groups if following[own].mean() <= 1]
            part = Part.of(problem, signal, sources.unmixing[:, np.hstack([group, *echoes])])
        part = part.widened(
            problem, signal, min(most, _MANY - 1), n_angles if most < _MANY else None
        )
        if part.explained < LEAST_EXPLAINED:
            return []
        parts.append(part)
        most, n_angles = most - len(part.kinds), n_angles and max(n_angles - part.kinds.n_angles, 0)
    return (
        parts
        if len(groups) + len(parts) > 1 or any(p.kinds.categorical.any() for p in parts)
        else []
    )


def _of_colours_and_outlines(
    problem: Problem, frame: Frame, most: int
) -> tuple[list[Part], Projection]:
    """Hues are rings among the pixels. The outlines, which ignore them, are split in turn."""
    width, n_angles = int(np.prod(frame.views.input_shape)), problem.options.n_angles
    colours = Signal.of(frame, most=LEADING, columns=slice(width))
    outlines = Signal.of(frame, most=FEW_AXES, columns=slice(width, None))
    rings = list(islice(_rings(colours), most - 1 if n_angles is None else min(n_angles, most - 1)))
    rest = rings and _parts(
        problem, outlines, most - len(rings), n_angles and n_angles - len(rings)
    )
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
