"""Samples in the order of time."""

import numpy as np

from .._util.checks import check_number
from ._arguments import Dataset, Seed, check_counts

_SENSORS, _LAYERS, _GAIN = 16, 3, 2.4


def make_recording(
    n: int,
    *,
    n_factors: int = 2,
    speed: float = 0.05,
    noise: float = 0.003,
    random_state: Seed = 0,
) -> Dataset:
    """Factors that wander independently, read by sixteen sensors that mix them and saturate.

    The mixing stretches some regions many times more than others, so the rows alone do not tell the
    factors. They are in the order of time, which does: fit them with ``time=range(n)``.

    Parameters
    ----------
    n : number of readings. A longer recording from the same seed continues a shorter one.
    n_factors : number of factors. Each is a random walk that bounces off 0 and 1.
    speed : standard deviation of a factor's step.
    noise : standard deviation of Gaussian noise added to every value. Values lie within ±1.

    Returns
    -------
    X : float64, ``(n, 16)``.
    Z : ``(n, n_factors)``.

    Examples
    --------
    >>> import isofactor as iso
    >>> X, Z = iso.datasets.make_recording(100, n_factors=3)
    >>> X.shape, Z.shape
    ((100, 16), (100, 3))
    """
    check_counts(n=n, n_factors=n_factors)
    check_number("speed", speed)
    check_number("noise", noise)
    mixing, walking, measuring = np.random.default_rng(random_state).spawn(3)
    free = walking.random(n_factors) + walking.normal(scale=speed, size=(n, n_factors)).cumsum(0)
    Z = np.abs(free - 2 * np.round(free / 2))
    X = 2 * Z - 1
    for _ in range(_LAYERS):
        weights = mixing.normal(scale=_GAIN / np.sqrt(X.shape[1]), size=(X.shape[1], _SENSORS))
        X = X @ weights + mixing.uniform(-1, 1, _SENSORS)
        X /= np.hypot(1, X)
    return X + measuring.normal(scale=noise, size=X.shape), Z
