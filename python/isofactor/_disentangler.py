"""The main job: samples in, independent factors out."""

import warnings
from dataclasses import replace
from typing import Any

from ._blocks.sampling import SAMPLE_SIZE, check_sample_size
from ._estimator import ShowsCard, has_feature_names
from ._fit.options import PIECES, FitOptions
from ._fit.result import FitResult
from ._graph.methods import METHODS
from ._input.schema import InputSchema, with_schema
from ._manifold import ManifoldEstimator, warning_of_notices
from ._model import FactorModel, by_piece
from ._numerics.unmixing import ALGORITHMS
from ._util.checks import (
    MOST_COMPONENTS,
    check_choice,
    check_integer,
    check_missing,
    is_auto,
    seed_from,
)
from ._util.errors import InputError
from ._util.labels import Labels
from ._util.messages import Setting
from ._util.types import Floats, Seed
from ._verdict import VerdictWarning
from ._views.catalogue import listed, requested_views, resolved
from ._views.gaps import Fill
from ._views.time import MOST_LAGS
from ._views.view import View


class Disentangler(ManifoldEstimator, ShowsCard, FactorModel):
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
    pieces : {"auto", "raise", "each", "align"}
        What to do with data that fall into separate groups. "auto" joins the levels of a factor and
        clumps of repeats, aligns groups that share their factors, and fits others each alone. The
        other values refuse wide gaps, fit each piece alone, or give all one set of factors. Any
        factors beyond aligned groups' own say where each lies.
    view : str, scikit-learn transformer, or a list of them
        How rows are compared. "auto" chooses, without labels, among "raw", "standardize", "rank",
        "log", "sqrt", "cosine", "correlation", "hellinger", and for images "transport", "edges" and
        "outlined"; it means "raw" if `method` and `n_neighbors` are both fixed, or `neighbors` are
        given. The other names are "counts", "angles", "spectrum", "derivative", "points",
        "precomputed", and for photographs "dinov2" and "hub:NAME", which download a pretrained
        network. "log1p" is log(1 + x), and "log-counts" the same at a common depth; "genes:N" keeps
        the N most variable features, and "pcs:N" N principal components. A list is applied in
        order, and may end in "auto".
    missing : {"raise", "fill"}
        What to do with NaN: refuse it, or fill it from the other columns of its row.
    periodic : int or "auto"
        How many of the factors are angles.
    lags : int or "auto"
        Joins each row with so many before it and after it, so that a state such as velocity or
        phase shows. It needs `time`.
    sample_size : int
        For a Dask array: the factors are found on this many rows, drawn at random, and Dask's
        workers place all the others. Of over 75,000 rows in memory, the automatic choice likewise
        fits 50,000, or this many if that is more.
    n_jobs : int or None
        Threads; None means every core. The result does not depend on it.
    device : {"cpu", "cuda", "cuda:N"}
        Where the heavy stages of `fit` run. A GPU needs a build with CUDA. A view's network runs
        there too, also in `transform`.
    random_state : int, RandomState, Generator or None
    verbose : bool
        Show progress on stderr once a fit has taken a second.

    Attributes
    ----------
    embedding_ : ndarray of shape (n, n_components)
        The factors, longest extent in the data first. An open factor has zero mean and unit
        variance within each piece, or over all if they are aligned; a periodic one is an angle in
        [-π, π); a categorical one holds the numbers of its classes, from 0 for the largest.
    diagnostics_ : Diagnostics
        Each factor's confidence, the verdict and its reasons. Any verdict but "trusted" also issues
        a `VerdictWarning`.
    periodic_, categorical_ : ndarray of bool, shape (n_components,)
        Which factors are angles, and which are classes in no order.
    outliers_ : ndarray of bool, shape (n,)
        Rows far from the rest, which are left out of the fit and then placed as new rows are; and
        rows that only filled gaps, or the rank of a wild value, make look ordinary.
    piece_ : ndarray of int, shape (n,)
        Each row's piece, from 0 for the largest.
    n_components_ : int
    view_ : str, transformer or list
        `view`, with the winner in place of "auto", and each transformer fitted.
    view_reason_ : str
        Why that view won, in a sentence. Empty if `view` was named.
    method_ : str
        The method at the centre of the largest piece's consensus: a value of `method`, or "pca",
        "tour", "ica", "subspaces" or "peeling".
    n_neighbors_ : int or None
        Its neighbourhood; None for the last five, which have no single one.
    candidates_ : list of dict
        What was tried; a lower "score" is better. Within each piece the centre of the consensus
        comes first, and then the best. Empty if nothing was left to choose.
    devices_ : dict
        Where each of "neighbors", "patches" and "eigensolver" ran, if it did: "cpu" or "cuda",
        or "cpu+cuda" if candidates differed.

    References
    ----------
    Horan, Richardson and Weiss, "When is Unsupervised Disentanglement Possible?", NeurIPS 2021.

    Examples
    --------
    >>> import isofactor as iso
    >>> X, truth = iso.datasets.make_swiss_roll(2000)
    >>> model = iso.Disentangler(2).fit(X)
    >>> model.view_, model.diagnostics_.verdict
    ('raw', 'trusted')
    >>> iso.metrics.mcc(model.embedding_, truth, "spearman") > 0.99
    True
    """

    def __init__(
        self,
        n_components: int | str = 2,
        *,
        method: str = "auto",
        n_neighbors: int | str = "auto",
        ica: str = "entropy",
        pieces: str = "auto",
        view: Any = "auto",
        missing: str = "raise",
        periodic: int | str = "auto",
        lags: int | str = 0,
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
        self.view = view
        self.missing = missing
        self.periodic = periodic
        self.lags = lags
        self.sample_size = sample_size
        self.n_jobs = n_jobs
        self.device = device
        self.random_state = random_state
        self.verbose = verbose

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.input_tags.allow_nan = self.missing == "fill"
        tags.input_tags.pairwise = listed(self.view)[:1] == ["precomputed"]
        return tags

    def fit(
        self,
        X: Any,
        y: Any = None,
        *,
        neighbors: Any = None,
        batch: Any = None,
        time: Any = None,
        trial: Any = None,
    ) -> "Disentangler":
        """Find the factors of `X`; `y` is ignored.

        `neighbors` may be lists from `knn_graph`, scikit-learn or umap. `batch` is a label for each
        row, and the differences between batches are removed. `time` is a number or a datetime for
        each row, in any order; it serves to average noise out and to measure distances. `trial` is
        a label for each row: nothing is joined in time across trials, and nothing is levelled.

        Each of the three may instead name one or more columns of a DataFrame, an AnnData or a
        result of `read`, and the model remembers the names. A Series is matched by its index.
        """
        with warning_of_notices(stacklevel=2) as notices:
            labels = Labels.of(X, batch=batch, time=time, trial=trial)
            values, schema = with_schema(X, labels)
            self._fit(values, notices, labels, neighbors=neighbors, schema=schema)
        self._warn_of_verdict()
        return self

    def fit_transform(
        self,
        X: Any,
        y: Any = None,
        *,
        neighbors: Any = None,
        batch: Any = None,
        time: Any = None,
        trial: Any = None,
    ) -> Floats:
        """Fit, and return a copy of `embedding_`."""
        self.fit(X, neighbors=neighbors, batch=batch, time=time, trial=trial)
        return self.embedding_.copy()

    def transform(self, X: Any, *, batch: Any = None, time: Any = None, trial: Any = None) -> Any:
        """Give new rows factors, by linear interpolation among their nearest training rows.

        A model that was fitted with `batch` needs it here too, and levels a batch that it has not
        seen on that batch's own rows. One that smooths or has lags needs `time`. For a Dask array
        the result is a Dask array, and only some rows of new batches are computed.
        """
        return self._transform(X, self._labels(X, batch=batch, time=time, trial=trial))

    def score_samples(
        self, X: Any, *, batch: Any = None, time: Any = None, trial: Any = None
    ) -> Any:
        """How much each row is like the training rows; higher is more alike.

        It is minus the row's distance from them in the model's view, in a unit that puts most of
        them between -1 and 0. A row with a wild value, or whose gaps leave a factor open, scores
        below -3. The arguments are those of `transform`, and Dask arrays stay lazy.
        """
        return self._transform(X, self._labels(X, batch=batch, time=time, trial=trial), score=True)

    def get_feature_names_out(self, input_features: Any = None) -> Any:
        """The factors' names. Columns that label the rows may be among `input_features`."""
        if input_features is not None and self._schema is not None:
            input_features = [n for n in input_features if n not in self._schema.options.described]
        return super().get_feature_names_out(input_features)

    def inverse_transform(self, Z: Any, *, piece: int | None = None) -> Floats:
        """Make samples for factors, by linear interpolation among the nearest training rows.

        The same factors occur in every piece, so a model of several needs to be told the `piece`,
        unless a factor tells them apart.
        """
        factors, last = self._read_factors(Z), int(self.piece_.max())
        if piece is None and self._pieces_are_a_factor:
            return by_piece(self._lift, factors, self._pieces_at(factors))
        if piece is None and last > 0:
            raise InputError(
                f"The model has {last + 1} pieces; say which with piece=0 to piece={last}."
            )
        return self._lift(factors, check_integer("piece", piece or 0, 0, last))

    def _fit(
        self,
        X: Any,
        notices: list[str],
        labels: Labels,
        *,
        neighbors: Any = None,
        schema: InputSchema | None = None,
        score: bool = False,
    ) -> FitResult:
        """`fit` with no warnings, and with what the command and `fit_anndata` know besides."""
        options = self._options(has_neighbors=neighbors is not None)
        if options.lags != 0 and not (labels.time or labels.trial):
            order = ", which says what comes before and after a row. Row numbers will do."
            raise InputError(Setting("lags"), " needs ", Setting("time"), order)
        options = replace(options, scores_rows=score, feature_names=_names(X, schema))
        result = self._run(X, options, notices, neighbors, labels, self.verbose)
        self._schema, self._recorded = schema, labels.recorded(len(self.embedding_))
        return result

    def _options(self, has_neighbors: bool) -> FitOptions:
        method = METHODS.get(check_choice("method", self.method, ("auto", *METHODS)))
        views, ends_in_auto = requested_views(self.view)
        filling: tuple[View, ...] = (Fill,) if check_missing(self.missing) else ()
        is_exact = has_neighbors or (method is not None and not is_auto(self.n_neighbors))
        n_angles = None
        if not is_auto(self.periodic):
            n_angles = check_integer("periodic", self.periodic, 0, MOST_COMPONENTS, or_auto=True)
        return FitOptions(
            self.n_components,
            self.n_neighbors,
            method,
            seed_from(self.random_state),
            check_choice("ica", self.ica, ALGORITHMS),
            check_choice("pieces", self.pieces, PIECES),
            views=(*filling, *views),
            chooses_view=ends_in_auto and not is_exact,
            n_angles=n_angles,
            is_declared_raw=listed(self.view) == ["raw"],
            lags=None
            if is_auto(self.lags)
            else check_integer("lags", self.lags, 0, MOST_LAGS, or_auto=True),
            sample_size=check_sample_size(self.sample_size),
        )

    def _keep(self, result: FitResult, threads: int) -> None:
        assert result.diagnostics is not None
        self.piece_, self.diagnostics_ = result.placement.piece, result.diagnostics
        self.view_ = resolved(self.view, result.views, result.choice.view)
        self.view_reason_ = result.choice.reason
        super()._keep(result, threads)

    def _warn_of_verdict(self) -> None:
        if self.diagnostics_.verdict != "trusted":
            warnings.warn(str(self.diagnostics_), VerdictWarning, stacklevel=3)


def _names(X: Any, schema: InputSchema | None) -> list[str] | None:
    if schema is not None and schema.options.features:
        return list(schema.options.features)
    return list(X.columns) if has_feature_names(X) else None
