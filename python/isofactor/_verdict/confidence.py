"""Each factor's expected correlation with the real cause that it follows.

A found factor is taken to be the true one plus independent errors, one for each thing that can go
wrong. Each measure gives the variance of one, so the correlation is 1 / sqrt(1 + their sum).
"""

from collections.abc import Iterable
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from .._util.types import Floats
from .reasons import Cause, Reason
from .scales import SCALES

# A factor has failed below the first, where it is half error, and is trusted from the second. From
# the third, no other method or view could do much better, so the search ends.
FAILED_BELOW, TRUSTED_FROM, SETTLED_FROM = 0.7, 0.95, 0.97
# Fewer rows cannot bear a measure out.
FEWEST_ROWS = 50

REASONS = {
    "blur": Reason.BLURRED,
    "leftover": Reason.LEFTOVER,
    "branching": Reason.BRANCHES,
    "folding": Reason.BRANCHES,
    "forking": Reason.BRANCHES,
    "roughness": Reason.ROUGH,
    "residual": Reason.UNEXPLAINED,
    "filling": Reason.NO_HOLE,
    "seam": Reason.TORN,
    "gap": Reason.UNCLOSED,
    "redundancy": Reason.SPARE,
    "association": Reason.DEPENDENT,
    "obliquity": Reason.SHEARED,
    "roundness": Reason.ROUND,
    "disagreement": Reason.DISPUTED,
    "novelty": Reason.DISPUTED,
}


def _variance(confidence: float) -> float:
    return max(confidence, 1e-3) ** -2 - 1


def error_variance(value: Any, limit: Any, power: Any) -> Any:
    """At its limit, a measure ends the trust by itself."""
    return _variance(TRUSTED_FROM) * np.minimum(value / limit, 1e3) ** power


# What a fault that is seen, and not measured, adds: twice as much as the verdict's limit allows.
_DOUBT, FAILURE = 2 * _variance(TRUSTED_FROM), 2 * _variance(FAILED_BELOW)


@dataclass(frozen=True)
class Evidence:
    errors: list[dict[Cause, float]]  # For each factor, the variance that each cause adds.
    measures: dict[str, Floats]  # Of the factors that were measured, which come first.
    n_rows: int

    @classmethod
    def of(cls, measures: dict[str, Floats], n_rows: int) -> "Evidence":
        errors: list[dict[Cause, float]] = [{} for _ in measures["disagreement"]]
        for name, (limit, power) in SCALES.items():
            cause = Cause(REASONS[name])
            for own, value in zip(errors, measures.get(name, ()), strict=name in measures):
                own[cause] = own.get(cause, 0) + error_variance(value, limit, power)
        found, too_few = cls(errors, measures, n_rows), Cause(Reason.TOO_FEW, (n_rows,))
        return found.doubted(too_few, range(len(errors) * (n_rows < FEWEST_ROWS)))

    @property
    def confidence(self) -> Floats:
        return np.array([1 + sum(own.values()) for own in self.errors]) ** -0.5

    @property
    def is_trusted(self) -> bool:
        return bool(self.confidence.min() >= TRUSTED_FROM)

    @property
    def is_settled(self) -> bool:
        return bool(self.confidence.min() >= SETTLED_FROM)

    @property
    def causes(self) -> list[list[Cause]]:
        """For each factor in doubt: what was found plainly, or else the largest of its errors."""
        found = []
        for own, confidence in zip(self.errors, self.confidence, strict=True):
            ranked = sorted(own, key=lambda cause: -own[cause]) * int(confidence < TRUSTED_FROM)
            plain = [cause for cause in ranked if cause.reason not in REASONS.values()]
            found.append(plain[:1] or [c for c in ranked[:2] if own[c] > own[ranked[0]] / 2])
        return found

    def reordered(self, order: Iterable[int]) -> "Evidence":
        return replace(self, errors=[self.errors[j] for j in order])

    def doubted(self, cause: Cause, factors: Iterable[int], variance: float = _DOUBT) -> "Evidence":
        named = set(factors)
        errors = [
            own | {cause: variance} if j in named else own for j, own in enumerate(self.errors)
        ]
        return replace(self, errors=errors)

    def with_a_factor(self, confidence: float, reason: Reason) -> "Evidence":
        return replace(self, errors=[*self.errors, {Cause(reason): _variance(confidence)}])
