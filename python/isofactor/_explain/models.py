"""Whatever gives rows their factors: our estimators, anyone else's, or a pair of functions."""

import sys
from collections.abc import Callable
from math import prod
from typing import Any

import numpy as np
from sklearn.base import BaseEstimator
from sklearn.utils.validation import check_is_fitted

from .._known.calibrator import Calibrator
from .._mapping.kinds import Kinds
from .._util.errors import InputError
from .._util.evaluating import evaluating
from .._util.types import Floats

_ROWS_AT_ONCE = 256


def as_model(given: Any) -> Any:
    """Something with `transform`."""
    if isinstance(given, tuple | list) and len(given) == 2 and all(map(callable, given)):
        return Coder(*given)
    if not isinstance(given, Calibrator) and not hasattr(given, "transform"):
        choices = "a fitted estimator, or a pair (encode, decode) of functions"
        raise InputError(f"The model comes first: {choices}, not a {type(given).__name__}.")
    if isinstance(given, BaseEstimator):
        check_is_fitted(given)
    return getattr(given, "disentangler_", given)


def kinds_of(model: Any, d: int) -> Kinds:
    return Kinds.of(getattr(model, "periodic_", [False] * d), getattr(model, "categorical_", ()))


class Coder:
    """A user's encoder and decoder. The decoder gets codes of the type that the encoder gave."""

    def __init__(self, encode: Callable[[Any], Any], decode: Callable[[Any], Any]) -> None:
        self._encode, self._decode = encode, decode
        self._input: Any = None  # A tensor, if the rows were tensors before they were read.

    def transform(self, X: Any) -> Floats:
        self._shape, like = np.shape(X[:1])[1:], X if self._input is None else self._input
        return self._run(self._encode, X, like).reshape(len(X), -1)

    def inverse_transform(self, codes: Floats) -> Floats:
        samples = self._run(self._decode, codes.reshape(-1, *self._code.shape[1:]), self._code)
        is_flattened = samples.shape[1:] == (prod(self._shape),)
        return samples.reshape(-1, *self._shape) if is_flattened else samples

    def _as_array(self, X: Any) -> Any:
        torch = sys.modules.get("torch")
        if torch is None or not isinstance(
            X, torch.utils.data.Dataset | torch.utils.data.DataLoader
        ):
            return X
        from .._input.loaders import as_array

        self._input = torch.empty(0)
        return as_array(X)

    def _run(self, function: Any, rows: Any, like: Any) -> Floats:
        owner, results = getattr(function, "__self__", function), []
        like = next(owner.parameters(), like) if hasattr(owner, "modules") else like
        with evaluating(owner):
            for start in range(0, len(rows), _ROWS_AT_ONCE):
                batch = rows[start : start + _ROWS_AT_ONCE]
                if hasattr(like, "new_tensor") and like is not rows:
                    batch = like.new_tensor(_array(batch))
                found = _mean(function(batch), is_code=function is self._encode)
                results.append(_array(found))
        if function is self._encode:
            self._code = found
        return np.concatenate(results)


def _mean(found: Any, *, is_code: bool) -> Any:
    """A VAE gives it first in a tuple or a list, or gives a torch distribution."""
    is_list = is_code and isinstance(found, list) and np.ndim(found[0]) > 1
    found = found[0] if is_list or isinstance(found, tuple) else found
    return found.mean if hasattr(found, "rsample") else found


def _array(values: Any) -> Floats:
    return np.asarray(values.detach().cpu().double() if hasattr(values, "detach") else values)
