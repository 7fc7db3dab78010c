"""What the nonlinear estimators share: a shell round the pipeline, and factors for new rows."""

import warnings
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import replace
from typing import Any

import numpy as np
from sklearn.utils.validation import check_is_fitted

from ._blocks import in_blocks, is_lazy
from ._estimator import Estimator, has_feature_names
from ._fit.blocks import fit_blocks
from ._fit.options import FitOptions
from ._fit.placing import place_lazily
from ._fit.result import FitResult
from ._fit.streaming import fit_in_memory
from ._mapping.draft import LazyMap
from ._model import UNLABELLED, ManifoldModel
from ._numerics.backend import open_backend
from ._numerics.baseline import quick_baseline
from ._numerics.fingerprint import fingerprint, telling_rows
from ._util.beside import Beside
from ._util.blas import serial_blas
from ._util.checksum import checksum
from ._util.errors import InputError
from ._util.labels import Labels
from ._util.messages import Setting
from ._util.progress import progress_line
from ._util.runtime import thread_count
from ._util.types import Floats
from ._views.chain import read_for
from ._views.counts import LogCounts


class ManifoldEstimator(Estimator, ManifoldModel):
    def fit_transform(self, X: Any, y: Any = None, *, neighbors: Any = None) -> Floats:
        """Fit, and return a copy of `embedding_`."""
        return self.fit(X, neighbors=neighbors).embedding_.copy()

    def transform(self, X: Any) -> Any:
        """Give new rows coordinates, by linear interpolation among their nearest training rows.

        The result is a NumPy array; for a Dask array it is a Dask array, and nothing is computed.
        """
        return self._transform(X, UNLABELLED)

    def _transform(self, X: Any, labels: Labels, *, score: bool = False) -> Any:
        """The rows' coordinates, or their scores."""
        check_is_fitted(self)
        with warning_of_notices(stacklevel=4) as notices:
            X, threads = self._conformed(labels.measurements(X), notices), thread_count(self.n_jobs)
            if not is_lazy(X):
                placed = self._place(X, notices, labels, judge=False, score=score)
                return placed.scores if score else placed.coordinates
            blocks = self._blocks_of(X, notices, labels)
            return place_lazily(blocks, self._views, self._map.get(threads), threads, score=score)

    @serial_blas()
    def _run(
        self,
        X: Any,
        options: FitOptions,
        notices: list[str],
        neighbors: Any,
        labels: Labels = UNLABELLED,
        verbose: bool = False,
    ) -> FitResult:
        """Fits, and keeps the result. A fit that fails leaves none, not even an earlier one."""
        self._forget()
        try:
            with open_backend(self.device, self.n_jobs) as backend, progress_line(verbose) as say:
                columns = None if is_lazy(X) or not has_feature_names(X) else tuple(X.columns)
                beside = Beside(backend.threads, options.seed, notices, columns=columns)
                beside = replace(beside, names=options.feature_names)
                beside = replace(beside, device=str(self.device), progress=say)
                if options.unmixes and is_lazy(X):
                    if neighbors is not None:
                        why = " cannot be given with a Dask array: a sample is fitted."
                        raise InputError(Setting("neighbors"), why)
                    blocks = replace(in_blocks(X), verbose=verbose, notices=notices)
                    self._read(blocks.stand_in(2), 1, fitting=True)
                    blocks = replace(blocks, **labels.of_rows(blocks.shape[0]))
                    result = fit_blocks(blocks, options, beside, backend)
                else:
                    samples = read_for(options.views, X, backend.threads, fewest_rows=2)
                    self._checked(X, samples, fitting=True)
                    told = samples.take(telling_rows(len(samples), samples.width))
                    self._fingerprint = fingerprint(told) | checksum(samples.values) << 32
                    beside = replace(beside, **labels.of_rows(len(samples)))
                    result = fit_in_memory(samples, options, beside, backend, neighbors)
                    if options.unmixes and result.views.find(LogCounts) is None:
                        self._baseline = quick_baseline(samples)
                self._keep(result, backend.threads)
                self.devices_ = backend.devices()
                return result
        except BaseException:
            self._forget()
            raise

    def _keep(self, result: FitResult, threads: int) -> None:
        self._views, self._map = result.views, LazyMap.of(result.map, threads)
        self.embedding_, self.outliers_ = result.placement.coordinates, result.placement.outliers
        if self.outliers_.mean() > 0.9:  # Plots and shares need some rows. The scores still tell.
            self.outliers_ = np.zeros_like(self.outliers_)
        for name, value in result.attributes.items():
            setattr(self, f"{name}_", value)
        self.n_components_ = self.embedding_.shape[1]


@contextmanager
def warning_of_notices(stacklevel: int) -> Iterator[list[str]]:
    """A list whose entries become warnings. `stacklevel` counts as it does in the `with` block."""
    notices: list[str] = []
    try:
        yield notices
    finally:
        for notice in dict.fromkeys(notices):
            warnings.warn(str(notice), stacklevel=stacklevel + 2)
