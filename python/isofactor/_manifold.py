"""What the nonlinear estimators share: coordinates for every row, and for new ones."""

from typing import TYPE_CHECKING, Any

import numpy as np
from sklearn.utils.validation import check_is_fitted

from ._blocks import Blocks, in_blocks, is_lazy
from ._estimator import Estimator
from ._graph.cleaning import Distinct
from ._mapping.fitted_map import Draft, LazyMap, LeftOut, Placement
from ._mapping.interpolator import Interpolator, place_on_nearest
from ._numerics.matrix import SampleMatrix
from ._numerics.projection import Projection
from ._numerics.unmixing import skew_signs
from ._util.runtime import serial_blas, thread_count
from ._util.types import Bools, Floats, Ints

if TYPE_CHECKING:
    from ._recipe import Recipe


class ManifoldEstimator(Estimator):
    n_jobs: int | None
    devices_: dict[str, str]
    embedding_: Floats
    outliers_: Bools
    _map: LazyMap

    def fit_transform(self, X: Any, y: Any = None, *, neighbors: Any = None) -> Floats:
        """Fit, and return a copy of `embedding_`."""
        return self.fit(X, neighbors=neighbors).embedding_.copy()

    def transform(self, X: Any) -> Any:
        """Give new rows coordinates, by linear interpolation among their nearest training rows.

        The result is a NumPy array; for a Dask array it is a Dask array, and nothing is computed.
        """
        check_is_fitted(self)
        recipe = self._recipe()
        if is_lazy(X):
            X = in_blocks(X, (recipe.preprocessing.sample_shape if recipe else self._sample_shape))
        if recipe is not None:
            X = recipe.prepare_any(X, self.n_jobs)
        if isinstance(X, Blocks):
            from ._fit.placing import place_lazily

            threads = thread_count(self.n_jobs)
            self._read(X.stand_in(), threads, fitting=False)
            return place_lazily(X, self._map.get(threads), threads)
        return self._place(X, judge=False).coordinates

    @serial_blas()
    def _place(self, X: Any, *, judge: bool = True) -> Placement:
        """Prepared rows' coordinates, pieces, and whether they are far from the training rows."""
        threads = thread_count(self.n_jobs)
        if isinstance(X, Blocks):
            from ._fit.placing import place_all

            self._read(X.stand_in(), threads, fitting=False)
            return place_all(X, self._map.get(threads), threads)
        samples = self._read(X, threads, fitting=False)
        return self._map.get(threads).place(samples, threads, judge=judge)

    @serial_blas()
    def _lift(self, factors: Floats, piece: int) -> Floats:
        threads = thread_count(self.n_jobs)
        lifted = self._map.get(threads).lift(factors, piece, threads)
        lifted, recipe = lifted.reshape(-1, *self._sample_shape), self._recipe()
        return lifted if recipe is None else recipe.preprocessing.undo(lifted)

    def _recipe(self) -> "Recipe | None":
        """The preprocessing that came with the model, if it was fitted from files."""
        if not hasattr(self, "_attachment"):
            return None
        from ._recipe import Recipe  # It needs _storage, which needs this module.

        return Recipe.unpack(self._attachment)

    def _publish(
        self,
        samples: SampleMatrix,
        projection: Projection | None,
        interpolators: list[Interpolator],
        distinct: Distinct,
        outliers: Ints,
        threads: int,
    ) -> tuple[Draft, Ints]:
        """Set `embedding_` and `outliers_`. Returns the rescaled charts, and each row's piece."""
        n, d = len(distinct.first_equal), interpolators[0].coordinates.shape[1]
        embedding, piece = np.empty((n, d)), np.full(n, -1)
        for number, interpolator in enumerate(interpolators):
            embedding[interpolator.ids], piece[interpolator.ids] = interpolator.coordinates, number
        left, working = distinct.ids[piece[distinct.ids] < 0], interpolators[0].samples
        if len(left):
            embedding[left], piece[left], _ = place_on_nearest(
                interpolators, working.rows(left), threads
            )
        embedding, piece = embedding[distinct.first_equal], piece[distinct.first_equal]

        rescaled = []
        for number, interpolator in enumerate(interpolators):
            rows = piece == number
            own = embedding[rows]
            centre = np.where(interpolator.periodic, 0, own.mean(axis=0))
            own -= centre
            # Only fitted points have a say in the signs, so that stragglers cannot flip them.
            signs = skew_signs(interpolator.coordinates - interpolator.coordinates.mean(axis=0))
            scale = np.where(interpolator.periodic, 1, signs / np.maximum(own.std(axis=0), 1e-300))
            embedding[rows] = own * scale
            rescaled.append(interpolator.rescaled(centre, scale))

        far = np.zeros(n, bool)
        far[outliers] = True
        self.embedding_, self.outliers_ = embedding, far[distinct.first_equal]
        aside = Interpolator(working, left, embedding[left], np.zeros(d, bool), 1)
        left_out = LeftOut(aside, piece[left], far[left]) if len(left) else None
        return Draft(samples, projection, rescaled, left_out), piece
