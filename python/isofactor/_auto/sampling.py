"""The rows of a large piece on which factors are chosen, counted and judged."""

from collections.abc import Iterator
from dataclasses import replace

import numpy as np

from .._graph.cleaning import split
from .._graph.neighbor_graph import NeighborGraph
from .._numerics.projection import find_projection
from .._util.subsets import random_subset
from .._util.types import Ints
from . import settings


def widest_neighborhood(n: int) -> int:
    """The largest k that the automatic choice tries on n distinct rows."""
    fitting = max(n // settings.ROWS_PER_NEIGHBOR, settings.NARROWEST_WIDEST)
    return min(settings.WIDEST_NEIGHBORHOOD, n - 1, fitting)


def side_by_side(graph: NeighborGraph) -> tuple[NeighborGraph, int]:
    """The graph for each of several tasks, and how many of them may run at once.

    On few points one task cannot keep the threads busy. On many it can, and takes much memory.
    """
    if len(graph) > settings.MOST_POINTS_SIDE_BY_SIDE or not graph.backend.is_on_host:
        return graph, 1
    return replace(graph, backend=graph.backend.on_one_thread()), graph.threads


def first_sample_size(d: int) -> int:
    return settings.FIRST_SAMPLE if d <= 2 else settings.FIRST_SAMPLE_OF_MANY_FACTORS


def sampled_points(n: int, size: int, seed: int) -> Ints:
    if n <= settings.SAMPLE_SLACK * size:
        return np.arange(n)
    return np.sort(random_subset(n, size, seed))


def denoised_graph(piece: NeighborGraph, points: Ints, d: int, seed: int) -> NeighborGraph:
    """Some points, dense and without their noise, with the neighbours that the checks expect."""
    samples, ids, k = piece.samples, piece.ids[points], widest_neighborhood(len(points))
    projection = find_projection(samples, ids, d, seed, piece.threads)
    if projection is None:
        return NeighborGraph.search(samples, ids, k, piece.backend)
    return NeighborGraph.of(projection.apply(samples, piece.threads, ids)[0], k, piece.backend)


def growing_samples(
    piece: NeighborGraph, d: int, k: int | None, seed: int
) -> Iterator[NeighborGraph]:
    """The last is the piece itself, if it is small enough or no sample of it is connected."""
    if piece.is_given:  # A sample's neighbours are not among those that were given.
        yield piece
        return
    size, tried = first_sample_size(d), False
    while len(piece) > settings.SAMPLE_SLACK * size and size <= settings.LARGEST_SAMPLE:
        ids = piece.ids[sampled_points(len(piece), size, seed)]
        widest = k or settings.WIDEST_NEIGHBORHOOD
        parts = split(NeighborGraph.search(piece.samples, ids, widest, piece.backend))[0]
        if len(parts) == 1:
            tried = True
            yield parts[0]
        size *= settings.SAMPLE_GROWTH
    if len(piece) <= settings.LARGEST_SAMPLE:
        widest = k or widest_neighborhood(len(piece))
        is_short = len(piece) > settings.SAMPLE_SLACK * first_sample_size(d) and piece.k < widest
        yield (
            NeighborGraph.search(piece.samples, piece.ids, widest, piece.backend)
            if is_short
            else piece
        )
    elif not tried:
        yield piece
