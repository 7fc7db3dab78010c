"""What a Calibrator has learned, and its predictions. Like a model, it needs no scikit-learn."""

from typing import Any

import numpy as np

from .._blocks import is_lazy
from .._model import FactorModel
from .._util.blas import serial_blas
from .._util.errors import InputError
from .._util.labels import Labels
from .._util.runtime import thread_count
from .._util.types import Floats
from .column import Column
from .points import PointMap

_AT_ONCE = 256


class Calibration:
    disentangler_: FactorModel
    _map: PointMap
    _columns: list[Column]
    _is_flat = False  # Whether y had one axis.

    @serial_blas()
    def _predict(self, X: Any, labels: Labels, notices: list[str]) -> Floats:
        """Of shape (2, rows, columns of y): the means, and their standard deviations."""
        model, threads, parts = self.disentangler_, thread_count(self.disentangler_.n_jobs), []
        plain, viewed = plain_and_viewed(model, X, labels, notices)
        factors = model._map.get(threads).place(viewed, threads).coordinates
        for at in np.array_split(np.arange(len(factors)), len(factors) // _AT_ONCE + 1):
            points = self._map.apply(plain.take(at), viewed.take(at), factors[at], model.periodic_)
            parts.append(np.stack([own.predict(*points) for own in self._columns], axis=2))
        return np.hstack(parts)

    def _table(self, X: Any, labels: Labels) -> dict[str, Floats]:
        found = self._predict(X, labels, []).transpose(2, 0, 1)
        names = [own.known.name + end for own in self._columns for end in ("", "_sd")]
        return dict(zip(names, found.reshape(len(names), -1), strict=True))


def plain_and_viewed(model: FactorModel, X: Any, labels: Labels, notices: list[str]) -> Any:
    if is_lazy(X):
        raise InputError("Known values need rows in memory, not a Dask array or a cluster.")
    (samples, beside), (first, rest) = model._new_rows(X, notices, labels), model._views.numeric
    return [plain := first.apply(samples, beside), rest.apply(plain, beside)]
