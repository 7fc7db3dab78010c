"""What all the estimators share with scikit-learn."""

import warnings
from copy import deepcopy
from inspect import signature
from typing import Any

import numpy as np
from sklearn.base import BaseEstimator, ClassNamePrefixFeaturesOutMixin, TransformerMixin
from sklearn.utils.validation import check_is_fitted, validate_data

from ._numerics.matrix import SampleMatrix, as_matrix
from ._util.errors import InputError, within
from ._util.naming import as_label
from ._util.types import Floats

_FITTED = ("_map", "_views", "_schema", "_fingerprint", "_baseline", "_recorded", "_labels_in")


def has_feature_names(X: Any) -> bool:
    """scikit-learn refuses names that repeat or are only partly text. The values are still good."""
    names = list(X.columns) if hasattr(type(X), "columns") else []
    return all(isinstance(name, str) for name in names) and 0 < len(set(names)) == len(names)


class ShowsCard(BaseEstimator):
    """Once fitted, it shows in a notebook what it found, in place of scikit-learn's diagram."""

    def _repr_html_inner(self) -> str:
        from ._report.card import render_card

        return render_card(self) if self.__sklearn_is_fitted__() else super()._repr_html_inner()

    def _repr_mimebundle_(self, **_: Any) -> dict[str, str]:
        html = {"text/html": self._repr_html_()} if hasattr(self, "_repr_html_") else {}
        return {"text/plain": repr(self), **html}


class Estimator(ClassNamePrefixFeaturesOutMixin, TransformerMixin, BaseEstimator):
    n_components_: int
    _labels_in: list[str] | None = None  # Of columns that scikit-learn ignores, such as numbers.

    @property
    def _n_features_out(self) -> int:
        return self.n_components_

    def __sklearn_is_fitted__(self) -> bool:
        return hasattr(self, "n_components_")

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.input_tags.sparse = True
        tags.input_tags.three_d_array = True
        return tags

    def __reduce__(self) -> tuple[Any, ...]:
        from ._storage.pickles import reduce_estimator

        return reduce_estimator(self)

    # Pickles go through the model file. Copies need not.
    def __copy__(self: Any) -> Any:
        twin = object.__new__(type(self))
        twin.__setstate__(dict(self.__getstate__()))
        return twin

    def __deepcopy__(self: Any, memo: dict[int, Any]) -> Any:
        twin = memo[id(self)] = object.__new__(type(self))
        twin.__setstate__(deepcopy(self.__getstate__(), memo))
        return twin

    def __setstate__(self, state: dict[str, Any]) -> None:
        if "_atlas" in state:
            from ._storage.old_pickles import upgrade_first_release

            upgrade_first_release(state)
        # A setting that is newer than the pickle gets its default.
        declared = signature(type(self).__init__).parameters.values()
        defaults = {each.name: each.default for each in declared if each.default is not each.empty}
        super().__setstate__(defaults | vars(self) | state)

    def _forget(self) -> None:
        """A fit that fails must not leave the last one's results beside its own."""
        for name in [name for name in vars(self) if name.endswith("_") or name in _FITTED]:
            delattr(self, name)

    def _read(self, X: Any, threads: int, *, fitting: bool) -> SampleMatrix:
        if fitting:
            self._forget()
        else:
            check_is_fitted(self)
        samples = as_matrix(X, threads, fewest_rows=2 if fitting else 1)
        return self._checked(X, samples, fitting=fitting)

    def _checked(self, X: Any, samples: SampleMatrix, *, fitting: bool) -> SampleMatrix:
        """Notes the names and the shape of the samples read from X, or holds them to the fit's."""
        self._check_labels(X, fitting=fitting)
        named = X if has_feature_names(X) else samples.values
        with within():
            validate_data(self, named, reset=fitting, skip_check_array=True)
        if fitting:
            self._sample_shape = samples.sample_shape
        elif (
            min(len(self._sample_shape), len(samples.sample_shape)) > 1
            and samples.sample_shape != self._sample_shape
        ):
            raise InputError(
                f"The samples have shape {samples.sample_shape}, "
                f"but the model was fitted on {self._sample_shape}."
            )
        return samples

    def _check_labels(self, X: Any, *, fitting: bool) -> None:
        """scikit-learn checks the order only of text, but wavelengths and years are names too."""
        if not hasattr(X, "iloc") or X.ndim != 2:
            return
        labels = [as_label(label) for label in X.columns]
        if fitting:
            self._labels_in = None if has_feature_names(X) else labels
            return
        names = getattr(self, "feature_names_in_", None)
        fitted = self._labels_in if names is None else list(names)
        if fitted is None or fitted == labels or len(fitted) != len(labels):
            return
        if names is not None and has_feature_names(X):
            return
        new, old = next(pair for pair in zip(labels, fitted, strict=True) if pair[0] != pair[1])
        change = f"X has the column {new} where the fit had {old}"
        if sorted(labels) == sorted(fitted):
            raise InputError(f"{change}. The columns must be in the same order as in the fit.")
        if [str(at) for at in range(len(labels))] not in (labels, fitted):
            warnings.warn(f"{change}. The columns are taken in their order.", stacklevel=2)

    def _read_factors(self, Z: Any) -> Floats:
        check_is_fitted(self)
        factors = as_matrix(Z, 1, "Z")
        if factors.sample_shape != (self.n_components_,):
            shape = (len(factors), *factors.sample_shape)
            raise InputError(f"Z must have shape (n, {self.n_components_}), not {shape}.")
        return np.vstack(list(factors.blocks()))
