"""Rows as people read them, beside the factors that a model gives them."""

from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from math import prod
from typing import Any

import numpy as np
import pandas as pd

from .._blocks import Blocks, holding_sample, in_blocks, is_lazy, rows_at_hand
from .._disentangler import Disentangler
from .._input.annotated import read_anndata
from .._input.options import ReadOptions
from .._input.samples import Samples
from .._input.schema import with_schema
from .._manifold import warning_of_notices
from .._numerics.fingerprint import fingerprint, telling_rows
from .._numerics.matrix import as_matrix
from .._util.beside import Beside
from .._util.checks import seed_from
from .._util.checksum import checksum
from .._util.errors import InputError
from .._util.recorded import Recorded
from .._util.runtime import thread_count
from .._util.types import Bools, Floats, Ints
from .._verdict.diagnostics import TRUSTED
from .._views.chain import read_for, takes_gaps
from .._views.gaps import Fill
from .factors import Column, Piece, factor_name, factor_verdicts
from .models import as_model, kinds_of

_ALL_FAR = "Most of these rows are far from those of the fit, so their factors mean little."


@dataclass(frozen=True)
class Described:
    """What `explain`, the plots, the card and the report are all made from."""

    model: Any
    codes: Floats  # A column for each factor.
    piece: Ints
    outliers: Bools
    n_given: int
    recorded: Recorded | None = None  # The times of all the rows given.
    samples: Any = None  # Legible.
    names: Sequence[Any] | None = None
    rows: Ints | None = None  # Set if these are only some of the rows given, drawn at random.
    are_new: bool = False
    notices: list[str] = field(default_factory=list)

    @classmethod
    def of_codes(cls, model: Any, codes: Floats) -> "Described":
        return cls(model, codes, np.zeros(len(codes), int), np.zeros(len(codes), bool), len(codes))

    @classmethod
    def of_model(cls, model: Any) -> "Described":
        """The training rows, without their samples."""
        if not hasattr(model, "embedding_"):
            raise InputError(f"A {type(model).__name__} keeps no factors, so it needs the rows X.")
        own = cls.of_codes(model, model.embedding_)
        if not isinstance(model, Disentangler):
            return own
        return replace(own, piece=model.piece_, outliers=model.outliers_, recorded=model._recorded)

    def holding(self, X: Any, names: Sequence[Any] | None) -> "Described":
        """With the samples of X: an array, or blocks that hold some of the rows."""
        rows, values = rows_at_hand(X)
        part = self if rows is None or len(rows) == self.n_given else self.take(rows)
        return replace(part, samples=legible(values, self.model), names=names)

    def take(self, rows: Ints) -> "Described":
        codes, piece, outliers = self.codes[rows], self.piece[rows], self.outliers[rows]
        return replace(self, codes=codes, piece=piece, outliers=outliers, rows=rows)

    @cached_property
    def factors(self) -> list[Column]:
        model, d, found = self.model, self.codes.shape[1], []
        verdicts = factor_verdicts(model) if isinstance(model, Disentangler) else [TRUSTED] * d
        fitted = getattr(model, "embedding_", self.codes)
        for j, (kind, verdict) in enumerate(zip(kinds_of(model, d), verdicts, strict=True)):
            count = int(fitted[:, j].max()) + 1 if kind.is_categorical else 0
            values, levels = self.codes[:, j].astype(np.float64), list(map(str, range(count)))
            doubt = verdict * (verdict != TRUSTED)
            found.append(Column(factor_name(j), values, levels, kind.is_periodic, doubt=doubt))
        return found

    @cached_property
    def pieces(self) -> list[Piece]:
        """From the largest in the fit. Those that a factor tells apart count as one."""
        piece, pieces = self.piece * (not getattr(self.model, "_pieces_are_a_factor", False)), []
        categories = [factor.values for factor in self.factors if factor.levels]
        for number in np.unique(piece[~self.outliers]).tolist():
            rows = np.flatnonzero((piece == number) & ~self.outliers)
            keys = [own[rows] for own in (self.piece, *categories)]
            classes = pd.Series(rows).groupby(keys).ngroup().to_numpy()
            pieces.append(Piece(number, rows, [own.take(rows) for own in self.factors], classes))
        return pieces


def describe(
    model: Any, X: Any, *, batch: Any = None, time: Any = None, trial: Any = None
) -> Described:
    """X is anything that `transform` takes. The training rows need no `batch` or `time`."""
    model, given = as_model(model), {"batch": batch, "time": time, "trial": trial}
    if not isinstance(model, Disentangler):
        if any(own is not None for own in given.values()):
            raise InputError(f"A {type(model).__name__} takes no batch, time or trial.")
        values, schema = with_schema(model._as_array(X) if hasattr(model, "_as_array") else X)
        codes = np.asarray(model.transform(X if hasattr(model, "_schema") else values))
        names = schema.options.features if schema else getattr(X, "columns", None)
        values = values if isinstance(values, np.ndarray) else as_matrix(values, 1).shaped
        return Described.of_codes(model, codes).holding(values, names)

    with warning_of_notices(stacklevel=3) as notices:
        labels, gaps = model._labels(X, **given), takes_gaps(model._views.views)
        X, names = _named(model, labels.measurements(X), notices)
        if is_lazy(X):
            seed = seed_from(model.random_state)
            X = values = holding_sample(in_blocks(X), model.sample_size, seed, gaps)
        else:
            matrix = read_for(model._views.views, X, thread_count(model.n_jobs))
            values = model._checked(X, matrix, fitting=False).shaped
        if _are_training_rows(model, values, gaps):
            own = Described.of_model(model)
        else:
            codes, piece, outliers, _ = model._place(X, notices, labels)
            if outliers.mean() > 0.5:
                notices.append(_ALL_FAR)
                outliers = np.zeros_like(outliers)
            own = Described(model, codes, piece, outliers, len(codes), are_new=True)
    recorded = own.recorded or labels.recorded(own.n_given)
    return replace(own, recorded=recorded, notices=notices).holding(values, names)


def legible(X: Any, model: Any) -> Any:
    """The rows with gaps filled and counts levelled, before any view scales or mixes features."""
    if not isinstance(model, Disentangler):
        return X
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
