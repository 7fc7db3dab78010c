"""Candidates in which some factors are angles that the neighbour graph closes."""

from collections.abc import Iterator
from dataclasses import replace
from functools import partial
from itertools import combinations

import numpy as np
from scipy.spatial.distance import pdist, squareform

from ..._graph.methods import LEM
from ..._graph.neighbor_graph import NeighborGraph
from ..._mapping.kinds import ANGLE, Kinds
from ..._statistics.ranks import ranks
from ..._util import _core
from ..._util.angles import wrap
from ..._util.types import Floats
from ..candidate import Candidate, Origin, Task
from ..pool import Pool
from .circular import find_loops
from .graph import QUICK, Embedder, connected

_SIZES = (12, 25)
# A closed tour is tried for up to this many points. Its cost is quadratic.
_MOST_TOURED = 400
# Gaps are regular below this spread of their log ratios, which is 1.8 for random times.
_REGULAR = 0.7
# A closed tour's widest gap, in mean gaps: so many if they are regular, and else log n more.
_WIDEST_GAP = 3.5
# Noise makes regular gaps too, but not this short a share of the typical distance between rows.
_SHORT = 0.4


def of_a_curve(pool: Pool) -> Iterator[Task]:
    """A loop cut at its widest gap passes every check of an open curve, so it cannot wait."""
    if pool.count == 1 or pool.problem.options.n_angles:
        yield from closed(pool)


def closed(pool: Pool) -> Iterator[Task]:
    options, sample, embedder = pool.problem.options, pool.sample, Embedder.of(pool, pool.count)
    is_sought = options.method is None if options.n_angles is None else options.n_angles > 0
    if not is_sought or (sample.is_sparse and sample.is_diffuse(embedder.d)):
        return
    graph, shape = embedder.graph, (len(sample.ids), embedder.d)
    if embedder.d == 1 and len(graph) <= _MOST_TOURED and pool.problem.is_free:
        yield Task(Origin(embedder.viewing, "tour"), shape, partial(_tour, embedder))
    sizes = _SIZES if embedder.d == 1 or sample.is_thin(embedder.d) else _SIZES[1:]
    for k in sizes if options.chooses_k else [graph.k]:
        if near := connected(graph, k):
            origin = Origin(embedder.viewing, LEM.name, near.k, "loops")
            yield Task(origin, shape, partial(_with_loops, embedder, near, origin))


def declared(pool: Pool) -> Iterator[Task]:
    """If nothing has as many angles as were declared, the best one's open factors are closed."""
    count = pool.problem.options.n_angles
    if count and pool.entries and pool.leader is None:
        start = pool.entries[0].candidate
        origin = start.origin.varied("closed")

        def run() -> Iterator[Candidate]:
            for chosen in map(list, combinations(start.kinds.open, count - start.kinds.n_angles)):
                factors, periodic = start.factors.copy(), start.kinds.periodic
                factors[:, chosen] = 2 * np.pi * ranks(factors[:, chosen]) - np.pi
                periodic[chosen] = True
                yield Candidate(start.ids, factors, Kinds.of(periodic), origin)

        yield Task(origin, start.factors.shape, run)


def _with_loops(embedder: Embedder, near: NeighborGraph, origin: Origin) -> Iterator[Candidate]:
    d, options = embedder.d, embedder.options
    if not (loops := find_loops(near, d, options.seed)[: options.n_angles]):
        return
    angles, kinds = np.column_stack(loops), Kinds.leading_angles(len(loops), d)
    if len(loops) == d:
        yield Candidate(embedder.ids, angles, kinds, origin)
        return
    # Cut along its loops the manifold is a sheet, whose other factors the open methods find.
    for task in replace(embedder, graph=_cut_open(embedder.graph, angles)).tasks(QUICK[1::2]):
        for found in task.run():
            likeness = np.abs(found.factors.T @ (angles - angles.mean(axis=0))).max(axis=1)
            factors = np.hstack([angles, found.factors[:, np.argsort(likeness)[: d - len(loops)]]])
            yield Candidate(embedder.ids, factors, kinds, found.origin.varied("cut open"))


def _cut_open(graph: NeighborGraph, angles: Floats) -> NeighborGraph:
    """Each angle becomes a column, just steep enough to part its two ends."""
    cut = graph.with_columns(angles * np.quantile(graph.distances[:, -1], 0.9) / np.pi, graph.k)
    if graph.is_given:  # Only the lists that cross the cut are replaced.
        own = (np.abs(angles[graph.indices] - angles[:, None]) < np.pi).all(axis=(1, 2))
        cut.distances[own], cut.indices[own] = graph.distances[own], graph.indices[own]
    return replace(cut, is_given=graph.is_given)


def _tour(embedder: Embedder) -> Iterator[Candidate]:
    """A sparse loop has short cuts at any k, but its shortest closed tour still follows it."""
    distances = squareform(pdist(embedder.graph.samples.values))
    order = _core.short_tour(distances, embedder.options.seed)
    gaps = np.maximum(distances[order, np.roll(order, 1)], 1e-12 * distances.max())
    irregularity = np.diff(np.log(gaps)).std()
    is_regular = irregularity < _REGULAR
    around = np.mean([np.roll(gaps, shift) for shift in range(-10, 11) if shift], axis=0)
    widest = _WIDEST_GAP + (0 if is_regular else np.log(len(gaps)))
    # Distances between images level off, so even a jump from end to end can be a short gap.
    links_strangers = gaps.max() > max(_WIDEST_GAP * np.median(gaps), 0.85 * np.median(distances))
    if (gaps / np.maximum(around, gaps.mean())).max() > widest or links_strangers:
        return  # The tour jumps from one end of an open curve to the other.
    # Going round twice explains more of an object that looks alike from two sides.
    is_short = np.median(gaps) < _SHORT * embedder.graph.typical_distance()
    is_proven = is_short and irregularity < _REGULAR / 2  # A tour through a cloud has 0.5.
    if is_regular:
        gaps[:] = 1  # The samples were taken at equal steps, which say more than distances do.
    angles = np.empty((len(gaps), 1))
    angles[order, 0] = wrap(2 * np.pi * np.cumsum(gaps) / gaps.sum())
    found = Candidate(embedder.ids, angles, Kinds([ANGLE]), Origin(embedder.viewing, "tour"))
    yield replace(found, is_proven=bool(is_proven), is_to_scale=bool(is_short and is_regular))
