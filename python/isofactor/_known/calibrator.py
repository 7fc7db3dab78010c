"""From a few known values to every row's, in their units and with error bars."""

from collections.abc import Sequence
from typing import Any

import numpy as np
import pandas as pd
from scipy.spatial.distance import cdist
from sklearn.base import RegressorMixin, clone
from sklearn.utils.validation import check_is_fitted

from .._disentangler import Disentangler
from .._estimator import ShowsCard
from .._fit.answer import Rivals
from .._input.schema import with_schema
from .._manifold import warning_of_notices
from .._mapping.kinds import Kinds
from .._numerics.matrix import as_matrix
from .._util.blas import serial_blas
from .._util.checks import check_integer
from .._util.errors import InputError
from .._util.labels import Labels
from .._util.subsets import random_subset
from .._util.types import Ints
from .calibration import Calibration, plain_and_viewed
from .column import Column
from .points import PointMap
from .values import Known, known_columns

# So many rows give the principal axes, or compete to be suggested.
_ROWS = 1500
# There is a principal axis for each known row, within these limits.
_AXES = 32, 256
# For suggestions: the variances of a measurement and of a trend, against that of the bends.
_NOISE, _TREND = 0.1, 0.1


class Calibrator(RegressorMixin, ShowsCard, Calibration):
    """Predict values that are known for only a few rows, in their units and with error bars.

    Parameters
    ----------
    disentangler : Disentangler or None
        A copy of it is fitted to all rows, and never sees the known values. By default it finds a
        factor for each column of `y`, and at least two.
    periods : dict or None
        The period of each column of `y` that is an angle, by its name or its number.

    Attributes
    ----------
    disentangler_ : Disentangler
    left_out_ : DataFrame
        For each known value: its "column", "row" and "value"; what the other known rows predict
        for it, as "predicted" and "sd"; and whether it is a "suspect", which the model ignores.

    Examples
    --------
    >>> import isofactor as iso
    >>> X, truth = iso.datasets.make_swiss_roll(1000)
    >>> heights = [*truth[:8, 1], *[None] * 992]
    >>> iso.Calibrator().fit(X, heights).score(X, truth[:, 1]) > 0.98
    True
    """

    disentangler_: Disentangler

    def __init__(self, disentangler: Disentangler | None = None, *, periods: Any = None) -> None:
        self.disentangler = disentangler
        self.periods = periods

    @classmethod
    def _of(cls, learned: Calibration) -> "Calibrator":
        periods = {own.known.name: own.known.period for own in learned._columns if own.known.period}
        model: Any = cls(clone(learned.disentangler_), periods=periods or None)
        vars(model).update(vars(learned))
        return model

    def __reduce__(self) -> tuple[Any, ...]:
        from .._storage.pickles import reduce_estimator

        return reduce_estimator(self)

    def __sklearn_is_fitted__(self) -> bool:
        return hasattr(self, "disentangler_")

    def fit(
        self, X: Any, y: Any, *, batch: Any = None, time: Any = None, trial: Any = None
    ) -> "Calibrator":
        """Fit to all rows of `X`. `y` has a row for each, with NaN where a value is unknown.

        Each column needs three known values. A warning names any that the others contradict. The
        other arguments are those of `Disentangler.fit`, and a `y` from pandas is matched by index.
        """
        self.__dict__.pop("disentangler_", None)
        if not isinstance(self.disentangler, Disentangler | None):
            raise InputError("disentangler must be a Disentangler or None.")
        with warning_of_notices(stacklevel=2) as notices:
            labels = Labels.of(X, batch=batch, time=time, trial=trial)
            values, schema = with_schema(X, labels)
            is_array = hasattr(values, "shape") and values.shape  # Reading one would copy it.
            n, *shape = (values if is_array else as_matrix(values, 1, unchecked=True).values).shape
            known = known_columns(y, X, n, self.periods, notices)
            default = Disentangler(min(max(len(known), 2), int(np.prod(shape))))
            model = clone(self.disentangler or default)
            rivals = model._fit(values, notices, labels, schema=schema).rivals
            self._is_flat = np.ndim(y) == 1
            self._calibrate(model, rivals, known, (values, labels))
            notices += self._remarks(range(n))
        return self

    def predict(
        self,
        X: Any,
        *,
        return_std: bool = False,
        batch: Any = None,
        time: Any = None,
        trial: Any = None,
    ) -> Any:
        """Values in the units and shape of `y`; with `return_std`, also their errors' spreads."""
        check_is_fitted(self)
        with warning_of_notices(stacklevel=2) as notices:
            labels = self.disentangler_._labels(X, batch=batch, time=time, trial=trial)
            rows = self.disentangler_._conformed(labels.measurements(X), notices)
            found = self._predict(rows, labels, notices)
        mean, sd = found[..., 0] if self._is_flat else found
        return (mean, sd) if return_std else mean

    @property
    def left_out_(self) -> pd.DataFrame:
        names = "column", "row", "value", "predicted", "sd", "suspect"
        each = [(*own.known[:3], *own.left_out, own.is_suspect) for own in self._columns]
        tables = [pd.DataFrame(dict(zip(names, own, strict=True))) for own in each]
        return pd.concat(tables, ignore_index=True)

    def _remarks(self, ids: Sequence[object]) -> list[str]:
        return [remark for own in self._columns for remark in own.remarks(ids)]

    @serial_blas()
    def _calibrate(
        self, model: Disentangler, rivals: Rivals | None, known: list[Known], X: tuple[Any, Labels]
    ) -> None:
        rows = plain_and_viewed(model, *X, [])
        count = int(np.clip(max(len(own.rows) for own in known), *_AXES))
        self._map, self._columns = PointMap.of(rows, rivals, _usual_rows(model), count), []
        for own in known:
            plain, viewed = (each.take(own.rows) for each in rows)
            points = self._map.apply(plain, viewed, model.embedding_[own.rows], model.periodic_)
            self._columns.append(Column(own, points[0]))
        self.disentangler_ = model


@serial_blas()
def suggest_rows(model: Disentangler | Calibrator, n: int) -> Ints:
    """The numbers of the `n` training rows that are most worth measuring next, best first.

    `model` is a fitted `Disentangler`, or a `Calibrator`, whose known rows are then allowed for.

    Examples
    --------
    >>> import isofactor as iso
    >>> X, truth = iso.datasets.make_swiss_roll(1000)
    >>> iso.suggest_rows(iso.Disentangler(2).fit(X), 5).shape
    (5,)
    """
    if not isinstance(model, Disentangler | Calibrator):
        raise InputError(f"Give a Disentangler or a Calibrator, not {type(model).__name__}.")
    check_is_fitted(model)
    inner: Any = getattr(model, "disentangler_", model)
    known = np.unique(model.left_out_.row) if isinstance(model, Calibrator) else np.zeros(0, int)
    rows = np.r_[known, np.setdiff1d(_usual_rows(inner), known)]
    n = check_integer("The number of rows to suggest", n, 1, len(rows) - len(known))
    points = Kinds.of(inner.periodic_).euclidean(inner.embedding_[rows]) / inner.n_components_**0.5
    left = 1 + _TREND * points @ points.T + np.exp(-cdist(points, points, "sqeuclidean"))
    taken: list[int] = []
    for step in range(len(known) + n):  # Each row takes most from the variance that is left.
        own = left.diagonal() + _NOISE
        gains = np.einsum("ij,ij->i", left, left) / own
        gains[taken] = -1
        taken.append(best := step if step < len(known) else int(gains.argmax()))
        left -= np.outer(left[best], left[best] / own[best])
    return rows[taken[len(known) :]]


def _usual_rows(model: Disentangler) -> Ints:
    rows = np.flatnonzero(~model.outliers_).astype(np.int32)
    return rows[random_subset(len(rows), _ROWS, 0)]
