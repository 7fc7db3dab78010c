"""How many factors a connected piece has."""

import numpy as np

from .._graph.embeddings import geodesic_coordinates
from .._graph.neighbor_graph import NeighborGraph
from .._mapping.kinds import Kinds
from .._numerics.unmixing import rotation, whiten
from .._util.types import Floats
from . import settings
from .sampling import denoised_graph, sampled_points
from .solution import Solution
from .statistics.dimension import LocalSpectra
from .statistics.independence import dependence
from .statistics.ranks import ranks


def count_factors(piece: NeighborGraph, seed: int) -> int:
    points = sampled_points(len(piece), settings.FIRST_SAMPLE_OF_MANY_FACTORS, seed)
    graph = denoised_graph(piece, points, 1, seed)
    spectra = LocalSpectra.of(graph, seed)
    d, gaps = spectra.dimension(), spectra.gaps()
    rival = settings.RIVAL_GAP * gaps.max()
    may_be_a_curve = len(graph) <= settings.SPARSE_POINTS or gaps[0] > rival
    if gaps.max() < settings.GAP_OF_A_SHEET and may_be_a_curve and _is_spaced_as_a_curve(graph):
        return 1
    # With many factors the patches are large and their curvature looks like further dimensions.
    # Those are functions of the real ones, so drop factors while an embedding shows dependence.
    if gaps.max() < settings.CLEAR_GAP and graph.pieces().max() == 0:
        near = graph.nearest(settings.COUNTING_NEIGHBORS)
        coordinates = geodesic_coordinates(near if near.pieces().max() == 0 else graph, d, seed)
        while d > 1 and gaps[d - 2] > rival and _has_spare_factor(coordinates[:, :d], seed):
            d -= 1
    return d


def recount_factors(solution: Solution) -> int:
    """The count after a fit, which may have seen more rows than `count_factors` did.

    In a sparse sample, a patch spans neighbouring layers of a rolled sheet, and looks solid.
    """
    d, measurements = solution.factors.shape[1], solution.screen.measurements
    seen, dimension = measurements["n_points"], measurements["local_dimension"]
    assert seen is not None
    assert dimension is not None
    if solution.screen.verdict != "failed" or seen <= settings.FIRST_SAMPLE_OF_MANY_FACTORS:
        return d
    return min(d, int(dimension))


def _is_spaced_as_a_curve(graph: NeighborGraph) -> bool:
    """Even small patches of a sparse curve bend. But it has room for only two near neighbours."""
    if graph.k <= 2:
        return False
    second, third = np.median(graph.distances[:, 1:3], axis=0)
    return bool(third > settings.SPACING_OF_A_CURVE * second)


def _has_spare_factor(coordinates: Floats, seed: int) -> bool:
    white = whiten(coordinates)
    R = ranks(white @ rotation(white, "entropy", seed, 1))
    return dependence(R, Kinds.all_open(R.shape[1])) > settings.DEPENDENCE_OF_A_SPARE_FACTOR
