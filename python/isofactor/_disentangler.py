"""The main job: samples in, independent factors out."""

import warnings
from dataclasses import replace
from math import prod
from typing import Any

import numpy as np

from ._auto.search import Request
from ._auto.solution import Solution
from ._auto.solve import (
    INTERPOLATED_NEIGHBORS,
    count_factors,
    recount_factors,
    solve_as_named,
    solve_automatically,
    widest_neighborhood,
)
from ._auto.verdict import Diagnostics, VerdictWarning, combine, with_coverage
from ._blocks import SAMPLE_SIZE, in_blocks, is_lazy
from ._blocks.sampling import check_sample_size, draw_sample, naming_the_sample
from ._fit.blocks import map_of, standardise
from ._graph.cleaning import Distinct, describe_pieces, given_graph, split
from ._graph.embeddings import check_method_suits, check_neighbor_count, fewest_neighbors
from ._graph.neighbor_graph import NeighborGraph
from ._manifold import ManifoldEstimator
from ._mapping.fitted_map import Draft, LazyMap, pack_if_cheap
from ._mapping.interpolator import Interpolator
from ._numerics.backend import Backend, open_backend
from ._numerics.matrix import SampleMatrix, as_matrix
from ._numerics.projection import find_projection
from ._numerics.unmixing import ALGORITHMS
from ._util.checks import (
    check_choice,
    check_components,
    check_enough_rows,
    check_integer,
    check_neighbors,
    seed_from,
)
from ._util.progress import Progress, progress_line
from ._util.runtime import serial_blas
from ._util.types import Bools, Floats, Ints, Seed

_METHODS = ("auto", "hlle", "ltsa", "lem", "geodesic")
# From this many rows the choice is made on samples, and shorter lists are enough to clean the rest.
_MANY_ROWS, _NEIGHBORS_AMONG_MANY = 50_000, 24


def _is_auto(value: object) -> bool:
    return isinstance(value, str) and value == "auto"


class Disentangler(ManifoldEstimator):
    """Find the independent factors behind samples, and say whether they can be trusted.

    Parameters
    ----------
    n_components : int or "auto"
        How many factors to find, at most 20.
    method : {"auto", "hlle", "ltsa", "lem", "geodesic"}
        The embedding that comes before ICA. "auto" tries them all, and looks for loops.
    n_neighbors : int or "auto"
        With a named method, an integer runs exactly that method and then ICA.
    ica : {"entropy", "fastica"}
        As `ICA`'s `algorithm`.
    pieces : {"raise", "each"}
        What to do with data that fall into disconnected pieces: refuse, or fit each alone.
    sample_size : int
        Only for a Dask array: the factors are found on this many rows, drawn at random, and Dask's
        workers place all the others.
    n_jobs : int or None
        Threads; None means every core. The result does not depend on it.
    device : {"cpu", "cuda", "cuda:N"}
        Where the heavy stages of `fit` run. A GPU needs a build with CUDA.
    random_state : int, RandomState, Generator or None
    verbose : bool
        Show progress on stderr once a fit has taken a second.

    Attributes
    ----------
    embedding_ : ndarray of shape (n, n_components_)
        The factors, longest extent in the data first. An open factor has zero mean and unit
        variance within each piece; a periodic one is an angle in [-π, π).
    diagnostics_ : Diagnostics
        The verdict and its reasons. Any verdict but "trusted" also issues a `VerdictWarning`.
    periodic_ : ndarray of bool, shape (n_components_,)
    outliers_ : ndarray of bool, shape (n,)
        Rows far from the rest. They are left out of the fit, then placed as new rows are.
    piece_ : ndarray of int, shape (n,)
        Each row's piece, from 0 for the largest.
    n_components_ : int
    method_ : str
        The winning method on the largest piece: a value of `method`, or "pca" or "tour".
    n_neighbors_ : int or None
        Its neighbourhood; None for "pca" and "tour", which have none.
    candidates_ : list of dict
        What was tried, best first within each piece; a lower "score" is better. Empty if nothing
        was left to choose.
    devices_ : dict
        Where each of "neighbors", "patches" and "eigensolver" ran, if it did: "cpu" or "cuda",
        or "cpu+cuda" if candidates differed.
    """

    diagnostics_: Diagnostics
    piece_: Ints

    def __init__(
        self,
        n_components: int | str = 2,
        *,
        method: str = "auto",
        n_neighbors: int | str = "auto",
        ica: str = "entropy",
        pieces: str = "raise",
        sample_size: int = SAMPLE_SIZE,
        n_jobs: int | None = None,
        device: str = "cpu",
        random_state: Seed = 0,
        verbose: bool = False,
    ) -> None:
        self.n_components = n_components
        self.method = method
        self.n_neighbors = n_neighbors
        self.ica = ica
        self.pieces = pieces
        self.sample_size = sample_size
        self.n_jobs = n_jobs
        self.device = device
        self.random_state = random_state
        self.verbose = verbose

    def fit(self, X: Any, y: Any = None, *, neighbors: Any = None) -> "Disentangler":
        """Find the factors of `X`. `neighbors` may be what `knn_graph` returned; `y` is ignored."""
        check_choice("method", self.method, _METHODS)
        check_choice("ica", self.ica, ALGORITHMS)
        check_choice("pieces", self.pieces, ("raise", "each"))
        check_sample_size(self.sample_size)
        with open_backend(self.device, self.n_jobs) as backend, serial_blas():
            try:
                (self._fit_blocks if is_lazy(X) else self._fit)(X, neighbors, backend)
            except BaseException:
                self._forget()
                raise
            self.devices_, self.n_components_ = backend.devices(), len(self.periodic_)
        if self.diagnostics_.verdict != "trusted":
            warnings.warn(str(self.diagnostics_), VerdictWarning, stacklevel=2)
        return self

    def inverse_transform(self, Z: Any, *, piece: int | None = None) -> Floats:
        """Make samples for factors, by linear interpolation among the nearest training rows.

        Each piece has factors of its own, so a model of several needs to be told the `piece`.
        """
        factors, last = self._read_factors(Z), int(self.piece_.max())
        if piece is None and last > 0:
            raise ValueError(
                f"The model has {last + 1} pieces; say which with piece=0 to piece={last}."
            )
        return self._lift(factors, check_integer("piece", piece or 0, 0, last))

    def _fit(self, X: Any, neighbors: Any, backend: Backend) -> None:
        threads, seed = backend.threads, seed_from(self.random_state)
        samples = self._read(X, threads, fitting=True)
        with progress_line(self.verbose) as progress:
            draft = self._solve(samples, neighbors, None, seed, backend, progress)
            self._map = LazyMap.of(draft, pack_if_cheap(samples, threads), threads)

    def _fit_blocks(self, X: Any, neighbors: Any, backend: Backend) -> None:
        """Solves for a sample here, and has Dask's workers place every row."""
        from ._fit.placing import place_all

        if neighbors is not None:
            raise ValueError("neighbors cannot be given with a Dask array: a sample is fitted.")
        threads, seed = backend.threads, seed_from(self.random_state)
        blocks = replace(in_blocks(X), verbose=self.verbose)
        self._read(blocks.stand_in(2), threads, fitting=True)
        n, d = blocks.shape[0], self._fewest_factors(prod(blocks.sample_shape))
        sample = draw_sample(blocks, self.sample_size, d, seed, threads)
        with progress_line(self.verbose) as progress, naming_the_sample(sample, n):
            samples = as_matrix(sample.values, threads)
            draft = self._solve(samples, None, sample.off_axes, seed, backend, progress)
            fitted_map = map_of(draft, sample, threads)
        placement = place_all(blocks, fitted_map, threads)
        self._map = LazyMap(standardise(placement, fitted_map))
        self.embedding_, self.piece_, self.outliers_ = placement
        uncovered = int(self.outliers_.sum() - self.outliers_[sample.rows].sum())
        self.diagnostics_ = with_coverage(self.diagnostics_, n - len(sample.rows), uncovered)

    def _fewest_factors(self, width: int) -> int:
        """Until the number is known, the checks assume the fewest that the method takes."""
        d = 1 + (self.method == "hlle") if _is_auto(self.n_components) else self.n_components
        d = check_components(d, width, or_auto=True)
        check_method_suits(self.method, d)
        return d

    def _solve(
        self,
        samples: SampleMatrix,
        neighbors: Any,
        off_axes: Floats | None,
        seed: int,
        backend: Backend,
        progress: Progress,
    ) -> Draft:
        """If the samples are a projection already, `off_axes` is what it left out of each."""
        threads, d = backend.threads, self._fewest_factors(samples.width)
        distinct = Distinct.among(samples, threads)
        k = self._widest_neighborhood(d, distinct, neighbors)
        check_enough_rows(len(distinct.ids), d)
        chooses = self.method == "auto" or _is_auto(self.n_neighbors)

        progress("finding neighbours")
        working, projection = samples, None
        if chooses and off_axes is None:
            projection = find_projection(samples, distinct.ids, d, seed, threads)
        if projection is not None:
            working, off_axes = projection.apply(samples, threads)
        pieces, outliers = self._clean(samples, working, off_axes, distinct, neighbors, k, backend)
        if len(pieces) > 1 and self.pieces == "raise":
            raise ValueError(
                f'{describe_pieces(pieces, distinct)} Use pieces="each" to fit every piece alone.'
            )
        if _is_auto(self.n_components):
            progress("counting the factors")
            d = max(count_factors(piece, seed) for piece in pieces)
            check_method_suits(self.method, d)
        for piece in pieces:
            check_neighbor_count(piece.k, self.method, d, len(piece))
            check_enough_rows(len(piece), d)

        request = Request(
            d, self.method, None if _is_auto(self.n_neighbors) else k, self.ica, seed, progress
        )
        solve = solve_automatically if chooses else solve_as_named
        solutions = [solve(piece, request) for piece in pieces]
        if _is_auto(self.n_components):
            fewer = max(recount_factors(solution) for solution in solutions)
            if self._fewest_factors(samples.width) <= fewer < d:
                solutions = [solve(piece, replace(request, d=fewer)) for piece in pieces]
        interpolators = [
            Interpolator(
                piece.samples,
                piece.ids,
                *solution.in_fixed_order(),
                INTERPOLATED_NEIGHBORS if chooses else k,
            )
            for piece, solution in zip(pieces, solutions, strict=True)
        ]
        self._describe(solutions, interpolators)
        progress("preparing the model")
        draft, self.piece_ = self._publish(
            samples, projection, interpolators, distinct, outliers, threads
        )
        return draft

    def _widest_neighborhood(self, d: int, distinct: Distinct, neighbors: Any) -> int:
        k, n, rows = self.n_neighbors, len(distinct.ids), len(distinct.first_equal)
        if _is_auto(k):
            k = widest_neighborhood(n) if n < _MANY_ROWS else _NEIGHBORS_AMONG_MANY
            k = min(max(k, fewest_neighbors(self.method, d) + 6), n - 1)
            if neighbors is not None:
                given = check_neighbors(neighbors, rows)[1].shape[1]
                k = min(k, max(given, fewest_neighbors(self.method, d)))
        return check_neighbor_count(k, self.method, d, n)

    def _clean(
        self,
        samples: SampleMatrix,
        working: SampleMatrix,
        off_axes: Floats | None,
        distinct: Distinct,
        neighbors: Any,
        k: int,
        backend: Backend,
    ) -> tuple[list[NeighborGraph], Ints]:
        """The pieces and the stragglers. `working` is the samples or their projection."""
        if neighbors is None:
            graph = NeighborGraph.search(working, distinct.ids, k, backend)
            return split(graph, off_axes, method=self.method)
        graph = given_graph(samples, distinct, neighbors, k, backend)
        pieces, outliers = split(graph, method=self.method)
        return [replace(piece, samples=working) for piece in pieces], outliers

    def _describe(self, solutions: list[Solution], interpolators: list[Interpolator]) -> None:
        self.method_, self.n_neighbors_ = solutions[0].method, solutions[0].n_neighbors
        self.candidates_ = [
            {**tried, "piece": number}
            for number, solution in enumerate(solutions)
            for tried in solution.candidates
        ]
        self.diagnostics_ = combine([solution.diagnostics for solution in solutions])
        angles = np.array([interpolator.periodic for interpolator in interpolators])
        self.periodic_: Bools = np.asarray(angles.all(axis=0))
        for piece, factor in np.argwhere(angles & ~self.periodic_):
            reason = (
                f"Piece {piece}: factor {factor + 1} is an angle here but not in every piece, so "
                "it is not marked as periodic. Fit this piece by itself."
            )
            old = self.diagnostics_
            verdict = "failed" if old.verdict == "failed" else "doubtful"
            self.diagnostics_ = Diagnostics(verdict, [*old.reasons, reason], old.measurements)
