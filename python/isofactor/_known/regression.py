"""One column's posterior: Gaussian processes, weighed by their evidence.

With P the inverse of a covariance and S = y'Py, integrating the scale out leaves the evidence
|P|^(c/2) S^(-v/2), for c outputs and v degrees of freedom. Without row i, S falls by
(Py)_i^2 / P_ii, and |P| is divided by P_ii.
"""

import numpy as np
from scipy.special import gammaln, logsumexp, softmax

from .._util.types import Floats
from .prior import covariances, mixtures, variances
from .units import Units

# Variances of the noise and of the unknown mean, against a mixture's of about 1.
_NOISES, _MEAN = np.array([1e-6, 1e-4, 0.002, 0.01, 0.05, 0.25, 1]), 10.0
# Exact values are rare, and among a few rows a smooth function can pass through them by chance.
_NOISE_WEIGHTS = np.array([0.02, 0.1, 1, 1, 1, 1, 0.5])
# Members are kept until they hold this share of the weight, and no more than so many.
_KEPT, _MOST_MEMBERS = 0.99, 64


class Posterior:
    """A member is a mixture, a noise and a warp. Those are the first axes; then row and output."""

    def __init__(self, points: list[Floats], units: Units) -> None:
        (amplitudes, priors), (_, m, c) = mixtures(len(points)), units.targets.shape
        y = units.targets - (centres := np.median(units.targets, axis=1, keepdims=True))
        energies, axes = np.linalg.eigh(covariances(amplitudes, points, points) + _MEAN)
        inverse = 1 / (np.maximum(energies, 0)[:, None, None] + _NOISES[:, None, None])
        turned = axes[:, None, None]
        pulls = turned @ (inverse[..., None] * (turned.swapaxes(3, 4) @ y))
        diagonals, log_dets = inverse @ axes.swapaxes(1, 2)[:, None] ** 2, -np.log(inverse).sum(3)
        sizes = (pulls * y).sum(axis=(3, 4))
        prior, slope = np.log(np.outer(priors, _NOISE_WEIGHTS))[..., None], units.slopes.mean(1)
        evidence = prior + _evidence(log_dets, sizes, m, c) + (m - 1) * slope
        mixture, noise, warp = np.indices(evidence.shape).reshape(3, -1)

        left = (sizes[..., None] - (pulls**2).sum(4) / diagonals).clip(1e-12 * sizes[..., None])
        without = _evidence(log_dets[..., None] + np.log(diagonals), left, m - 1, c)
        without += prior[..., None] + (m * slope[:, None] - units.slopes) * (m - 2) / (m - 1)
        without = without.reshape(-1, m)
        means = (units.targets - pulls / diagonals[..., None]).reshape(-1, m, c)
        spreads = np.sqrt(left / diagonals / _divisor(m - 1, c)).reshape(-1, m)
        # What the other rows say of each, and the log of how much better a blunder explains it.
        self.left_out = units.mixed(softmax(without, axis=0), warp == 1, means, spreads)
        self.blunders = logsumexp(without, axis=0) - logsumexp(evidence) + units.of_a_blunder()

        weights = softmax(evidence.ravel())
        best = np.argsort(-weights, kind="stable")[:_MOST_MEMBERS]
        best = best[: np.searchsorted(weights[best].cumsum(), _KEPT) + 1]
        member = mixture, noise, warp = mixture[best], noise[best], warp[best]
        self.units, self._points, self._amplitudes = units, points, amplitudes[mixture]
        self._weights, self._is_logged = weights[best, None] / weights[best].sum(), warp == 1
        self._centres, self._pulls = centres[warp], pulls[member]
        self._roots = axes[mixture] * inverse[mixture, noise] ** 0.5  # Of P.
        self._noises, self._scales = _NOISES[noise, None], sizes[member][:, None] / _divisor(m, c)

    def predict(self, points: list[Floats]) -> Floats:
        across = covariances(self._amplitudes, points, self._points) + _MEAN
        own = variances(self._amplitudes, points) + _MEAN + self._noises
        spreads = np.sqrt(self._scales * np.maximum(own - ((across @ self._roots) ** 2).sum(2), 0))
        means = self._centres + across @ self._pulls
        return self.units.mixed(self._weights, self._is_logged, means, spreads)


def _evidence(log_dets: Floats, sizes: Floats, m: int, c: int) -> Floats:
    """Its log. The mean has taken one row's freedom."""
    half = c * (m - 1) / 2
    return gammaln(half) - c * log_dets / 2 - half * np.log(np.pi * sizes)


def _divisor(m: int, c: int) -> float:
    """From S to the variance of Student's t."""
    return max(c * (m - 1) - 2, 1)
