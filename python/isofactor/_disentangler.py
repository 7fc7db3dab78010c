"""The main job: samples in, independent factors out."""

import warnings
from typing import Any

from ._auto.verdict import Diagnostics, VerdictWarning
from ._blocks.sampling import SAMPLE_SIZE, check_sample_size
from ._fit.options import FitOptions
from ._fit.result import FitResult
from ._graph.methods import METHODS
from ._io.schema import InputSchema
from ._manifold import ManifoldEstimator, warning_of_notices
from ._numerics.unmixing import ALGORITHMS
from ._util.checks import check_choice, check_integer, seed_from
from ._util.types import Bools, Floats, Ints, Seed
from ._views.view import View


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
    periodic_: Bools
    piece_: Ints
    method_: str
    n_neighbors_: int | None
    candidates_: list[dict[str, Any]]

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
        with warning_of_notices(stacklevel=2) as notices:
            self._fit(X, notices, neighbors=neighbors)
        self._warn_of_verdict()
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

    def _fit(
        self,
        X: Any,
        notices: list[str],
        *,
        neighbors: Any = None,
        preprocessing: tuple[View, ...] = (),
        schema: InputSchema | None = None,
    ) -> None:
        """`fit` with no warnings, and with what the command and `fit_anndata` know besides."""
        options = FitOptions(
            self.n_components,
            self.n_neighbors,
            METHODS.get(check_choice("method", self.method, ("auto", *METHODS))),
            seed_from(self.random_state),
            check_choice("ica", self.ica, ALGORITHMS),
            check_choice("pieces", self.pieces, ("raise", "each")),
            preprocessing,
            check_sample_size(self.sample_size),
        )
        self._run(X, options, neighbors, notices, self.verbose)
        self._schema = schema

    def _keep(self, result: FitResult, threads: int) -> None:
        assert result.findings.diagnostics is not None
        self.piece_, self.diagnostics_ = result.placement.piece, result.findings.diagnostics
        super()._keep(result, threads)

    def _warn_of_verdict(self) -> None:
        if self.diagnostics_.verdict != "trusted":
            warnings.warn(str(self.diagnostics_), VerdictWarning, stacklevel=3)
