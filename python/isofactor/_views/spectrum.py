"""Views of curves: the log spectrum ignores a waveform's delay, and the slope its baseline."""

from dataclasses import dataclass

import numpy as np
import scipy

from .._numerics.matrix import SampleMatrix
from .._numerics.projection import ordinary_rows
from .._util.beside import Beside
from .._util.errors import InputError
from .._util.messages import Setting
from .._util.subsets import random_subset
from .._util.types import Floats
from .view import FittedView, Shape

_SHORTEST_WAVE, _ROWS_FOR_FLOOR = 4, 500
# Added to every magnitude, as a share of their median: the log of a null would be all noise.
_FLOOR = 0.05
# With no noise most magnitudes are nulls, and this share of the root mean square is added instead.
_LEAST_FLOOR = 1e-3
_VALUES_PER_REACH = 50  # A slope is fitted over 2% of the curve on either side.


@dataclass(frozen=True, eq=False)
class LogSpectrum(FittedView):
    name = "spectrum"
    description = "log spectra"

    floor: float

    @classmethod
    def fit(cls, X: SampleMatrix, beside: Beside) -> "LogSpectrum":
        if X.sample_shape[-1] < _SHORTEST_WAVE:
            raise InputError(
                Setting("view", cls.name),
                f" needs waveforms of at least {_SHORTEST_WAVE} values along the last axis, but "
                f"each sample has the shape {X.sample_shape}. Move time to the last axis.",
            )
        ids = ordinary_rows(X, random_subset(len(X), _ROWS_FOR_FLOOR, beside.seed), beside.threads)
        changing = _magnitudes(X.take(ids), beside.threads)[..., 1:].astype(np.float64)
        floor = max(_FLOOR * np.median(changing), _LEAST_FLOOR * np.sqrt(np.mean(changing**2)))
        return cls(float(floor) or 1.0)

    def apply(self, X: SampleMatrix, beside: Beside) -> SampleMatrix:
        logs = np.log1p(_magnitudes(X, beside.threads) / self.floor)
        return SampleMatrix(logs.reshape(len(X), -1), logs.shape[1:])

    def output_shape(self, shape: Shape) -> Shape:
        return (*shape[:-1], shape[-1] // 2 + 1)

    def is_sound(self, shape: Shape) -> bool:
        return self.floor > 0


class Derivative(FittedView):
    name = "derivative"
    description = "first derivative"

    @classmethod
    def fit(cls, X: SampleMatrix, beside: Beside) -> "Derivative":
        if X.sample_shape[-1] <= _SHORTEST_WAVE:
            raise InputError(Setting("view", cls.name), " needs 5 values along the last axis.")
        return cls()

    def apply(self, X: SampleMatrix, beside: Beside) -> SampleMatrix:
        from scipy.signal import savgol_filter  # It is slow to import.

        curves = X.dense("The derivative").reshape(-1, *X.sample_shape)
        window = 2 * max(X.sample_shape[-1] // _VALUES_PER_REACH, 2) + 1
        slopes = savgol_filter(curves, window, polyorder=2, deriv=1)
        return SampleMatrix(np.ascontiguousarray(slopes).reshape(len(X), -1), X.sample_shape)


def _magnitudes(X: SampleMatrix, threads: int) -> Floats:
    waves = X.dense("The Fourier transform").reshape(-1, *X.sample_shape)
    return np.abs(scipy.fft.rfft(waves, workers=threads))
