"""What the nonlinear estimators share: coordinates for every row, and for new ones."""

from typing import Any

import numpy as np

from ._chart import Chart, place_on_nearest
from ._cleaning import Distinct
from ._estimator import Estimator
from ._reduction import Reduction
from ._runtime import serial_blas, thread_count
from ._samples import Samples
from ._types import Floats, Ints
from ._unmixing import skew_signs


class ManifoldEstimator(Estimator):
    n_jobs: int | None
    # If set, the charts hold projected rows, and new rows are projected before they are placed.
    _reduction: Reduction | None = None

    def fit_transform(self, X: Any, y: Any = None, *, neighbors: Any = None) -> Floats:
        """Fit, and return a copy of `embedding_`."""
        return self.fit(X, neighbors=neighbors).embedding_.copy()

    @serial_blas()
    def transform(self, X: Any) -> Floats:
        """Give new rows coordinates, by linear interpolation among their nearest training rows."""
        threads = thread_count(self.n_jobs)
        samples = self._read(X, threads, fitting=False)
        if self._reduction is not None:
            samples = self._reduction.apply(samples, threads)[0]
        parts = samples.stored_like(self._charts[0].samples)
        return np.vstack(
            [place_on_nearest(self._charts, part.rows(), threads)[0] for part in parts]
        )

    def _lift(self, factors: Floats, piece: int) -> Floats:
        with serial_blas():
            lifted = self._charts[piece].lift(factors, self._samples, thread_count(self.n_jobs))
        return lifted.reshape(-1, *self._sample_shape)

    def _publish(
        self,
        samples: Samples,
        charts: list[Chart],
        distinct: Distinct,
        stragglers: Ints,
        threads: int,
    ) -> Ints:
        """Set the fitted attributes from the pieces' charts. Returns each row's piece."""
        n, d = len(distinct.first_equal), charts[0].coordinates.shape[1]
        embedding, piece = np.empty((n, d)), np.full(n, -1)
        for number, chart in enumerate(charts):
            embedding[chart.ids], piece[chart.ids] = chart.coordinates, number
        left = distinct.ids[piece[distinct.ids] < 0]
        if len(left):
            embedding[left], piece[left] = place_on_nearest(
                charts, charts[0].samples.rows(left), threads
            )
        embedding, piece = embedding[distinct.first_equal], piece[distinct.first_equal]

        self._samples, self._charts = samples, []
        for number, chart in enumerate(charts):
            rows = piece == number
            own = embedding[rows]
            centre = np.where(chart.periodic, 0, own.mean(axis=0))
            own -= centre
            scale = np.where(
                chart.periodic, 1, skew_signs(own) / np.maximum(own.std(axis=0), 1e-300)
            )
            embedding[rows] = own * scale
            self._charts.append(chart.rescaled(centre, scale))

        far = np.zeros(n, bool)
        far[stragglers] = True
        self.embedding_, self.outliers_, self.n_components_ = (
            embedding,
            far[distinct.first_equal],
            d,
        )
        return piece
