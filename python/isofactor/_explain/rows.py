"""Rows as people read them, beside the factors that a model gives them."""

from collections.abc import Sequence
from copy import copy
from dataclasses import dataclass, replace
from math import prod
from typing import Any

import numpy as np
from sklearn.utils.validation import check_is_fitted

from .._blocks import Blocks, holding_sample, in_blocks, is_lazy, rows_at_hand
from .._disentangler import Disentangler
from .._input.annotated import read_anndata
from .._input.options import ReadOptions
from .._input.samples import Samples
from .._mapping.fitted_map import Placement
from .._numerics.fingerprint import fingerprint, telling_rows
from .._numerics.matrix import as_matrix
from .._util.beside import Beside
from .._util.checks import seed_from
from .._util.checksum import checksum
from .._util.labels import Labels
from .._util.runtime import thread_count
from .._util.types import Ints
from .._views.chain import read_for, takes_gaps
from .._views.gaps import Fill

_ALL_FAR = "Most of these rows are far from those of the fit, so their factors mean little."


@dataclass(frozen=True)
class Described:
    model: Disentangler  # With the results of the rows here, and the times of all that were given.
    samples: Any  # Legible.
    names: Sequence[Any] | None
    n_given: int
    rows: Ints | None  # Set if these are only some of the rows given, drawn at random.
    are_new: bool = False

    @classmethod
    def of_fit(cls, model: Disentangler, X: Any, names: Sequence[Any] | None) -> "Described":
        """X is what was fitted: an array, or blocks that hold a sample."""
        rows, values = rows_at_hand(X)
        if rows is None or len(rows) == len(model.embedding_):
            return cls(model, legible(values, model), names, X.shape[0], None)
        return cls(cut_down(model, rows), legible(values, model), names, X.shape[0], rows)

    @classmethod
    def of(cls, model: Disentangler, X: Any, notices: list[str], **given: Any) -> "Described":
        """X is anything that `transform` takes. The training rows need no `batch` or `time`."""
        check_is_fitted(model)
        labels = model._labels(X, **given)
        X, names = _named(model, labels.measurements(X), notices)
        gaps = takes_gaps(model._views.views)
        if is_lazy(X):
            X = values = holding_sample(
                in_blocks(X), model.sample_size, seed_from(model.random_state), gaps
            )
        else:
            matrix = read_for(model._views.views, X, thread_count(model.n_jobs))
            values = model._checked(X, matrix, fitting=False).shaped
        if _are_training_rows(model, values, gaps):
            return cls.of_fit(_timed(model, labels), values, names)

        placed = model._place(X, notices, labels)
        if placed.outliers.mean() > 0.5:
            notices.append(_ALL_FAR)
            placed = placed._replace(outliers=np.zeros_like(placed.outliers))
        theirs = _with_rows(model, placed)
        theirs._recorded = None
        return replace(cls.of_fit(_timed(theirs, labels), values, names), are_new=True)


def cut_down(model: Disentangler, rows: Ints) -> Disentangler:
    """The model, with the results of these rows alone."""
    placed = Placement(model.embedding_[rows], model.piece_[rows], model.outliers_[rows])
    return _with_rows(model, placed)


def legible(X: Any, model: Disentangler) -> Any:
    """The rows with gaps filled and counts levelled, before any view scales or mixes features."""
    views, beside = model._views, Beside(thread_count(model.n_jobs))
    # People know their images by the pixels as they were.
    kept = views.leading(lambda view: isinstance(view, Fill) or (view.is_legible and X.ndim == 2))
    if kept.views:
        return kept.step(X, beside)
    if takes_gaps(views.views):  # A transformer of the user's fills only its own copy.
        matrix = as_matrix(X, beside.threads, unchecked=True)
        return Fill.fit(matrix, beside).apply(matrix, beside).shaped
    return X


def _named(model: Disentangler, X: Any, notices: list[str]) -> tuple[Any, Sequence[Any] | None]:
    """The values in the model's order of columns, and the columns' names."""
    if model._schema is not None and model._schema.options.features is not None:
        return model._conformed(X, notices), model._schema.options.features
    if model._schema is None and hasattr(type(X), "var_names"):
        X = read_anndata(X, ReadOptions())
    if model._schema is None and isinstance(X, Samples):
        return X.values, X.feature_names
    names = getattr(X, "columns", getattr(model, "feature_names_in_", None))
    return model._conformed(X, notices), names


def _are_training_rows(model: Disentangler, X: Any, has_gaps: bool) -> bool:
    """Never for a fit that did not hold all its rows, since the shape alone proves nothing."""
    n, width = X.shape[0], prod(X.shape[1:])
    if model._fingerprint is None or (n, width) != (len(model.embedding_), model.n_features_in_):
        return False
    of_all, of_some = divmod(model._fingerprint, 1 << 32)
    rows = telling_rows(n, width)
    told = X.take(rows) if isinstance(X, Blocks) else X[rows]
    if fingerprint(as_matrix(told, 1, unchecked=has_gaps)) != of_some:
        return False
    whole = X.take(np.arange(n)) if isinstance(X, Blocks) else X
    return of_all in (0, checksum(whole.reshape(n, -1)))  # Earlier files have only the other.


def _timed(model: Disentangler, labels: Labels) -> Disentangler:
    """The model with these times for its rows, unless it has its own."""
    timed = copy(model)
    timed._recorded = model._recorded or labels.recorded(len(model.embedding_))
    return timed


def _with_rows(model: Disentangler, placed: Placement) -> Disentangler:
    part = copy(model)
    part.embedding_, part.piece_, part.outliers_ = placed[:3]
    return part
