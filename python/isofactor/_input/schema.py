"""How a model's input was read, so that new input can be read and laid out alike."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from math import prod
from typing import Any, cast

import numpy as np

from .._blocks import after_step
from .._util.beside import Beside
from .._util.errors import InputError
from .._util.labels import Labels
from .._util.types import Floats
from .annotated import read_anndata
from .matching import match_columns
from .options import ReadOptions
from .pixels import match_images
from .samples import Samples


@dataclass(frozen=True)
class InputSchema:
    options: ReadOptions
    sample_shape: tuple[int, ...]
    pixel_type: str | None = None  # Set if the samples came from image files or a film.

    @classmethod
    def of(cls, samples: Samples, options: ReadOptions, from_images: bool) -> "InputSchema":
        values = samples.values
        # The size itself, since a longer side would mean another for images of other proportions.
        size = None if options.resize is None else values.shape[2:0:-1]
        options = replace(options, resize=size, features=samples.feature_names)
        options = replace(options, in_blocks=False, columns=None)  # The names settle the columns.
        return cls(options, tuple(values.shape[1:]), values.dtype.name if from_images else None)

    def conform(
        self, X: Any, shares: Floats | None, notices: list[str], from_images: bool = False
    ) -> Any:
        """The values of input that has names, in the model's order. Other input is left alone.

        Given each gene's share of the training counts, rare genes may be absent.
        """
        wanted = self.options.features
        if hasattr(type(X), "var_names"):
            X = read_anndata(X, ReadOptions(key=self.options.key))
        elif hasattr(X, "iloc") and wanted and _are_names(X.columns, wanted):
            is_wanted = np.isin(list(map(str, X.columns)), wanted)
            X = X.loc[:, is_wanted] if is_wanted.any() else X
            X = Samples(X.to_numpy(), [], feature_names=list(map(str, X.columns)))
        if not isinstance(X, Samples):
            return X
        names, fitted_shape = X.feature_names, self.sample_shape

        def match(X: Any, beside: Beside) -> Any:
            if from_images and self.pixel_type is not None:
                X = match_images(X, fitted_shape, self.pixel_type)
            X = match_columns(X, names, wanted, shares, beside.notices)
            shape = tuple(X.shape[1:])
            is_flattened = min(len(shape), len(fitted_shape)) <= 1
            if shape != fitted_shape and not (is_flattened and prod(shape) == prod(fitted_shape)):
                has, had = (" x ".join(map(str, sides)) for sides in (shape, fitted_shape))
                raise InputError(
                    f"Each sample has {has} values, but the model was fitted on {had}."
                )
            return X

        return after_step(X.values, match, notices)


def with_schema(X: Any, labels: Labels | None = None) -> tuple[Any, InputSchema | None]:
    """The values of input that comes with names to remember, and their layout. Others have none."""
    labels = labels or Labels()
    options = ReadOptions(**cast(Any, labels.names), time_format=labels.time_format)
    samples = read_anndata(X, ReadOptions("X")) if hasattr(type(X), "var_names") else X
    if isinstance(samples, Samples):
        return samples.values, InputSchema.of(samples, options, from_images=False)
    if not labels.names:
        return X, None
    X = labels.measurements(X)
    return X, InputSchema(replace(options, features=list(map(str, X.columns))), X.shape[1:])


def _are_names(columns: Any, wanted: Sequence[str]) -> bool:
    """Whole numbers are names if the model has them, unless they only count from 0."""
    if columns.dtype.kind not in "iu":
        return True
    return list(columns) != list(range(len(columns))) and set(wanted) <= set(map(str, columns))
