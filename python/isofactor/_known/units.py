"""Known values as the targets of a regression, and its results in their units again."""

import numpy as np

from .._util.types import Bools, Floats

# A logarithm may be extrapolated, or doubted, by so much. Beyond it the mean would say nothing.
_MOST_LOG = 2.0
# A correct angle is often far from its prediction, so a blunder needs that much more proof.
_FOR_ANGLES = 50


class Units:
    """The targets are (warps, rows, outputs): an angle's cosine and sine, or values and logs."""

    def __init__(self, values: Floats, period: float) -> None:
        self.values, self.period = values, period
        self._offset = values[values > 0].min() / 2 if values.min() == 0 else 0  # For a blank.
        if period:
            self.targets = np.exp(2j * np.pi * values / period).view(float).reshape(1, -1, 2)
        else:
            logs = [np.log(values + self._offset)] if values.min() >= 0 else []
            self.targets = np.array([values, *logs])[..., None]
        # The log of each warp's slope, which makes their densities comparable.
        self.slopes = -self.targets[..., 0] * np.arange(len(self.targets))[:, None]

    def mixed(self, weights: Floats, is_log: Bools, means: Floats, sds: Floats) -> Floats:
        """The mean and standard deviation of a mixture, whose members run along the first axis."""
        if self.period:
            mean = (weights * (means @ [1, 1j])).sum(axis=0)
            across = ((means @ [1, 1j]) * np.exp(-1j * np.angle(mean))).imag
            sd = np.sqrt((weights * (sds**2 + across**2)).sum(axis=0)) / abs(mean).clip(1e-9, 1)
            start = 0 if self.values.min() >= 0 else -np.pi
            angle = (np.angle(mean) - start) % (2 * np.pi) + start
            return np.array([angle, np.minimum(sd, np.pi / 3**0.5)]) * self.period / (2 * np.pi)
        means, sds = means[..., 0].copy(), sds.copy()
        medians = np.exp(np.minimum(means[is_log], self.targets[-1].max() + _MOST_LOG))
        means[is_log] = medians - self._offset
        sds[is_log] = medians * np.sinh(np.minimum(sds[is_log], _MOST_LOG))
        mean = (weights * means).sum(axis=0)
        return np.array([mean, np.sqrt((weights * (sds**2 + (means - mean) ** 2)).sum(axis=0))])

    def of_a_blunder(self) -> Floats:
        """Its log density: even on the unit disc for an angle, or else Cauchy about the median."""
        steps = np.abs(self.values - np.median(self.values))
        scale = 2 * np.median(steps[steps > 0])
        return -np.log(np.pi * (_FOR_ANGLES if self.period else scale + steps**2 / scale))

    def errors(self, found: Floats) -> Floats:
        steps, half = found - self.values, self.period / 2
        return (steps + half) % self.period - half if self.period else steps
