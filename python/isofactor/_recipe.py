"""How a model's input was read and preprocessed, so that new input can be treated alike."""

import warnings
from dataclasses import dataclass, replace
from functools import partial
from math import prod
from typing import Any

import numpy as np

from ._blocks import Blocks
from ._io import ReadOptions, Samples
from ._io.images import match_images
from ._io.matching import match_columns
from ._storage import Attachment
from ._util.archive import InconsistentError, require, value
from ._util.runtime import thread_count
from ._views.preprocessing import Preprocessing

_VERSION = 1
_NULL = type(None)
_READ_OPTIONS: dict[str, tuple[type, ...]] = {
    "key": (str, _NULL),
    "id_column": (str, _NULL),
    "aside": (list,),
    "transpose": (bool,),
    "resize": (list, _NULL),
}
_LEARNED_ARRAYS = ("shares", "kept", "scale", "centre", "axes")
_PIXEL_TYPES = (None, "uint8", "uint16", "float32")


@dataclass(frozen=True)
class Recipe:
    options: ReadOptions
    preprocessing: Preprocessing
    pixel_type: str | None = None
    """Set if the samples came from image files."""

    @classmethod
    def of(
        cls, samples: Samples, options: ReadOptions, learned: Preprocessing, from_images: bool
    ) -> "Recipe":
        # The size itself, since a longer side would mean another for images of other proportions.
        size = None if options.resize is None else samples.values.shape[2:0:-1]
        options = replace(options, resize=size, features=samples.feature_names)
        return cls(options, learned, samples.values.dtype.name if from_images else None)

    def prepare(self, samples: Samples, from_images: bool, threads: int, notices: list[str]) -> Any:
        """The rows to give to the model."""
        X, match = samples.values, partial(self._match, samples.feature_names, from_images)
        X = X.then(match, notices) if isinstance(X, Blocks) else match(X, notices)
        return self.preprocessing.apply(X, threads, notices)

    def _match(self, names: list[str] | None, from_images: bool, X: Any, notices: list[str]) -> Any:
        learned = self.preprocessing
        if from_images and self.pixel_type is not None:
            X = match_images(X, learned.sample_shape, self.pixel_type)
        X = match_columns(X, names, self.options.features, learned.shares, notices)
        shape, fitted_shape = tuple(X.shape[1:]), learned.sample_shape
        if shape != fitted_shape and (
            prod(shape) != prod(fitted_shape) or min(len(shape), len(fitted_shape)) > 1
        ):
            has, had = (" x ".join(map(str, sides)) for sides in (shape, fitted_shape))
            raise ValueError(f"Each sample has {has} values, but the model was fitted on {had}.")
        return X

    def prepare_any(self, X: Any, n_jobs: int | None = None) -> Any:
        """`prepare` for whatever a caller gives to `transform`; notices become warnings."""
        notices: list[str] = []
        wanted = self.options.features
        if hasattr(X, "var_names"):
            from ._io.annotated import read_anndata

            X = read_anndata(X, ReadOptions(key=self.options.key))
        elif hasattr(X, "iloc") and wanted and X.columns.dtype.kind not in "iu":
            X = X.loc[:, X.columns.astype(str).isin(wanted)] if set(X) & set(wanted) else X
            X = Samples(X.to_numpy(), [], feature_names=list(map(str, X.columns)))
        if isinstance(X, Samples):
            prepared = self.prepare(X, False, thread_count(n_jobs), notices)
        else:
            prepared = self.preprocessing.apply(X, thread_count(n_jobs), notices)
        for notice in notices:
            warnings.warn(notice, stacklevel=4)
        return prepared

    def pack(self) -> Attachment:
        options, learned = self.options, self.preprocessing
        settings = {
            "version": _VERSION,
            "key": options.key,
            "id_column": options.id_column,
            "aside": list(options.aside),
            "transpose": options.transpose,
            "resize": list(options.resize) if isinstance(options.resize, tuple | list) else None,
            "feature_names": None if options.features is None else list(options.features),
            "pixel_type": self.pixel_type,
            "sample_shape": list(learned.sample_shape),
            "log": learned.log,
            "depth": learned.depth,
        }
        arrays = {name: getattr(learned, name) for name in _LEARNED_ARRAYS}
        return Attachment(settings, {name: a for name, a in arrays.items() if a is not None})

    @classmethod
    def unpack(cls, attachment: Attachment) -> "Recipe":
        try:
            return cls._unpack(attachment.settings, attachment.arrays)
        except InconsistentError as error:
            raise ValueError(f"The model's preprocessing is damaged: {error}.") from None

    @classmethod
    def _unpack(cls, settings: dict[str, Any], arrays: dict[str, Any]) -> "Recipe":
        if value(settings, "version", int) > _VERSION:
            raise ValueError("The model's preprocessing is of a newer format. Upgrade isofactor.")
        read = {name: value(settings, name, *kinds) for name, kinds in _READ_OPTIONS.items()}
        names = value(settings, "feature_names", list, _NULL)
        shape = tuple(value(settings, "sample_shape", list))
        pixel_type = value(settings, "pixel_type", str, _NULL)
        sides = [*shape, *(read["resize"] or ())]
        require(all(type(side) is int and side > 0 for side in sides), "a size is garbled")
        require(read["resize"] is None or len(read["resize"]) == 2, "a size is garbled")
        require(pixel_type in _PIXEL_TYPES, "the pixel type is unknown")
        texts = [*read["aside"], *(names or ())]
        require(all(type(text) is str for text in texts), "a name is garbled")
        require(names is None or len(names) == prod(shape), "the names do not fit the samples")
        _check_arrays(arrays, prod(shape))
        log, depth = value(settings, "log", bool), value(settings, "depth", float, _NULL)
        options = ReadOptions(**read, features=names, remembered=frozenset(read))
        return cls(options, Preprocessing(shape, log, depth, **arrays), pixel_type)


def _check_arrays(arrays: dict[str, Any], width: int) -> None:
    require(set(arrays) <= set(_LEARNED_ARRAYS), "it has an unknown step")
    require(("centre" in arrays) == ("axes" in arrays), "half of the PCA is missing")
    n_kept = arrays["kept"].size if "kept" in arrays else width
    for name, array in arrays.items():
        rows = width if name == "shares" else n_kept
        fits = array.ndim == 1 + (name == "axes") and len(array) == rows and array.size > 0
        if name == "kept":
            fits = fits and array.dtype.kind == "i" and 0 <= array.min() <= array.max() < width
        else:
            fits = fits and array.dtype == np.float64 and bool(np.isfinite(array).all())
        require(fits, f"{name} is garbled")
