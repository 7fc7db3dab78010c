"""What the nonlinear estimators share: a shell round the pipeline, and factors for new rows."""

import warnings
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import replace
from typing import Any

from sklearn.utils.validation import check_is_fitted

from ._blocks import Blocks, in_blocks, is_lazy
from ._estimator import Estimator
from ._fit.blocks import fit_blocks
from ._fit.options import FitOptions
from ._fit.pipeline import fit
from ._fit.placing import place_blocks, place_lazily
from ._fit.result import FitResult
from ._io.schema import InputSchema
from ._mapping.draft import LazyMap
from ._mapping.fitted_map import Placement
from ._numerics.backend import open_backend
from ._util.beside import Beside
from ._util.errors import InputError
from ._util.messages import Setting
from ._util.progress import progress_line
from ._util.runtime import serial_blas, thread_count
from ._util.types import Bools, Floats
from ._views.chain import ViewChain, read_for
from ._views.counts import LogCounts


class ManifoldEstimator(Estimator):
    n_jobs: int | None
    device: str
    devices_: dict[str, str]
    embedding_: Floats
    outliers_: Bools
    _views: ViewChain
    _map: LazyMap
    _schema: InputSchema | None = None  # Set if the input came with names or from files.

    def fit_transform(self, X: Any, y: Any = None, *, neighbors: Any = None) -> Floats:
        """Fit, and return a copy of `embedding_`."""
        return self.fit(X, neighbors=neighbors).embedding_.copy()

    def transform(self, X: Any) -> Any:
        """Give new rows coordinates, by linear interpolation among their nearest training rows.

        The result is a NumPy array; for a Dask array it is a Dask array, and nothing is computed.
        """
        check_is_fitted(self)
        with warning_of_notices(stacklevel=3) as notices:
            X = self._conformed(X, notices)
            if not is_lazy(X):
                return self._place(X, notices, judge=False).coordinates
        threads = thread_count(self.n_jobs)
        return place_lazily(self._blocks_of(X), self._views, self._map.get(threads), threads)

    @serial_blas()
    def _run(
        self, X: Any, options: FitOptions, neighbors: Any, notices: list[str], verbose: bool = False
    ) -> None:
        """Fits, and keeps the result. A fit that fails leaves none, not even an earlier one."""
        self._forget()
        try:
            with open_backend(self.device, self.n_jobs) as backend, progress_line(verbose) as say:
                beside = Beside(backend.threads, options.seed, notices)
                if options.unmixes and is_lazy(X):
                    if neighbors is not None:
                        why = " cannot be given with a Dask array: a sample is fitted."
                        raise InputError(Setting("neighbors"), why)
                    blocks = replace(in_blocks(X), verbose=verbose)
                    self._read(blocks.stand_in(2), 1, fitting=True)
                    result = fit_blocks(blocks, options, beside, backend, say)
                else:
                    samples = read_for(options.views, X, backend.threads, fewest_rows=2)
                    self._checked(X, samples, fitting=True)
                    result = fit(samples, options, beside, backend, say, neighbors)
                self._keep(result, backend.threads)
                self.devices_ = backend.devices()
        except BaseException:
            self._forget()
            raise

    def _keep(self, result: FitResult, threads: int) -> None:
        self._views, self._map = result.views, LazyMap.of(result.map, threads)
        self.embedding_, self.outliers_ = result.placement.coordinates, result.placement.outliers
        for name, value in result.findings.attributes.items():
            setattr(self, f"{name}_", value)
        self.n_components_ = self.embedding_.shape[1]

    def _conformed(self, X: Any, notices: list[str], from_images: bool = False) -> Any:
        if self._schema is None:
            return X
        counts = self._views.find(LogCounts)
        shares = None if counts is None else counts.shares
        return self._schema.conform(X, shares, notices, from_images)

    @serial_blas()
    def _place(self, X: Any, notices: list[str], *, judge: bool = True) -> Placement:
        """The rows' coordinates, pieces, and whether they are far from the training rows."""
        threads = thread_count(self.n_jobs)
        if is_lazy(X):
            return place_blocks(self._blocks_of(X), self._views, self._map.get(threads), threads)
        samples = self._checked(X, read_for(self._views.views, X, threads), fitting=False)
        viewed = self._views.apply(samples, Beside(threads, notices=notices))
        return self._map.get(threads).place(viewed, threads, judge=judge)

    def _blocks_of(self, X: Any) -> Blocks:
        blocks = in_blocks(X, self._sample_shape)
        self._read(blocks.stand_in(), 1, fitting=False)
        return blocks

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
        for notice in notices:
            warnings.warn(str(notice), stacklevel=stacklevel + 2)
