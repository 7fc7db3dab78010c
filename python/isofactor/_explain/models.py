"""Whatever gives rows their factors: our estimators, anyone else's, or a pair of functions."""

from collections.abc import Callable
from typing import Any

import numpy as np
from sklearn.base import BaseEstimator
from sklearn.utils.validation import check_is_fitted

from .._known.calibrator import Calibrator
from .._mapping.kinds import Kinds
from .._util.errors import InputError
from .._util.types import Floats

_ROWS_AT_ONCE, _ROUNDING = 256, 1e-9


def as_model(given: Any) -> Any:
    """Something with `transform`."""
    if isinstance(given, tuple) and len(given) == 2 and all(map(callable, given)):
        return Coder(*given)
    if not isinstance(given, Calibrator) and not hasattr(given, "transform"):
        choices = "a fitted estimator, or a pair (encode, decode) of functions"
        raise InputError(f"The model comes first: {choices}, not a {type(given).__name__}.")
    if isinstance(given, BaseEstimator):
        check_is_fitted(given)
    return getattr(given, "disentangler_", given)


def kinds_of(model: Any, d: int) -> Kinds:
    return Kinds.of(getattr(model, "periodic_", [False] * d), getattr(model, "categorical_", ()))


def pieces_are_a_factor(model: Any) -> bool:
    """Whether they are the classes or levels of its last factor."""
    if not np.any(getattr(model, "piece_", 0)) or not model._map.is_aligned:
        return False
    return bool(np.ptp(model.embedding_[model.piece_ == 0, -1]) <= _ROUNDING)


class Coder:
    """A user's encoder and decoder. The decoder gets codes of the type that the encoder gave."""

    def __init__(self, encode: Callable[[Any], Any], decode: Callable[[Any], Any]) -> None:
        self._encode, self._decode = encode, decode

    def transform(self, X: Any) -> Floats:
        return self._run(self._encode, X, X).reshape(len(X), -1)

    def inverse_transform(self, codes: Floats) -> Floats:
        return self._run(self._decode, codes.reshape(-1, *self._code.shape[1:]), self._code)

    def _run(self, function: Any, rows: Any, like: Any) -> Floats:
        owner, results = getattr(function, "__self__", function), []
        modes = {part: part.training for part in getattr(owner, "modules", list)()}
        like = next(owner.parameters(), like) if modes else like
        try:
            for part in modes:  # Or dropout would act, and batch norms would learn from the plot.
                part.training = False
            for start in range(0, len(rows), _ROWS_AT_ONCE):
                batch = rows[start : start + _ROWS_AT_ONCE]
                if hasattr(like, "new_tensor") and like is not rows:
                    batch = like.new_tensor(_array(batch))
                found = function(batch)
                found = found[0] if isinstance(found, tuple) else found  # A VAE's mean.
                results.append(_array(found))
        finally:
            for part, mode in modes.items():
                part.training = mode
        if function is self._encode:
            self._code = found
        return np.concatenate(results)


def _array(values: Any) -> Floats:
    return np.asarray(values.detach().cpu().double() if hasattr(values, "detach") else values)
