"""Any scikit-learn transformer as a view."""

from dataclasses import dataclass, replace
from typing import Any

from .._numerics.matrix import SampleMatrix, as_matrix
from .._util.beside import Beside
from .._util.errors import InputError
from .._util.messages import Setting
from .entries import copied
from .view import FittedView, Shape


@dataclass(frozen=True)
class Transformer:
    """The user's object is left as it is: a clone of it is fitted."""

    given: Any
    takes_gaps = True  # It may fill them. Its output is checked.

    def fit(self, X: SampleMatrix, beside: Beside) -> "FittedTransformer":
        from sklearn.base import clone  # Models without a transformer load no scikit-learn.

        view = FittedTransformer(clone(self.given, safe=False), beside.columns, ())
        view.transformer.fit(view.as_it_takes(X))
        return replace(view, shape=view.apply(X.take(slice(2)), beside).sample_shape)


@dataclass(frozen=True, eq=False)
class FittedTransformer(FittedView):
    name = "transformer"
    takes_gaps = True

    transformer: Any
    columns: tuple[str, ...] | None
    shape: Shape

    def apply(self, X: SampleMatrix, beside: Beside) -> SampleMatrix:
        output = self.transformer.transform(self.as_it_takes(X))
        viewed = as_matrix(output, beside.threads, f"The output of {self.describe()}")
        if len(viewed) != len(X):
            fault = f" must give a row for each row, but {self.describe()} turned {len(X):,} into "
            raise InputError(Setting("view"), f"{fault}{len(viewed):,}.")
        return viewed

    def as_it_takes(self, X: SampleMatrix) -> Any:
        """A copy, since it may work in place; with names, and in the samples' shape if it can."""
        X = copied(X)
        if self.columns is not None and not X.is_sparse:
            import pandas as pd

            return pd.DataFrame(X.values, columns=list(self.columns))
        if not hasattr(self.transformer, "__sklearn_tags__"):
            return X.shaped
        tags = self.transformer.__sklearn_tags__()
        return X.shaped if tags.no_validation or tags.input_tags.three_d_array else X.values

    def describe(self) -> str:
        return type(self.transformer).__name__

    def output_shape(self, shape: Shape) -> Shape:
        return self.shape
