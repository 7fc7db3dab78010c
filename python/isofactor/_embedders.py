"""Embeddings with no ICA."""

from dataclasses import replace
from functools import partial
from typing import Any, ClassVar, TypeVar

from ._fit.options import FitOptions
from ._graph import embeddings, methods
from ._input.schema import with_schema
from ._manifold import ManifoldEstimator
from ._util.checks import check_number, seed_from
from ._util.types import Floats, Seed

_Self = TypeVar("_Self", bound="_Embedder")


class _Embedder(ManifoldEstimator):
    _method: ClassVar[methods.Method]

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

    def fit(self: _Self, X: Any, y: Any = None, *, neighbors: Any = None) -> _Self:
        """Embed the rows of `X`. `neighbors` may be what `knn_graph` returned; `y` is ignored."""
        seed = seed_from(self.random_state)
        options = FitOptions(self.n_components, self.n_neighbors, self._configured(), seed)
        values, schema = with_schema(X)
        self._run(values, options, [], neighbors)
        self._schema = schema
        return self

    def inverse_transform(self, Z: Any) -> Floats:
        """Make samples for coordinates, by linear interpolation among the nearest training rows."""
        return self._lift(self._read_factors(Z), 0)

    def _configured(self) -> methods.Method:
        return self._method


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

    References
    ----------
    Donoho, D. L. and Grimes, C. (2003). Hessian eigenmaps: locally linear embedding techniques for
    high-dimensional data. Proceedings of the National Academy of Sciences 100(10), 5591-5596.

    Examples
    --------
    >>> import isofactor as iso
    >>> X, Z = iso.datasets.make_swiss_roll(1000)
    >>> Y = iso.HessianEigenmaps(2, n_neighbors=12).fit_transform(X)
    >>> iso.metrics.mcc(iso.ICA(2).fit_transform(Y), Z, "spearman") > 0.95
    True
    """

    _method = methods.HLLE


class LTSA(_Embedder):
    """Local tangent space alignment (Zhang and Zha 2004): the functions linear on every patch.

    It has the null space of Hessian eigenmaps and is less sensitive to `n_neighbors`, which need
    only exceed `n_components`. Parameters and attributes are those of `HessianEigenmaps`.

    References
    ----------
    Zhang, Z. and Zha, H. (2004). Principal manifolds and nonlinear dimensionality reduction via
    tangent space alignment. SIAM Journal on Scientific Computing 26(1), 313-338.

    Examples
    --------
    >>> import isofactor as iso
    >>> X, Z = iso.datasets.make_swiss_roll(1000)
    >>> model = iso.LTSA(2, n_neighbors=12).fit(X[:900])
    >>> model.transform(X[900:]).shape
    (100, 2)
    """

    _method = methods.LTSA


class LaplacianEigenmaps(_Embedder):
    """Laplacian eigenmaps (Belkin and Niyogi 2003): the smoothest functions on the neighbour graph.

    Parameters and attributes are those of `HessianEigenmaps`, and:

    Parameters
    ----------
    sigma : float or None
        The width of the heat kernel `exp(-distance² / sigma²)`. None means the median distance to
        the last neighbour. The width that was used is `sigma_`.

    References
    ----------
    Belkin, M. and Niyogi, P. (2003). Laplacian eigenmaps for dimensionality reduction and data
    representation. Neural Computation 15(6), 1373-1396.

    Examples
    --------
    >>> import isofactor as iso
    >>> X, Z = iso.datasets.make_swiss_roll(1000)
    >>> model = iso.LaplacianEigenmaps(1, n_neighbors=8).fit(X)
    >>> iso.metrics.mcc(model.embedding_, Z[:, 0], "spearman") > 0.95  # The roll's long side.
    True
    """

    _method = methods.LEM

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

    def _configured(self) -> methods.Method:
        sigma = None if self.sigma is None else check_number("sigma", self.sigma, positive=True)
        return replace(self._method, embed=partial(embeddings.laplacian_embedding, sigma=sigma))


class GeodesicEmbedding(_Embedder):
    """Landmark Isomap (de Silva and Tenenbaum 2004): coordinates that keep geodesic distances.

    It suits noisy data and convex sheets. Parameters are those of `HessianEigenmaps`, and the
    attributes are `embedding_`, `outliers_` and `devices_`.

    References
    ----------
    de Silva, V. and Tenenbaum, J. B. (2004). Sparse multidimensional scaling using landmark points.
    Technical report, Stanford University.

    Examples
    --------
    >>> import isofactor as iso
    >>> X, Z = iso.datasets.make_swiss_roll(1000)
    >>> Y = iso.GeodesicEmbedding(2, n_neighbors=8).fit_transform(X)
    >>> iso.metrics.mcc(Y, Z, "spearman") > 0.95
    True
    """

    _method = methods.GEODESIC
