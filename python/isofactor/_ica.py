"""Linear independent component analysis."""

from typing import Any

import numpy as np

from ._estimator import Estimator
from ._numerics.matrix import SampleMatrix
from ._numerics.principal import Centred
from ._numerics.unmixing import ALGORITHMS, rotation, skew_signs, whitening
from ._util import _core
from ._util.blas import serial_blas
from ._util.checks import MOST_SOURCES, check_choice, check_components, seed_from
from ._util.errors import InputError
from ._util.messages import Setting
from ._util.runtime import thread_count
from ._util.types import Floats, Seed

_VALUES_CHECKED = 100_000
# A direction with less of the largest spread is float32 rounding, not signal.
_RANK_TOLERANCE = 5e-7


class ICA(Estimator):
    """Unmix linear mixtures of independent, non-Gaussian sources.

    Parameters
    ----------
    n_components : int or None
        How many sources to find, at most 256. None means one for each feature.
    algorithm : {"entropy", "fastica"}
        "entropy" fits each source's density, so it also suits skewed, two-peaked and on/off
        sources. "fastica" is scikit-learn's, at a tight tolerance.
    random_state : int, RandomState, Generator or None

    Attributes
    ----------
    components_ : ndarray of shape (n_components, n_features)
        The sources are `(X - mean_) @ components_.T`, with unit variance, strongest first.
    mixing_ : ndarray of shape (n_features, n_components)
    mean_ : ndarray of shape (n_features,)

    Examples
    --------
    >>> import numpy as np
    >>> import isofactor as iso
    >>> sources = np.random.default_rng(0).random((2000, 2))
    >>> found = iso.ICA().fit_transform(sources @ [[1, 0.6], [0.4, 1]])
    >>> iso.metrics.mcc(found, sources) > 0.99
    True
    """

    def __init__(
        self, n_components: int | None = None, *, algorithm: str = "entropy", random_state: Seed = 0
    ) -> None:
        self.n_components = n_components
        self.algorithm = algorithm
        self.random_state = random_state

    @serial_blas()
    def fit(self, X: Any, y: Any = None) -> "ICA":
        """Learn the unmixing from rows of mixed signals. `y` is ignored."""
        algorithm = check_choice("algorithm", self.algorithm, ALGORITHMS)
        threads, seed = thread_count(None), seed_from(self.random_state)
        samples = self._read(X, threads, fitting=True)
        width = samples.width
        if self.n_components is None and width > MOST_SOURCES:
            advice = (Setting("n_components"), f" to at most {MOST_SOURCES}.")
            raise InputError(f"X has {width} features; set ", *advice)
        wanted = width if self.n_components is None else self.n_components
        d = check_components(wanted, width, most=MOST_SOURCES)

        centred = Centred(samples)
        axes = np.eye(d) if d == width else centred.principal_axes(d, seed)
        scores = centred.times(axes)
        if d == width:  # Nothing is dropped, so the features' units must not decide the rank.
            spreads = scores.std(axis=0)
            units = np.where(spreads > 1e-14 * np.abs(centred.mean), spreads, np.inf)
            axes, scores = axes / units, scores / units
        to_white, spreads = whitening(scores - scores.mean(axis=0))
        floor = 0 if d == width else 1e-14 * np.abs(centred.mean).max()
        is_signal = spreads > max(_RANK_TOLERANCE * spreads[0], floor)
        if _is_single_precision(samples):
            is_signal &= _rounding_of(axes @ to_white, centred.mean) < 1
        rank = int(is_signal.sum())
        if rank == 0:
            raise InputError(
                f"All {len(samples)} rows of X are equal (rank 0), so there is nothing to unmix."
            )
        if rank < d:
            raise InputError(
                f"X has rank {rank} once centred, which is lower than the {d} components asked "
                f"for. Use n_components={rank} or less."
            )

        unmixing = to_white @ rotation(scores @ to_white, algorithm, seed, threads)
        components = (axes @ unmixing * skew_signs(scores @ unmixing)).T
        mixing = np.linalg.inv(components) if d == width else np.linalg.pinv(components)
        order = np.argsort(-np.linalg.norm(mixing, axis=0), kind="stable")
        self.components_, self.mixing_, self.mean_ = (
            components[order],
            mixing[:, order],
            centred.mean,
        )
        self.n_components_ = d
        return self

    @serial_blas()
    def transform(self, X: Any) -> Floats:
        """The sources behind each row."""
        threads = thread_count(None)
        rows, unmixing = self._read(X, threads, fitting=False).rows(), self.components_.T
        return _core.project(rows, self.mean_, np.ascontiguousarray(unmixing), threads)[0]

    def inverse_transform(self, Z: Any) -> Floats:
        """Mix sources back into samples."""
        mixed = self._read_factors(Z) @ self.mixing_.T + self.mean_
        return mixed.reshape(-1, *self._sample_shape)


def _is_single_precision(samples: SampleMatrix) -> bool:
    """Also true of fractions that were float32 before they were widened."""
    if samples.values.dtype == np.float32:
        return True
    some = (samples.values.data if samples.is_sparse else samples.values.ravel())[:_VALUES_CHECKED]
    with np.errstate(over="ignore"):
        return bool((some.astype(np.float32) == some).all() and (some != some.round()).any())


def _rounding_of(weights: Floats, mean: Floats) -> Floats:
    """For each column of weights, a few times the spread that float32 adds to features' offsets."""
    return np.finfo(np.float32).eps * np.linalg.norm(weights * mean[:, None], axis=0)
