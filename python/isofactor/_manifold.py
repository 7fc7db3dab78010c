"""What the nonlinear estimators share: a shell round the pipeline, and factors for new rows."""

import warnings
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd
from sklearn.utils.validation import check_is_fitted

from ._blocks import Blocks, in_blocks, is_lazy
from ._estimator import Estimator, has_feature_names
from ._fit.blocks import fit_blocks
from ._fit.options import FitOptions
from ._fit.placing import place_blocks, place_lazily, place_rows
from ._fit.result import FitResult
from ._fit.streaming import fit_in_memory
from ._input.schema import InputSchema
from ._mapping.draft import LazyMap
from ._mapping.fitted_map import Placement
from ._numerics.backend import open_backend
from ._numerics.baseline import Baseline, quick_baseline
from ._numerics.fingerprint import fingerprint, telling_rows
from ._numerics.matrix import SampleMatrix
from ._util.beside import Beside
from ._util.blas import serial_blas
from ._util.checksum import checksum
from ._util.errors import InputError
from ._util.labels import Labels
from ._util.messages import Setting
from ._util.progress import progress_line
from ._util.recorded import Recorded
from ._util.runtime import thread_count
from ._util.types import Bools, Floats
from ._views.chain import ViewChain, read_for
from ._views.counts import LogCounts

_NONE = Labels()


class ManifoldEstimator(Estimator):
    n_jobs: int | None
    device: str
    devices_: dict[str, str]
    embedding_: Floats
    outliers_: Bools
    _views: ViewChain
    _map: LazyMap
    _schema: InputSchema | None = None  # Set if the input came with names or from files.
    _fingerprint: int | None = None  # Of the training rows, if they were in memory.
    _baseline: Baseline | None = None  # Their columns, for the command to compare new rows with.
    _recorded: Recorded | None = None  # Their times, for the report.

    def fit_transform(self, X: Any, y: Any = None, *, neighbors: Any = None) -> Floats:
        """Fit, and return a copy of `embedding_`."""
        return self.fit(X, neighbors=neighbors).embedding_.copy()

    def transform(self, X: Any) -> Any:
        """Give new rows coordinates, by linear interpolation among their nearest training rows.

        The result is a NumPy array; for a Dask array it is a Dask array, and nothing is computed.
        """
        return self._transform(X, _NONE)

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
        labels: Labels = _NONE,
        verbose: bool = False,
    ) -> FitResult:
        """Fits, and keeps the result. A fit that fails leaves none, not even an earlier one."""
        self._forget()
        try:
            with open_backend(self.device, self.n_jobs) as backend, progress_line(verbose) as say:
                columns = None if is_lazy(X) or not has_feature_names(X) else tuple(X.columns)
                beside = Beside(backend.threads, options.seed, notices, columns=columns)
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

    def _conformed(self, X: Any, notices: list[str], from_images: bool = False) -> Any:
        if self._schema is None:
            return X
        counts = self._views.find(LogCounts)
        shares = None if counts is None else counts.shares
        rows = self._schema.conform(X, shares, notices, from_images)
        names = getattr(self, "feature_names_in_", None)  # scikit-learn looks for them again.
        return rows if names is None or rows is X else pd.DataFrame(rows, columns=names, copy=False)

    @serial_blas()
    def _place(
        self,
        X: Any,
        notices: list[str],
        labels: Labels = _NONE,
        *,
        judge: bool = True,
        score: bool = False,
    ) -> Placement:
        """The rows' coordinates, pieces, and whether they are far from the training rows."""
        threads = thread_count(self.n_jobs)
        if is_lazy(X):
            blocks = self._blocks_of(X, notices, labels)
            return place_blocks(blocks, self._views, self._map.get(threads), threads, score=score)
        samples, beside = self._new_rows(X, notices, labels)
        with progress_line(getattr(self, "verbose", False)) as say:
            fitted_map, beside = self._map.get(threads), replace(beside, progress=say)
            return place_rows(samples, self._views, fitted_map, beside, judge=judge, score=score)

    def _new_rows(self, X: Any, notices: list[str], labels: Labels) -> tuple[SampleMatrix, Beside]:
        """Checked against the fit, and ready for its views."""
        self._check_batch(labels)
        threads = thread_count(self.n_jobs)
        samples = self._checked(X, read_for(self._views.views, X, threads), fitting=False)
        beside = Beside(threads, notices=notices, **labels.of_rows(len(samples)))
        self._check_time(beside)
        return samples, replace(beside, device=str(self.device))

    def _blocks_of(self, X: Any, notices: list[str], labels: Labels) -> Blocks:
        self._check_batch(labels)
        # Labels need the rows' numbers, so then chunks of unknown size are measured.
        blocks = in_blocks(
            X, None if labels.batch or labels.time or labels.trial else self._sample_shape
        )
        self._read(blocks.stand_in(), 1, fitting=False)
        of_rows = labels.of_rows(blocks.shape[0])
        self._check_time(Beside(notices=notices, **of_rows))
        return replace(blocks, notices=notices, **of_rows)

    def _check_time(self, beside: Beside) -> None:
        if (view := self._views.time_filter) is not None:
            view.check(beside)
            if beside.batches is not None and not self._views.levels:
                beside.notices.append(
                    "The model was fitted without batches, so their labels only kept the "
                    "recordings apart. Nothing was levelled."
                )

    def _check_batch(self, labels: Labels) -> None:
        name, given, fitted = Setting("batch"), len(labels.batch), len(self._views.levels)
        if fitted and not given:
            advice = " for new rows too. A label that it has not seen is levelled on its own rows."
            raise InputError("The model was fitted with ", name, ", so it needs ", name, advice)
        if fitted and given != fitted:
            raise InputError(name, f" has {given} columns, but the model was fitted with {fitted}.")
        # Labels also keep several recordings apart, which needs no levels.
        if given and not (fitted or self._views.time_filter):
            raise InputError("The model was fitted without ", name, ", so it cannot level batches.")

    @serial_blas()
    def _lift(self, factors: Floats, piece: int) -> Floats:
        threads = thread_count(self.n_jobs)
        return self._views.undo(self._map.get(threads).lift(factors, piece, threads))


@contextmanager
def warning_of_notices(stacklevel: int) -> Iterator[list[str]]:
    """A list whose entries become warnings. `stacklevel` counts as it does in the `with` block."""
    notices: list[str] = []
    try:
        yield notices
    finally:
        for notice in dict.fromkeys(notices):
            warnings.warn(str(notice), stacklevel=stacklevel + 2)
