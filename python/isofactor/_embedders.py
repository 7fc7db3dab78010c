"""Embeddings with no ICA."""

from typing import Any, ClassVar, TypeVar

import numpy as np

from ._graph.cleaning import Distinct, describe_pieces, given_graph, split
from ._graph.embeddings import (
    Tangents,
    automatic_sigma,
    check_method_suits,
    check_neighbor_count,
    geodesic_coordinates,
    laplacian_spectrum,
)
from ._graph.neighbor_graph import NeighborGraph
from ._manifold import ManifoldEstimator
from ._mapping.fitted_map import LazyMap, pack_if_cheap
from ._mapping.interpolator import Interpolator
from ._numerics.backend import Backend, open_backend
from ._numerics.spectrum import Spectrum
from ._numerics.unmixing import whiten
from ._util.checks import check_components, check_enough_rows, check_sigma, seed_from
from ._util.runtime import serial_blas
from ._util.types import Floats, Seed

_Self = TypeVar("_Self", bound="_Embedder")

_NULL_EIGENVALUE = 1e-12
_POINTS_FOR_GRADIENTS = 20_000


class _Embedder(ManifoldEstimator):
    _method: ClassVar[str]

    def __init__(
        self,
        n_components: int = 2,
        *,
        n_neighbors: int = 12,
        n_jobs: int | None = None,
        device: str = "cpu",
        random_state: Seed = 0,
    ) -> None:
        self.n_components = n_components
        self.n_neighbors = n_neighbors
        self.n_jobs = n_jobs
        self.device = device
        self.random_state = random_state

    @serial_blas()
    def fit(self: _Self, X: Any, y: Any = None, *, neighbors: Any = None) -> _Self:
        """Embed the rows of `X`. `neighbors` may be what `knn_graph` returned; `y` is ignored."""
        with open_backend(self.device, self.n_jobs) as backend:
            self._fit(X, neighbors, backend)
        return self

    def _fit(self, X: Any, neighbors: Any, backend: Backend) -> None:
        threads, seed = backend.threads, seed_from(self.random_state)
        samples = self._read(X, threads, fitting=True)
        d = check_components(self.n_components, samples.width)
        check_method_suits(self._method, d)
        packed = pack_if_cheap(samples, threads)
        if packed is not None:
            samples = packed.samples
        distinct = Distinct.among(samples, threads)
        k = check_neighbor_count(self.n_neighbors, self._method, d, len(distinct.ids))

        if neighbors is None:
            graph = NeighborGraph.search(samples, distinct.ids, k, backend)
        else:
            graph = given_graph(samples, distinct, neighbors, k, backend)
        pieces, outliers = split(graph, method=self._method)
        if len(pieces) > 1:
            raise ValueError(
                f"{describe_pieces(pieces, distinct)} Raise n_neighbors if they should be joined, "
                'or fit each piece alone, as Disentangler(pieces="each") does.'
            )
        [graph] = pieces
        check_neighbor_count(graph.k, self._method, d, len(graph))
        check_enough_rows(len(graph), d)
        interpolator = Interpolator(
            samples, graph.ids, self._embed(graph, d, seed), np.zeros(d, bool), k
        )
        draft, _ = self._publish(samples, None, [interpolator], distinct, outliers, threads)
        self.devices_ = backend.devices()
        self._map, self.n_components_ = LazyMap.of(draft, packed, threads), d

    def inverse_transform(self, Z: Any) -> Floats:
        """Make samples for coordinates, by linear interpolation among the nearest training rows."""
        return self._lift(self._read_factors(Z), 0)

    def _embed(self, graph: NeighborGraph, d: int, seed: int) -> Floats:
        vectors = self._keep(Tangents(graph, d).null_space(self._method, d, seed))
        unpenalised = int((self.eigenvalues_ < _NULL_EIGENVALUE).sum())
        if unpenalised > 1:
            vectors[:, :unpenalised] = _along_principal_axes(vectors[:, :unpenalised], graph)
        return vectors

    def _keep(self, spectrum: Spectrum) -> Floats:
        self.eigenvalues_, self.solver_ = spectrum.values, spectrum.solver
        return spectrum.vectors


def _along_principal_axes(vectors: Floats, graph: NeighborGraph) -> Floats:
    """The same span, longest extent in the data first.

    On flat data every mixture is an eigenvector, and rounding would pick one. These have orthogonal
    gradients, whatever the order of the rows and the orientation of the data.
    """
    white, stride = whiten(vectors), len(graph) // _POINTS_FOR_GRADIENTS + 1
    steps = (white[graph.indices[::stride]] - white[::stride, None]).reshape(-1, white.shape[1])
    return white @ np.linalg.eigh(steps.T @ steps)[1]


class HessianEigenmaps(_Embedder):
    """Hessian eigenmaps (Donoho and Grimes 2003): the functions with no curvature on the data.

    On locally isometric data the result is the true factors, up to a linear map.

    Parameters
    ----------
    n_components : int
        The dimension `d`, from 2 to 20. For one factor use `LTSA`.
    n_neighbors : int
        More than `d (d + 3) / 2`, and at most 1,000.
    n_jobs : int or None
        Threads; None means every core. The result does not depend on it.
    device : {"cpu", "cuda", "cuda:N"}
        Where the heavy stages of `fit` run. A GPU needs a build with CUDA.
    random_state : int, RandomState, Generator or None

    Attributes
    ----------
    embedding_ : ndarray of shape (n, n_components)
        At zero mean and unit variance.
    outliers_ : ndarray of bool, shape (n,)
        Rows far from the rest. They are left out of the fit, then placed as new rows are.
    eigenvalues_ : ndarray of shape (n_components,)
    solver_ : {"dense", "direct", "iterative"}
        The eigensolver that finished the job. Only "iterative" runs on a GPU.
    devices_ : dict
        Where each of "neighbors", "patches" and "eigensolver" ran, if it did: "cpu" or "cuda".
    """

    _method = "hlle"


class LTSA(_Embedder):
    """Local tangent space alignment (Zhang and Zha 2004): the functions linear on every patch.

    It has the null space of Hessian eigenmaps and is less sensitive to `n_neighbors`, which need
    only exceed `n_components`. Parameters and attributes are those of `HessianEigenmaps`.
    """

    _method = "ltsa"


class LaplacianEigenmaps(_Embedder):
    """Laplacian eigenmaps (Belkin and Niyogi 2003): the smoothest functions on the neighbour graph.

    Parameters and attributes are those of `HessianEigenmaps`, and:

    Parameters
    ----------
    sigma : float or None
        The width of the heat kernel `exp(-distance² / sigma²)`. None means the median distance to
        the last neighbour. The width that was used is `sigma_`.
    """

    _method = "lem"

    def __init__(
        self,
        n_components: int = 2,
        *,
        n_neighbors: int = 12,
        sigma: float | None = None,
        n_jobs: int | None = None,
        device: str = "cpu",
        random_state: Seed = 0,
    ) -> None:
        super().__init__(
            n_components,
            n_neighbors=n_neighbors,
            n_jobs=n_jobs,
            device=device,
            random_state=random_state,
        )
        self.sigma = sigma

    def _embed(self, graph: NeighborGraph, d: int, seed: int) -> Floats:
        sigma = None if self.sigma is None else check_sigma(self.sigma)
        self.sigma_ = sigma or automatic_sigma(graph)
        return self._keep(laplacian_spectrum(graph, d, seed, sigma))


class GeodesicEmbedding(_Embedder):
    """Landmark Isomap (de Silva and Tenenbaum 2004): coordinates that keep geodesic distances.

    It suits noisy data and convex sheets. Parameters are those of `HessianEigenmaps`, and the
    attributes are `embedding_`, `outliers_` and `devices_`.
    """

    _method = "geodesic"

    def _embed(self, graph: NeighborGraph, d: int, seed: int) -> Floats:
        # The axes of all the points, since those of the landmarks turn with the row order.
        coordinates = geodesic_coordinates(graph, d, seed)
        coordinates -= coordinates.mean(axis=0)
        return coordinates @ np.linalg.eigh(coordinates.T @ coordinates)[1][:, ::-1]
