"""Finds and judges the factors of one connected piece of any size."""

from collections.abc import Iterator
from dataclasses import replace

import numpy as np

from .._graph.cleaning import split
from .._graph.embeddings import embed, geodesic_coordinates
from .._graph.neighbor_graph import NeighborGraph
from .._mapping.interpolator import Interpolator, unwrapped
from .._numerics.projection import find_projection
from .._numerics.unmixing import rotation, whiten
from .._util.types import Floats, Ints
from .evidence import Measured, gather
from .search import Request, search
from .solution import Solution
from .statistics.dimension import LocalSpectra
from .statistics.independence import dependence
from .statistics.ranks import ranks
from .verdict import judge

INTERPOLATED_NEIGHBORS = 12
_WIDEST_NEIGHBORHOOD = 50
_FIRST_SAMPLE = {1: 3000, 2: 3000}
_FIRST_SAMPLE_OTHERWISE = 5000
_LARGEST_SAMPLE = 50_000
_CLEAR_GAP = 0.5
_DEPENDENCE_OF_A_SPARE_FACTOR = 0.45
_SPARSE = 200
_GAP_OF_A_SHEET = 1.3
_TRY_OTHERS = (
    'Only one method and neighbourhood were tried, and they may be the cause. Try method="auto" '
    'with n_neighbors="auto".'
)


def widest_neighborhood(n: int) -> int:
    """The largest k that the automatic choice tries on n distinct rows."""
    return min(_WIDEST_NEIGHBORHOOD, n - 1, max(n // 4, 8))


def solve_automatically(piece: NeighborGraph, request: Request) -> Solution:
    """Chooses on a sample, and on larger ones while that helps, then interpolates the rest."""
    solution, fitted = None, piece
    for sample in _growing_samples(piece, request.d, request.k, request.seed):
        earlier = None if solution is None else _placed(solution, fitted, sample)
        solution, fitted = search(sample, request, earlier), sample
        if solution.diagnostics.verdict == "trusted" or (earlier and _same(earlier, solution)):
            break
    assert solution is not None  # The last sample is the piece itself, if no other is connected.
    request.progress("placing all rows")
    return _placed(solution, fitted, piece)


def solve_as_named(piece: NeighborGraph, request: Request) -> Solution:
    """Exactly the named method and ICA on all the points. Only the verdict uses a sample."""
    request.progress(f"{request.method}, k={piece.k}")
    white = whiten(embed(piece, request.method, request.d, request.seed))
    factors = white @ rotation(white, request.ica, request.seed, piece.threads)

    request.progress("checking the factors")
    points = _sampled_points(len(piece), _first_sample_size(request.d), request.seed)
    view = _view(piece, piece.ids[points], request.d, request.seed)
    periodic = np.zeros(request.d, bool)
    measured = Measured.of(factors[points], periodic, view, request.seed)
    diagnostics = judge(gather(measured, view, LocalSpectra.of(view, request.seed), None))
    if diagnostics.reasons:
        diagnostics = replace(diagnostics, reasons=[*diagnostics.reasons, _TRY_OTHERS])
    return Solution(factors, periodic, measured.extents, request.method, piece.k, diagnostics)


def count_factors(piece: NeighborGraph, seed: int) -> int:
    points = _sampled_points(len(piece), _FIRST_SAMPLE_OTHERWISE, seed)
    view = _view(piece, piece.ids[points], 1, seed)
    spectra = LocalSpectra.of(view, seed)
    d, gaps = spectra.dimension(), spectra.gaps()
    # Even small patches of a sparse curve bend. But a curve has room for only two near neighbours:
    # the third is 1.4 times as far as the second, against 1.2 times on a sheet.
    if (
        len(view) <= _SPARSE
        and view.k > 2
        and gaps.max() < _GAP_OF_A_SHEET
        and np.median(view.distances[:, 2]) > 1.3 * np.median(view.distances[:, 1])
    ):
        return 1
    # With many factors the patches are large and their curvature looks like further dimensions.
    # Those are functions of the real ones, so drop factors while an embedding shows dependence.
    if gaps.max() < _CLEAR_GAP and view.pieces().max() == 0:
        near = view.nearest(12) if view.nearest(12).pieces().max() == 0 else view
        coordinates = geodesic_coordinates(near, d, seed)
        while (
            d > 1 and gaps[d - 2] > 0.7 * gaps.max() and _has_spare_factor(coordinates[:, :d], seed)
        ):
            d -= 1
    return d


def recount_factors(solution: Solution) -> int:
    """The count after a fit, which may have seen more rows than `count_factors` did.

    In a sparse sample, a patch spans neighbouring layers of a rolled sheet, and looks solid.
    """
    d, measurements = solution.factors.shape[1], solution.diagnostics.measurements
    seen, dimension = measurements["n_points"], measurements["local_dimension"]
    assert seen is not None
    assert dimension is not None
    if solution.diagnostics.verdict != "failed" or seen <= _FIRST_SAMPLE_OTHERWISE:
        return d
    return min(d, int(dimension))


def _has_spare_factor(coordinates: Floats, seed: int) -> bool:
    white = whiten(coordinates)
    R = ranks(white @ rotation(white, "entropy", seed, 1))
    return dependence(R, np.zeros(R.shape[1], bool)) > _DEPENDENCE_OF_A_SPARE_FACTOR


def _first_sample_size(d: int) -> int:
    return _FIRST_SAMPLE.get(d, _FIRST_SAMPLE_OTHERWISE)


def _sampled_points(n: int, size: int, seed: int) -> Ints:
    if n <= 1.5 * size:
        return np.arange(n)
    return np.sort(np.random.default_rng(seed).permutation(n)[:size])


def _view(piece: NeighborGraph, ids: Ints, d: int, seed: int) -> NeighborGraph:
    """Some rows, dense and without their noise, with the neighbours that the checks expect."""
    samples, threads = piece.samples, piece.threads
    projection = find_projection(samples, ids, d, seed, threads)
    if projection is None:
        return NeighborGraph.search(samples, ids, widest_neighborhood(len(ids)), piece.backend)
    return NeighborGraph.of(
        projection.apply(samples, threads, ids)[0], widest_neighborhood(len(ids)), piece.backend
    )


def _growing_samples(
    piece: NeighborGraph, d: int, k: int | None, seed: int
) -> Iterator[NeighborGraph]:
    size, tried = _first_sample_size(d), False
    while len(piece) > 1.5 * size and size <= _LARGEST_SAMPLE:
        ids = piece.ids[_sampled_points(len(piece), size, seed)]
        parts = split(
            NeighborGraph.search(piece.samples, ids, k or _WIDEST_NEIGHBORHOOD, piece.backend)
        )[0]
        if len(parts) == 1:
            tried = True
            yield parts[0]
        size *= 4
    if len(piece) <= _LARGEST_SAMPLE or not tried:
        yield piece


def _placed(solution: Solution, source: NeighborGraph, target: NeighborGraph) -> Solution:
    if source is target:
        return solution
    interpolator = Interpolator(
        source.samples, source.ids, solution.factors, solution.periodic, INTERPOLATED_NEIGHBORS
    )
    return replace(solution, factors=interpolator.place(target.rows, target.threads)[0])


def _same(earlier: Solution, later: Solution) -> bool:
    """Whether four times the points changed nothing, so that the doubts belong to the data."""
    if earlier.periodic.sum() != later.periodic.sum():
        return False
    old, new = (whiten(unwrapped(s.factors, s.periodic)) for s in (earlier, later))
    return bool(np.linalg.svd(old.T @ new / len(old), compute_uv=False).min() > 0.97)
